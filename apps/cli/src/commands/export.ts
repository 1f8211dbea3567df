import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';

interface Options {
  deadline?: string;
  server?: string;
}

export function register(program: Command): void {
  program
    .command('export')
    .description("write a run's records to standard output, as JSON Lines")
    .argument('<run>', 'a run folder, a records file or, with --server, a run id')
    .option('--deadline <time>', "for gaps_over_deadline (default: the run's own)")
    .option('--server <url>', 'the control plane that holds the run')
    .action(async (run: string, { deadline, server }: Options) => {
      const { findRun } = await import('../find-run.js');
      const found = await findRun(run, server);
      try {
        await pipeline(found.lines({ deadline }), process.stdout, { end: false });
      } catch (error) {
        // The reader, such as `head`, has all that it wants.
        if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
      }
    });
}
