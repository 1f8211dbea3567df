// The scenarios of test/cli at full length, with their timings. These need a quiet machine.
import { expect, test } from 'vitest';
import { measure } from '../support/measure.js';
import { HANG, startMock, until } from '../support/mock-server.js';
import * as scenario from '../support/scenarios.js';

const TOLERANCE_MS = 35;

function expectBetween(value: number, low: number, high: number) {
  expect(value).toBeGreaterThanOrEqual(low);
  expect(value).toBeLessThanOrEqual(high);
}

/** No answer comes early, but a percentile may be rounded down by 0.1%. */
function expectMs(value: number, ms: number, toleranceMs = TOLERANCE_MS) {
  expectBetween(value, 0.999 * ms, ms + toleranceMs);
}

function expectNear(value: number, truth: number) {
  expectBetween(value, 0.98 * truth, 1.02 * truth);
}

test('a client frozen for 2 s reports sends about that late', async () => {
  const { code, step, problems } = await scenario.frozenClient();
  expect([code, problems]).toEqual([3, ['generator_lag']]);
  expectBetween(step.generator.send_lag_p99_ms, 1900, 2200);
  expectBetween(step.generator.sent_per_s, 120, 204);
});

test('the same load with no freeze is valid under the default lag limit', async () => {
  const flags = { rate: 200, arrival: 'constant', duration: '5s', 'max-lag': undefined };
  const { code, step } = await measure(await startMock(), flags);
  expect(code).toBe(0);
  expectNear(step.generator.sent_per_s, 200);
});

test('300 users see the TTFT that one does', async () => {
  const alone = await scenario.manyUsers(1);
  const crowd = await scenario.manyUsers(300);
  expect(crowd.server.state.mostOpen).toBe(300);
  expectMs(alone.step.ttft_ms.p50, 200);
  expectMs(crowd.step.ttft_ms.p50, 200);
  expectMs(crowd.step.ttft_ms.p99, 200, 100);
});

test('the last of eight requests waits 2.8 s under a cap of one', async () => {
  const { step } = await scenario.cappedInFlight();
  expectMs(step.generator.queue_wait_ms.max, 2800, 100);
  expectMs(step.ttft_ms.max, 3300, 100);
});

test('every step of a sweep sees the uncached TTFT', async () => {
  const { report } = await scenario.sweepOfCache();
  expect(report.steps.length).toBeGreaterThanOrEqual(3);
  for (const { ttft_ms } of report.steps) {
    expectMs(ttft_ms.min, 200);
    expectMs(ttft_ms.p50, 200);
  }
});

test('a slow warm-up leaves the p99 and the throughput alone', async () => {
  const { step } = await scenario.slowStart();
  expectMs(step.ttft_ms.p99, 100);
  expectNear(step.throughput.output_tokens_per_s, 80);
});

test('long answers give 20 requests/s and 800 tokens/s', async () => {
  const { step } = await scenario.longAnswers();
  expectNear(step.throughput.requests_per_s, 20);
  expectNear(step.throughput.output_tokens_per_s, 800);
});

test('refusals fail an SLO that every answer meets', async () => {
  const { code, step } = await scenario.instantRefusals('500ms');
  expect([code, step.verdict, step.goodput.ratio]).toEqual([1, 'fail', 0.9]);
  expectMs(step.ttft_ms.p50, 100);
});

test('stragglers that outlast the run set the p99', async () => {
  const { step } = await scenario.stragglers();
  expectMs(step.ttft_ms.p50, 50);
  expectMs(step.ttft_ms.p99, 5000);
});

test("one thread's slow requests set the p99 of all four", async () => {
  const { step } = await scenario.oneSlowThread(200);
  expectMs(step.ttft_ms.p50, 100);
  expectMs(step.ttft_ms.p99, 1000);
});

test("four threads' requests reach the server as one Poisson stream", async () => {
  const { received } = (await scenario.seededThreads(25)).server;
  const gapsMs = received.slice(1).map(({ atMs }, i) => atMs - received[i].atMs);
  // With a mean gap of 40 ms, 22% are under 10 ms. In groups of four, over 75% would be.
  expectBetween(gapsMs.filter((ms) => ms < 10).length / gapsMs.length, 0.12, 0.32);
});

test.each(['SIGINT', 'SIGTERM'] as const)('%s stops the load at once', async (signal) => {
  const { child, server, ended } = await scenario.stuckAfterTen();
  const signalledMs = performance.now();
  child.kill(signal);
  await until(() => server.state.open === 0);
  expect(performance.now() - signalledMs).toBeLessThan(250);
  expect((await ended).code).toBe(130);
  expect(performance.now() - signalledMs).toBeLessThan(2000);
});

test.each(scenario.ABORT_RULES)('"%s" ends the load within 5 s', async (rule, answer) => {
  const { received } = (await scenario.brokenRule(rule, answer)).server;
  expect(received.at(-1).atMs - received[0].atMs).toBeLessThan(5000);
});

test('--max-time bounds the whole command', async () => {
  const server = await startMock(() => HANG);
  const startMs = performance.now();
  await measure(server, { rate: 10, duration: '1m', 'max-time': '3s' });
  expectBetween(performance.now() - startMs, 3000, 4500);
});

test('a stall is given up at its limit', async () => {
  const records = await (await scenario.stalledStream(1000)).records();
  const stalled = records.find((record) => record.outcome === 'timeout');
  expectMs(stalled.end_ms - stalled.events.at(-1)[0], 1000);
});
