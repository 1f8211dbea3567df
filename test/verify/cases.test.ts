// Every scripted stream, in real time, through the built command.
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadCases } from '../../libs/protocols/test/fixtures.js';
import { startReplayServer } from '../../libs/protocols/test/replay-server.js';
import { exportRecords, runCli, tempFolder } from '../support/cli.js';

const TOLERANCE_MS = 35;

test.each(loadCases())('$name', async (script) => {
  const server = await startReplayServer(script);
  onTestFinished(server.close);
  const folder = join(tempFolder(), 'run');
  const { code, stderr } = await runCli([
    ...['run', '--url', server.url, '--api', script.api, '--model', 'm', '--no-preflight'],
    ...['--requests', '1', '--timeout', `${script.timeout_ms ?? 10_000}ms`],
    ...['--max-lag', '1m', '--out', folder],
  ]);
  expect(code, stderr).toBe(script.expect.outcome === 'ok' ? 0 : 3);

  const records = await exportRecords(folder);
  expect(records).toHaveLength(1);
  for (const [key, expected] of Object.entries(script.expect)) {
    const actual = records[0][key] ?? null;
    if (key.endsWith('_ms') && typeof expected === 'number') {
      expect(actual, key).toBeTypeOf('number');
      expect(Math.abs(actual - expected), `${key} is ${actual}`).toBeLessThanOrEqual(TOLERANCE_MS);
    } else expect(actual, key).toBe(expected);
  }
});
