// The simulator over HTTP, measured by the real generator, against the same model in virtual time.
import { createModel, PROFILES, resolveProfile } from '@plimsoll/simulator';
import { expect, test } from 'vitest';
import { startCli } from '../support/cli.js';
import { measure, sum } from '../support/measure.js';

// Both rates fill 86% of the model. The slower asks far less of the machine.
test.each([40, 160])('at %i requests/s, HTTP gives the latencies of virtual time', async (rate) => {
  const demo = resolveProfile('demo');
  const costs = ['step_ms', 'sequence_ms', 'prefill_token_ms'].map((key) => [
    key,
    (demo[key] * 160) / rate,
  ]);
  const changes = costs.flatMap((pair) => ['--set', pair.join('=')]);
  const simulator = startCli(['simulate', '--port', '0', '--profile', 'demo', ...changes]);
  const [url] = await simulator.waitFor(/http:\S+/);
  const ask = PROFILES.demo.workload;
  const lengths = { 'prompt-tokens': ask.promptTokens, 'output-tokens': ask.outputTokens };
  const flags = { rate, requests: 20 * rate, seed: 1, ...lengths, 'no-preflight': undefined };
  const { report, step, records } = await measure({ url }, flags);
  expect([report.simulated, step.requests.ok]).toEqual([true, 20 * rate]);

  const model = createModel(resolveProfile('demo', Object.fromEntries(costs)), 1);
  const arrivalsUs = (await records()).map(({ due_ms }) => Math.round(due_ms * 1000));
  const twins = arrivalsUs.sort((a, b) => a - b).map((us) => model.submit(ask, us, () => {}));
  model.advanceTo(Infinity);
  const meanMs = (read) => sum(twins.map(read)) / twins.length / 1000;

  const ttftMs = meanMs((twin) => twin.firstOutputUs - twin.submittedUs);
  const tpotMs = meanMs((twin) => (twin.endedUs - twin.firstOutputUs) / (ask.outputTokens - 1));
  expect(Math.abs(step.ttft_ms.mean - ttftMs)).toBeLessThan(5);
  expect(Math.abs(step.tpot_ms.mean / tpotMs - 1)).toBeLessThan(0.02);
});
