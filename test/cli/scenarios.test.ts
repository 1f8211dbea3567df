// Whole runs that lead load testers into wrong numbers. A busy machine only ever adds delay, so the
// times checked here are lower bounds; test/verify has the tolerances.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runCli } from '../support/cli.js';
import { measure, startMeasuring, sum } from '../support/measure.js';
import { refuse, startMock } from '../support/mock-server.js';
import * as scenario from '../support/scenarios.js';

const inPhase = (records, phase) => records.filter((record) => record.phase === phase);

/** Throughput is what arrived inside the window, whichever phase it was sent in. */
function expectWindowThroughput({ window, throughput }, records) {
  const isInside = (ms) => ms >= window.from_ms && ms < window.to_ms;
  const tokens = records.flatMap(({ due_ms, events }) =>
    events.map(([ms, count]) => (isInside(due_ms + ms) ? count : 0)),
  );
  expect(throughput.output_tokens_per_s).toBeCloseTo(sum(tokens) / window.length_s, 0);
}

describe('the client as the cause', () => {
  test('a frozen client makes the step invalid, and says how late it was', async () => {
    const { code, step, problems, report } = await scenario.frozenClient(0.6);
    expect([code, step.verdict, problems]).toEqual([3, 'invalid', ['generator_lag']]);
    expect(report.validity.problems[0].message).toMatch(/client/);
    expect(step.generator).toMatchObject({ offered_per_s: 200, sent_per_s: expect.any(Number) });
    expect(step.generator.send_lag_p99_ms).toBeGreaterThan(500);
  });

  test('300 users on one thread are 300 requests open at once', async () => {
    const { server, step } = await scenario.manyUsers(300, { hold: true });
    expect([server.state.mostOpen, step.requests.ok]).toEqual([300, 300]);
  });

  test('the wait under an in-flight cap is reported, and is part of the latency', async () => {
    const { server, step, warnings } = await scenario.cappedInFlight(0.25);
    expect([server.state.mostOpen, step.requests.ok]).toEqual([1, 8]);
    expect(step.generator.queue_wait_ms.max).toBeGreaterThanOrEqual(2800 * 0.25);
    expect(step.ttft_ms.max).toBeGreaterThanOrEqual(3300 * 0.25);
    expect(warnings).toContain('client_queue');
  });

  test('running out of sockets is not held against the endpoint', async () => {
    const server = await startMock(() => ({ after: crowded, ttftMs: 1500 }));
    const crowded = server.untilReceived(150);
    const flags = { concurrency: 600, requests: 600, threads: 1, slo: 'errors <= 1%' };
    const { code, step, problems } = await measure(server, flags, { maxOpenFiles: 256 });
    expect([code, step.verdict, problems]).toEqual([3, 'invalid', ['out_of_sockets']]);
  });
});

describe('prompts and arrivals', () => {
  test('no opening repeats within or between the steps of a sweep', async () => {
    const { server, report, warnings } = await scenario.sweepOfCache(0.25);
    expect(report.steps.length).toBeGreaterThanOrEqual(3);
    expect(new Set(server.received.map(scenario.openingOf)).size).toBe(server.received.length);
    expect(warnings).not.toContain('cache_hits');
  });

  test('a second run with the same seed hits no cache', async () => {
    const [, second] = await scenario.twoRunsOfCache();
    expect(second.step.tokens.cached_mean).toBe(0);
  });

  test('with the salt pinned it does, and the cached tokens are shown', async () => {
    const [, second] = await scenario.twoRunsOfCache('pinned');
    expect(second.step.tokens.cached_mean).toBe(second.step.tokens.input_mean);
    expect(second.warnings).toContain('cache_hits');
  });

  test('four threads share one seeded workload, the same as one thread sends', async () => {
    async function workload(threads) {
      const { server, records } = await scenario.seededThreads(400, threads);
      const dueMs = (await records()).map((record) => record.due_ms).sort((a, b) => a - b);
      return {
        prompts: server.received.map(({ words }) => words.join(' ')).sort(),
        gapsUs: dueMs.slice(1).map((ms, i) => Math.round((ms - dueMs[i]) * 1000)),
      };
    }
    const shared = await workload(4);
    expect(new Set(shared.prompts).size).toBe(200);
    // Of Poisson gaps with a mean of 2.5 ms, 4% are this short. In groups of four, 75% would be.
    expect(shared.gapsUs.filter((us) => us < 100).length).toBeLessThan(30);
    expect(await workload(1)).toEqual(shared);
  });
});

describe('what is counted', () => {
  test('the warm-up is in neither the percentiles nor the throughput', async () => {
    const { step, records } = await scenario.slowStart(0.25);
    const all = await records();
    const steady = inPhase(all, 'steady');
    expect([inPhase(all, 'warmup').length, steady.length]).toEqual([40, 60]);
    expect([step.ttft_ms.count, step.window.length_s]).toEqual([60, 0.75]);
    expect(step.ttft_ms.max).toBe(Math.max(...steady.map((record) => record.ttft_ms)));
    expectWindowThroughput(step, all);
  });

  test('waiting for the last answers does not dilute throughput, and the load stays on', async () => {
    const { step, records } = await scenario.longAnswers(0.2);
    expect([step.window.length_s, step.requests.ok]).toEqual([1, 100]);
    expect(step.phases.cooldown).toBeGreaterThanOrEqual(79);
    expectWindowThroughput(step, await records());
  });

  test('instant refusals miss the SLO, and are no latency samples', async () => {
    const { code, step, folder } = await scenario.instantRefusals('1m');
    expect([code, step.verdict, step.goodput.ratio]).toEqual([1, 'fail', 0.9]);
    expect(step.requests).toMatchObject({ total: 200, ok: 180, failed: 20 });
    expect(step.ttft_ms.count).toBe(180);
    expect(step.ttft_ms.min).toBeGreaterThanOrEqual(100);
    expect((await runCli(['report', folder])).stdout).toMatch(/20 .*503|503.* 20/);
  });

  test('requests in flight at the end are awaited, and raise the p99', async () => {
    const { server, step, records } = await scenario.stragglers(0.25);
    expect(step.requests).toEqual({ total: 120, ok: 120, failed: 0, cancelled: 0 });
    expect(step.ttft_ms.p99).toBeGreaterThan(0.999 * 1250);
    const ids = (await records()).map((record) => record.id);
    expect(ids).toEqual(expect.arrayContaining(server.received.map(({ id }) => id)));
    expect(sum(Object.values(step.phases))).toBe(ids.length);
  });

  test("percentiles come from all threads' samples together", async () => {
    const { step, records } = await scenario.oneSlowThread(500);
    const ttfts = (await records()).map((record) => record.ttft_ms).sort((a, b) => a - b);
    expect(ttfts.length).toBe(1000);
    expect(ttfts[989]).toBeGreaterThanOrEqual(1000);
    expect(Math.abs(step.ttft_ms.p99 / ttfts[989] - 1)).toBeLessThanOrEqual(0.001);
  });
});

describe('when every request fails', () => {
  async function stoppedServer() {
    const server = await startMock();
    await server.close();
    return server;
  }

  test.each([
    ['http_error', () => startMock(() => refuse(500, 'out of memory')), /out of memory/],
    ['network_error', stoppedServer, /refused/i],
  ])('with %s, the report has counts, a sample and no latency', async (outcome, start, sample) => {
    const { code, step, report, folder } = await measure(await start(), { requests: 5 });
    expect([code, step.outcomes[outcome], step.requests.total]).toEqual([3, 5, 5]);
    expect(step.errors[0].message).toMatch(sample);
    expect(step.ttft_ms).toMatchObject({ count: 0, mean: null, p50: null, p99: null, max: null });
    expect(JSON.parse(readFileSync(join(folder, 'report.json'), 'utf8'))).toEqual(report);
    expect((await runCli(['report', folder])).stdout).not.toMatch(/NaN|Infinity|undefined|null/);
  });
});

describe('a key that the server echoes', () => {
  const KEY = 'sk-marker-5f2c9a71d4';

  test.each([
    ['named', { 'api-key-env': 'MOCK_KEY' }],
    ['in a header', { header: `Authorization: Bearer ${KEY}` }],
    ['named, in the preflight', { 'api-key-env': 'MOCK_KEY', 'no-preflight': undefined }],
  ])('%s, is shown and stored nowhere', async (_, flags) => {
    const server = await startMock(({ headers }) =>
      refuse(401, `${headers.authorization} is wrong, so ${KEY} is refused`),
    );
    const options = { env: { MOCK_KEY: KEY } };
    const cli = startMeasuring(server, { requests: 2, json: undefined, ...flags }, options);
    const { code, stdout, stderr } = await cli.ended;
    expect([code, server.received[0].headers.authorization]).toEqual([3, `Bearer ${KEY}`]);
    expect(stdout + stderr).toMatch(/401/);

    const files = readdirSync(join(cli.folder, '..'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));
    const exported = await runCli(['export', cli.folder]);
    expect([stdout, stderr, exported.stdout, ...files].join('\n')).not.toContain(KEY);
  });
});
