// The main job on real parts: llama.cpp with 4 slots, in one process and through the fleet.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { runForReport } from '../support/cli.js';
import {
  ADMIN_TOKEN,
  expectHistogramsToMatchSamples,
  startServe,
  startWorker,
  TOKENS,
} from '../support/fleet.js';
import { startLlama } from './support/llama.js';
import { startPostgres, startRedis } from './support/stores.js';

const SLOTS = 4;
const FLAGS = '--prompt-tokens 32 --output-tokens 64 --max 32 --budget 100s --max-lag 1m';

let llama;
beforeAll(async () => void (llama = await startLlama({ slots: SLOTS, micro: true })));
afterAll(() => llama?.stop());

const sweep = (more = [], options = {}) =>
  runForReport(['sweep', '--url', llama.url, ...FLAGS.split(' '), ...more], options);

function expectKnee({ code, report }) {
  const { capacity, steps, simulated } = report;
  expect(code).toBe(0);
  expect(simulated).toBe(false);
  expect(steps.flatMap(({ errors }) => errors)).toEqual([]);
  // Past its slots the server only queues. How much a full batch gains depends on the CPU.
  expect(capacity.knee).toBeGreaterThanOrEqual(SLOTS / 2);
  expect(capacity.knee).toBeLessThanOrEqual(SLOTS * 2);
  const ttftAt = (users) => steps.find(({ load }) => load.concurrency === users).ttft_ms.p50;
  expect(ttftAt(2 * SLOTS)).toBeGreaterThan(2 * ttftAt(SLOTS));
}

test('a sweep in its own process finds the knee', async () => {
  expectKnee(await sweep());
});

test('so does one through PostgreSQL, Redis and two workers, and it outlives a restart', async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const redis = await startRedis();
  onTestFinished(redis.stop);
  const env = { ...TOKENS, DATABASE_URL: postgres.url, REDIS_URL: redis.url };
  const serve = await startServe(['--no-local-worker'], { env });
  await Promise.all(['east', 'west'].map((region) => startWorker(serve.url, region)));

  const result = await sweep(['--server', serve.url, '--regions', 'east,west'], {
    env: { PLIMSOLL_TOKEN: ADMIN_TOKEN },
  });
  expectKnee(result);
  const { id, steps } = result.report;
  expect(steps.at(-1).regions.west.requests.ok).toBeGreaterThan(0);
  await expectHistogramsToMatchSamples(serve.api, id);

  serve.child.kill('SIGTERM');
  expect((await serve.ended).code).toBe(0);
  const { api } = await startServe(['--no-local-worker'], { env });
  expect(await api.json(`runs/${id}/report`)).toEqual(result.report);
  expect(await api.json(`runs/${id}/report?deadline=50ms`)).toEqual(result.report);

  await redis.stop();
  expect((await api.send('/readyz')).status).toBe(503);
});
