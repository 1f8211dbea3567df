import { Command } from 'commander';

export async function main(argv: string[]): Promise<number> {
  await new Command('plimsoll').parseAsync(argv);
  return 0;
}
