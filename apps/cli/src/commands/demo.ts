import type { Command } from 'commander';
import type { DemoFlags } from '../demo.js';
import { collect } from '../flags.js';

export function register(program: Command, finish: (exitCode: number) => void): void {
  program
    .command('demo')
    .description('sweep a simulated endpoint from two regions, through a control plane')
    .option('--once', 'exit after the answer')
    .option('--port <number>', "the control plane's port; 0 takes any free one", '0')
    .option('--slo <objective>', "in place of the demo's own (repeatable)", collect)
    .option('--max-lag <time>', 'how late the workers may run, as all share one machine', '100ms')
    .action(async (flags: DemoFlags) => {
      const { runDemo } = await import('../demo.js');
      finish(await runDemo(flags));
    });
}
