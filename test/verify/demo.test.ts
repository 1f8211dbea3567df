import { expect, test } from 'vitest';
import { runCli } from '../support/cli.js';

test('the demo proves its operating point within 90 s', async () => {
  const startedMs = performance.now();
  const { code, stdout } = await runCli(['demo', '--once']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^\[Simulated\]/);
  // The simulator has 32 slots, so it carries that many users with no queue.
  expect(Number(/^Proven +(\d+)/m.exec(stdout)?.[1])).toBeGreaterThanOrEqual(16);
  expect(performance.now() - startedMs).toBeLessThan(90_000);
});
