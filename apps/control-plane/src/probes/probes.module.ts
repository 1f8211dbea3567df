import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module.js';
import { ProbesController } from './probes.controller.js';
import { ProbesService } from './probes.service.js';

@Module({ imports: [FleetModule], controllers: [ProbesController], providers: [ProbesService] })
export class ProbesModule {}
