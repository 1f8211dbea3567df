import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { AccessGuard } from './access.guard.js';
import { AccessService } from './access.service.js';

@Module({ providers: [AccessService, { provide: APP_GUARD, useClass: AccessGuard }] })
export class AccessModule {}
