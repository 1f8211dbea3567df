// A run that this control plane has taken. Every write names the epoch at which it did, so one that
// was paused, and lost the run meanwhile, cannot come back and write.
import { LEASE_MS, type RunStatus } from '@plimsoll/api';
import { type Prisma, type PrismaClient, type Run, storableText } from '@plimsoll/database';
import type { RunEnding, RunLog } from '@plimsoll/metrics';
import { buildReport, type Progress, type Report } from '@plimsoll/report';
import { EXIT } from '@plimsoll/spec';
import { fromNow } from '../core/clock.js';
import { topics, type Wakeups } from '../core/wakeups.js';
import { logOf, storedRun } from './stored-run.js';

export class RunTakenError extends Error {
  constructor() {
    super('another control plane has taken the run');
  }
}

function statusOf({ status, exit_code }: Report): RunStatus {
  if (status === 'interrupted') return 'cancelled';
  // To a pipeline, `completed` must mean that there is a measurement.
  return status === 'completed' && exit_code === EXIT.unmeasured ? 'failed' : status;
}

export class HeldRun {
  private events = 0;

  private constructor(
    private readonly prisma: PrismaClient,
    private readonly wakeups: Wakeups,
    readonly row: Run,
    /** As last saved. */
    public log: RunLog,
  ) {}

  /** Takes the run if it still fits `where`, and ends any leases that its last holder left. */
  static async take(
    prisma: PrismaClient,
    wakeups: Wakeups,
    where: Prisma.RunWhereInput & { id: string },
  ): Promise<HeldRun | null> {
    const data = {
      status: 'running',
      epoch: { increment: 1 },
      drivenUntil: fromNow(LEASE_MS),
    } as const;
    const row = await prisma.$transaction(async (client) => {
      const [taken] = await client.run.updateManyAndReturn({ where, data });
      if (taken)
        await client.lease.updateMany({ where: { runId: taken.id }, data: { state: 'ended' } });
      return taken;
    });
    return row ? new HeldRun(prisma, wakeups, row, logOf(row)) : null;
  }

  private async write(
    data: Prisma.RunUpdateManyMutationInput,
    client: Prisma.TransactionClient = this.prisma,
  ): Promise<Pick<Run, 'cancelledAt'>> {
    const { id, epoch } = this.row;
    const [run] = await client.run.updateManyAndReturn({
      where: { id, epoch },
      data,
      select: { cancelledAt: true },
    });
    if (!run) throw new RunTakenError();
    return run;
  }

  async begin(): Promise<void> {
    await this.write({ startedAt: new Date(), log: JSON.stringify(this.log) });
  }

  /** Keeps hold of the run for a while longer, and says whether it has been cancelled. */
  async renew(): Promise<{ isCancelled: boolean }> {
    const { cancelledAt } = await this.write({ drivenUntil: fromNow(LEASE_MS) });
    return { isCancelled: cancelledAt !== null };
  }

  async saveLog(log: RunLog): Promise<void> {
    const text = JSON.stringify(log);
    await this.write({ log: text });
    this.log = JSON.parse(text) as RunLog;
  }

  async saveProgress(progress: Progress): Promise<void> {
    const text = JSON.stringify(progress);
    if (progress.type === 'tick') await this.write({ tick: text });
    else {
      await this.prisma.$transaction(async (client) => {
        await this.write({ tick: null }, client);
        await client.runEvent.create({
          data: { runId: this.row.id, sequence: ++this.events, progress: text },
        });
      });
    }
    this.wakeups.wake(topics.progress(this.row.id));
  }

  async finish(report: Report): Promise<RunStatus> {
    const status = statusOf(report);
    await this.write({
      status,
      report: JSON.stringify(report),
      answer: storableText(report.answer),
      exitCode: report.exit_code,
      tick: null,
      drivenUntil: null,
      endedAt: new Date(),
    });
    this.wakeups.wake(topics.progress(this.row.id));
    return status;
  }

  /** Gives the run this ending, and a report of whatever was stored. */
  async endAs(ending: RunEnding): Promise<Report> {
    await this.saveLog({ ...this.log, ending });
    return buildReport(storedRun(this.prisma, this.log));
  }

  /** A report that reads no record. The stored log keeps its steps, so a later query can try again. */
  emptyReport(ending: RunEnding): Promise<Report> {
    return buildReport(storedRun(this.prisma, { ...this.log, steps: [], ending }));
  }
}
