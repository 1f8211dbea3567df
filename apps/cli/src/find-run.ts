import { buildReport, exportLines, type Report, type ReportQuery } from '@plimsoll/report';
import { openRun } from '@plimsoll/run-folder';

export interface FoundRun {
  report(query: ReportQuery): Promise<Report>;
  lines(query: ReportQuery): AsyncIterable<string>;
}

/** What RUN names on the command line: a path or, with a server, an id. */
export async function findRun(run: string, server: string | undefined): Promise<FoundRun> {
  if (server !== undefined) {
    const { openRemoteRun } = await import('./remote.js');
    return openRemoteRun(server, run);
  }
  const stored = await openRun(run);
  return {
    report: (query) => buildReport(stored, query),
    lines: (query) => exportLines(stored, query),
  };
}
