import type { Command } from 'commander';

export function register(program: Command, finish: (exitCode: number) => void): void {
  program
    .command('demo')
    .description('sweep a simulated endpoint from two regions, through a control plane')
    .option('--once', 'exit after the answer')
    .option('--port <number>', "the control plane's port; 0 takes any free one", '0')
    .action(async (flags: { once?: boolean; port: string }) => {
      const { runDemo } = await import('../demo.js');
      finish(await runDemo(flags));
    });
}
