import { ConflictException, Injectable } from '@nestjs/common';
import { LEASE_MS, type WorkerIdentity, type WorkerList } from '@plimsoll/api';
import { PrismaClient } from '@plimsoll/database';
import { VERSION } from '@plimsoll/spec';
import { fromNow } from '../core/clock.js';

/** An idle worker asks for work every two seconds. A busy one is known by its lease. */
const IDLE_SILENCE_MS = LEASE_MS / 3;

/** Workers must deal the same schedule from one seed, which a patch release never changes. */
function seriesOf(version: string): string {
  return version.split('.').slice(0, 2).join('.');
}

@Injectable()
export class WorkersService {
  constructor(private readonly prisma: PrismaClient) {}

  async greet(worker: WorkerIdentity): Promise<void> {
    if (seriesOf(worker.version) !== seriesOf(VERSION)) {
      throw new ConflictException(
        `The worker is release ${worker.version} and the control plane ${VERSION}. Run ${seriesOf(VERSION)}.x on both.`,
      );
    }
    const seenAt = new Date();
    await this.prisma.worker.upsert({
      where: { id: worker.id },
      create: { ...worker, seenAt },
      update: { seenAt },
    });
  }

  async list(): Promise<WorkerList> {
    const live = { state: 'held', expiresAt: { gt: new Date() } } as const;
    const rows = await this.prisma.worker.findMany({
      where: { OR: [{ seenAt: { gt: fromNow(-IDLE_SILENCE_MS) } }, { leases: { some: live } }] },
      include: { leases: { where: live, select: { runId: true, expiresAt: true } } },
      orderBy: [{ region: 'asc' }, { name: 'asc' }],
    });
    const regions = new Map<string, number>();
    const workers = rows.map(({ id, name, region, version, cores, seenAt, leases: [lease] }) => {
      regions.set(region, (regions.get(region) ?? 0) + 1);
      const heardAt = lease ? new Date(lease.expiresAt!.getTime() - LEASE_MS) : seenAt;
      return {
        id,
        name,
        region,
        version,
        cores,
        run: lease?.runId ?? null,
        seen_at: heardAt.toISOString(),
      };
    });
    return { regions: Object.fromEntries(regions), workers };
  }
}
