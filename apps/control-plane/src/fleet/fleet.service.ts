import { Injectable } from '@nestjs/common';
import type { Assignment } from '@plimsoll/api';
import { PrismaClient } from '@plimsoll/database';
import type { LoadSource } from '@plimsoll/metrics';
import { Queues } from '../core/queues.js';
import { Wakeups } from '../core/wakeups.js';
import { Crew } from './crew.js';
import { createFleetSource } from './fleet-source.js';

@Injectable()
export class FleetService {
  constructor(
    private readonly prisma: PrismaClient,
    private readonly queues: Queues,
    private readonly wakeups: Wakeups,
  ) {}

  sourceFor(assignment: Assignment, onNote: (message: string) => void): LoadSource {
    const crew = new Crew(this.prisma, this.queues, this.wakeups, assignment);
    return createFleetSource(this.prisma, crew, onNote);
  }
}
