// Takes runs from the queue and carries them out, one at a time, so that none disturbs another.
import { Inject, Injectable } from '@nestjs/common';
import { HEARTBEAT_MS } from '@plimsoll/api';
import { type Prisma, PrismaClient, readBatches } from '@plimsoll/database';
import type { RunEnding, RunStore } from '@plimsoll/metrics';
import type { Progress, Report } from '@plimsoll/report';
import { executeRun } from '@plimsoll/run';
import { US_PER_MS } from '@plimsoll/spec';
import type { Logger } from 'pino';
import { clockUs } from '../core/clock.js';
import { LOG } from '../core/core.module.js';
import { topics, Wakeups } from '../core/wakeups.js';
import { FleetService } from '../fleet/fleet.service.js';
import { FAULT, SHUT_DOWN, UNREPORTABLE } from './endings.js';
import { HeldRun, RunTakenError } from './held-run.js';

type Which = Prisma.RunWhereInput & { id: string };
type Work = (run: HeldRun, stopped: AbortSignal) => Promise<Report>;

/** Counted by the run's epoch, so that a report which kills the process is given up too. */
const MAX_TRIES = 3;

@Injectable()
export class DriverService {
  private readonly shutdown = new AbortController();
  private readonly busy = new Set<Promise<void>>();

  constructor(
    private readonly prisma: PrismaClient,
    private readonly wakeups: Wakeups,
    private readonly fleet: FleetService,
    @Inject(LOG) private readonly log: Logger,
  ) {}

  drive(id: string): Promise<void> {
    return this.hold({ id, status: 'queued' }, (run, stopped) => this.measure(run, stopped));
  }

  /** Ends a run that nobody is driving. One whose loop had ended keeps that ending. */
  conclude(which: Which, ending: RunEnding): Promise<void> {
    return this.hold(which, (run) =>
      run.row.epoch > MAX_TRIES
        ? run.emptyReport(UNREPORTABLE)
        : run.endAs(run.log.ending ?? ending),
    );
  }

  /** Stops the load, and resolves once the run has its report. Queued runs stay queued. */
  async drain(): Promise<void> {
    this.shutdown.abort();
    await Promise.allSettled(this.busy);
  }

  private hold(which: Which, work: Work): Promise<void> {
    if (this.shutdown.signal.aborted) return Promise.resolve();
    const done = this.takeAndFinish(which, work)
      // The hold then lapses, and the run is found abandoned.
      .catch((error: unknown) =>
        this.log.error({ run: which.id, err: error }, 'the run was dropped'),
      )
      .finally(() => this.busy.delete(done));
    this.busy.add(done);
    return done;
  }

  private async takeAndFinish(which: Which, work: Work): Promise<void> {
    const run = await HeldRun.take(this.prisma, this.wakeups, which);
    if (!run) return;
    const stop = new AbortController();
    const over = new AbortController();
    const kept = this.keepHold(run, stop, over.signal);
    const report = await work(run, stop.signal).finally(() => {
      over.abort();
      this.wakeups.wake(topics.cancel(which.id));
      return kept;
    });
    const status = await run.finish(report);
    this.log.info({ run: which.id, status, exit_code: report.exit_code }, 'run ended');
  }

  /** Renews the hold until `over`, and aborts `stop` when the run should not go on. */
  private async keepHold(run: HeldRun, stop: AbortController, over: AbortSignal): Promise<void> {
    while (!over.aborted) {
      const next = this.wakeups.next(topics.cancel(run.row.id), 2 * HEARTBEAT_MS);
      try {
        if ((await run.renew()).isCancelled) stop.abort();
      } catch (error) {
        if (error instanceof RunTakenError) return stop.abort();
        this.log.warn({ run: run.row.id, err: error }, 'the run could not be renewed');
      }
      if (this.shutdown.signal.aborted) stop.abort(SHUT_DOWN);
      await next;
    }
  }

  private async measure(run: HeldRun, signal: AbortSignal): Promise<Report> {
    const { id, createdAt } = run.row;
    this.log.info({ run: id }, 'run started');
    await run.begin();

    let said = Promise.resolve();
    const onProgress = (progress: Progress): void => {
      said = said
        .then(() => run.saveProgress(progress))
        .catch((error: unknown) => this.log.warn({ run: id, err: error }, 'progress was lost'));
    };
    const spec = run.log.spec!;
    const originUs = clockUs() - (Date.now() - createdAt.getTime()) * US_PER_MS;
    const source = this.fleet.sourceFor({ runId: id, spec, originUs }, (message) =>
      onProgress({ type: 'note', message }),
    );
    const store: RunStore = {
      saveLog: (log) => run.saveLog(log),
      // The source reads its batches from the database.
      addBatch: () => Promise.resolve(),
      readBatches: (step) => readBatches(this.prisma, id, step),
    };

    try {
      const startedAt = createdAt.toISOString();
      const report = await executeRun({ id, startedAt, spec, source, store, signal, onProgress });
      const wasShutDown = report.status === 'interrupted' && signal.reason === SHUT_DOWN;
      return wasShutDown ? await run.endAs(SHUT_DOWN) : report;
    } catch (error) {
      this.log.error({ run: id, err: error }, 'the run failed');
      return await run.endAs(run.log.ending ?? FAULT);
    } finally {
      await said;
    }
  }
}
