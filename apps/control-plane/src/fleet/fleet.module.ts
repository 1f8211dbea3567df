import { Module } from '@nestjs/common';
import { FleetController } from './fleet.controller.js';
import { FleetService } from './fleet.service.js';
import { LeasesService } from './leases.service.js';
import { WorkersService } from './workers.service.js';

@Module({
  controllers: [FleetController],
  providers: [FleetService, LeasesService, WorkersService],
  exports: [FleetService, WorkersService],
})
export class FleetModule {}
