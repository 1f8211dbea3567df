import { expect, test } from 'vitest';
import { tempFolder } from '../support/cli.js';
import { startServe, TOKENS } from '../support/fleet.js';

test('after kill -9, serve starts on the same folder within 20 s more than usual', async () => {
  const cwd = tempFolder();
  async function startThenStop(signal) {
    const startedMs = performance.now();
    const serve = await startServe([], { cwd, env: TOKENS });
    expect((await serve.api.send('/readyz')).status).toBe(200);
    const tookMs = performance.now() - startedMs;
    serve.child.kill(signal);
    await serve.ended;
    return tookMs;
  }

  // The first start also makes the database, so it is not the usual one.
  await startThenStop('SIGTERM');
  const usualMs = await startThenStop('SIGKILL');
  expect((await startThenStop('SIGTERM')) - usualMs).toBeLessThan(20_000);
});
