// Keeps the queue true to the database, and sees that no run stays in any state for ever.
import { Inject, Injectable } from '@nestjs/common';
import { PrismaClient } from '@plimsoll/database';
import type { Logger } from 'pino';
import { fromNow } from '../core/clock.js';
import { LOG, SETTINGS } from '../core/core.module.js';
import { Queues, RUN_QUEUE } from '../core/queues.js';
import type { Settings } from '../core/settings.js';
import { DriverService } from './driver.service.js';
import { ABANDONED, EXPIRED } from './endings.js';

const CHECK_EVERY_MS = 2000;
/** The rest of a long queue gets its turn as these leave it. */
const RUNS_REQUEUED_AT_ONCE = 20;
const FORGET_WORKERS_AFTER_MS = 7 * 86_400_000;

@Injectable()
export class DispatcherService {
  private timer: NodeJS.Timeout | undefined;
  private checking: Promise<void> | null = null;

  constructor(
    private readonly prisma: PrismaClient,
    private readonly queues: Queues,
    private readonly driver: DriverService,
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(LOG) private readonly log: Logger,
  ) {}

  async start(): Promise<void> {
    // No other process can use an embedded database, so there is no holder to wait for.
    if ('folder' in this.settings.database) {
      await this.prisma.run.updateMany({
        where: { status: 'running' },
        data: { drivenUntil: new Date(0) },
      });
    }
    const longGone = { seenAt: { lt: fromNow(-FORGET_WORKERS_AFTER_MS) }, leases: { none: {} } };
    await this.prisma.worker.deleteMany({ where: longGone });

    this.queues.consume(RUN_QUEUE, (id) => this.driver.drive(id));
    const check = (): void => {
      this.checking ??= this.check()
        .catch((error: unknown) => this.log.warn({ err: error }, 'the runs could not be checked'))
        .finally(() => (this.checking = null));
    };
    this.timer = setInterval(check, CHECK_EVERY_MS);
    check();
  }

  async drain(): Promise<void> {
    clearInterval(this.timer);
    await Promise.all([this.driver.drain(), this.checking]);
  }

  private async check(): Promise<void> {
    const now = new Date();
    const overdue = [
      { where: { status: 'running', drivenUntil: { lt: now } }, ending: ABANDONED },
      { where: { status: 'queued', deadlineAt: { lt: now } }, ending: EXPIRED },
    ] as const;
    for (const { where, ending } of overdue) {
      for (const { id } of await this.prisma.run.findMany({ where, select: { id: true } })) {
        await this.driver.conclude({ ...where, id }, ending);
      }
    }

    const queued = await this.prisma.run.findMany({
      where: { status: 'queued' },
      select: { id: true },
      orderBy: { id: 'asc' },
      take: RUNS_REQUEUED_AT_ONCE,
    });
    for (const { id } of queued) await this.queues.add(RUN_QUEUE, id);
  }
}
