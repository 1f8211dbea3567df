import { buildReport, type Report } from '@plimsoll/report';
import type { RunOptions } from './context.js';
import { driveRun } from './drive.js';

/** Runs a spec, then makes its report from what was stored, as any later report is made. */
export async function executeRun(options: RunOptions): Promise<Report> {
  const log = await driveRun(options);
  return buildReport({ log, readBatches: (step) => options.store.readBatches(step) });
}
