// The run's side of its leases: offering them, reading how each stands, directing and ending them.
import {
  type Assignment,
  type Directive,
  FIRST_STATUS,
  LEASE_MS,
  type LeaseStatus,
} from '@plimsoll/api';
import type { PrismaClient } from '@plimsoll/database';
import type { Problem } from '@plimsoll/spec';
import { type Queues, shareQueue } from '../core/queues.js';
import { topics, type Wakeups } from '../core/wakeups.js';

/** One lease, as its run sees it. */
export interface Seat {
  id: string;
  /** The region that was asked for. Null if any will do. */
  region: string | null;
  state: 'offered' | 'held' | 'ended';
  worker: { name: string; region: string; version: string } | null;
  status: LeaseStatus;
}

/** How long a change made by another control plane, or a lapse, may go unseen. */
const POLL_MS = 500;

export function nameOf({ worker }: Seat): string {
  return `${worker?.name} (${worker?.region})`;
}

/** Why a seat's worker can send no more, if so. */
export function lossOf(seat: Seat): Problem | null {
  const { problem } = seat.status;
  if (problem) return { ...problem, message: `Worker ${nameOf(seat)}: ${problem.message}` };
  if (seat.state !== 'ended') return null;
  return {
    code: 'worker_lost',
    message: `Worker ${nameOf(seat)} stopped answering, so its share of the load is missing.`,
    remedy: `A worker is given up after ${LEASE_MS / 1000} s of silence. Check its log and its network, then run again.`,
  };
}

export class Crew {
  constructor(
    private readonly prisma: PrismaClient,
    private readonly queues: Queues,
    private readonly wakeups: Wakeups,
    readonly assignment: Assignment,
  ) {}

  /** Resolves when the seats or the batches may have changed. Call it before reading them. */
  changed(): Promise<void> {
    return this.wakeups.next(topics.crew(this.assignment.runId), POLL_MS);
  }

  /** Every lease of the run, oldest first. Any that has lapsed is ended here. */
  async read(): Promise<Seat[]> {
    const { runId } = this.assignment;
    const now = new Date();
    const rows = await this.prisma.lease.findMany({
      where: { runId },
      select: { id: true, region: true, state: true, expiresAt: true, status: true, worker: true },
      orderBy: { id: 'asc' },
    });
    if (rows.some(({ state, expiresAt }) => state === 'held' && expiresAt! <= now)) {
      const lapsed = { runId, state: 'held', expiresAt: { lte: now } } as const;
      await this.prisma.lease.updateMany({ where: lapsed, data: { state: 'ended' } });
      return this.read();
    }
    return rows.map((row) => ({
      ...row,
      status: row.status ? (JSON.parse(row.status) as LeaseStatus) : FIRST_STATUS,
    }));
  }

  async addSeats(regions: (string | null)[]): Promise<void> {
    const { runId } = this.assignment;
    const assignment = JSON.stringify(this.assignment);
    await this.prisma.lease.createMany({
      data: regions.map((region) => ({ runId, region, assignment })),
    });
  }

  /** Puts each seat in its region's queue, unless it is there. */
  async offer(seats: Seat[]): Promise<void> {
    for (const { region, id } of seats) await this.queues.add(shareQueue(region), id);
    this.wakeups.wake(topics.offers);
  }

  async direct(seats: Seat[], directiveFor: (index: number) => Directive): Promise<void> {
    const writes = seats.map(({ id }, index) =>
      this.prisma.lease.updateMany({
        where: { id, state: 'held' },
        data: {
          directive: JSON.stringify(directiveFor(index)),
          directiveRevision: { increment: 1 },
        },
      }),
    );
    await this.prisma.$transaction(writes);
    this.wakeups.wake(topics.directives(this.assignment.runId));
  }

  /** Their workers stop at their next heartbeat, and nothing more of theirs is stored. */
  async dismiss(seats: Seat[]): Promise<void> {
    const where = { id: { in: seats.map(({ id }) => id) } };
    await this.prisma.lease.updateMany({ where, data: { state: 'ended' } });
    this.wakeups.wake(topics.directives(this.assignment.runId));
    for (const { state, region, id } of seats) {
      // Only tidiness: whoever takes a job that is left over finds its lease ended.
      if (state === 'offered') await this.queues.remove(shareQueue(region), id).catch(() => {});
    }
  }
}
