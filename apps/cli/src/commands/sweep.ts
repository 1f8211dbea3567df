import { type Command, Option } from 'commander';
import { addFlags, SWEEP_FLAGS } from '../flags.js';
import { addRunOptions, type RunOptions } from './run.js';

export interface SweepOptions extends RunOptions {
  from?: string;
  resume?: string;
}

export function register(program: Command, finish: (exitCode: number) => void): void {
  const command = program
    .command('sweep')
    .description('find the most load that stays inside the SLO');
  addRunOptions(command);
  addFlags(command, 'Sweep:', SWEEP_FLAGS);
  command
    .optionsGroup('Sweep:')
    .option('--from <run>', "start near an earlier sweep's answer")
    .addOption(
      new Option('--resume <folder>', 'go on with an earlier sweep, for --budget more').conflicts([
        'from',
        'server',
        'out',
      ]),
    )
    .action(async (path: string | undefined, options: SweepOptions) => {
      const { jobForSweep } = await import('../job.js');
      const { measure } = await import('../measure.js');
      finish(await measure(await jobForSweep(path, options), options));
    });
}
