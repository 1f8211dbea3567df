// The simulator over HTTP, measured by the real generator, against the same model in virtual time.
import { createModel, PROFILES, resolveProfile } from '@plimsoll/simulator';
import { expect, test } from 'vitest';
import { startCli } from '../support/cli.js';
import { measure, sum } from '../support/measure.js';

test('a busy simulator gives over HTTP the latencies that it gives in virtual time', async () => {
  const simulator = startCli(['simulate', '--port', '0', '--profile', 'demo']);
  const [url] = await simulator.waitFor(/http:\S+/);
  const ask = PROFILES.demo.workload;
  const lengths = { 'prompt-tokens': ask.promptTokens, 'output-tokens': ask.outputTokens };
  const flags = { rate: 160, requests: 3000, seed: 1, ...lengths, 'no-preflight': undefined };
  const { report, step, records } = await measure({ url }, flags);
  expect([report.simulated, step.requests.ok]).toEqual([true, 3000]);

  const model = createModel(resolveProfile('demo'), 1);
  const arrivalsUs = (await records()).map(({ due_ms }) => Math.round(due_ms * 1000));
  const twins = arrivalsUs.sort((a, b) => a - b).map((us) => model.submit(ask, us, () => {}));
  model.advanceTo(Infinity);
  const meanMs = (read) => sum(twins.map(read)) / twins.length / 1000;

  const ttftMs = meanMs((twin) => twin.firstOutputUs - twin.submittedUs);
  const tpotMs = meanMs((twin) => (twin.endedUs - twin.firstOutputUs) / (ask.outputTokens - 1));
  expect(Math.abs(step.ttft_ms.mean - ttftMs)).toBeLessThan(5);
  expect(Math.abs(step.tpot_ms.mean / tpotMs - 1)).toBeLessThan(0.02);
});
