// Servers that misbehave: what the report warns of, and what it costs.
import { describe, expect, test } from 'vitest';
import { measure, sum } from '../support/measure.js';
import { refuse, startMock } from '../support/mock-server.js';

describe('warnings', () => {
  const flags = { concurrency: 50, requests: 100, 'prompt-tokens': 200, 'output-tokens': 16 };
  // Tokens that a starved client reads together look buffered, so an answer outlasts any such wait.
  const spread = { gapMs: 100 };

  test('a clean server gets none', async () => {
    const server = await startMock(() => spread);
    const { code, report } = await measure(server, { ...flags, concurrency: 100 });
    expect([code, report.validity]).toEqual([0, { valid: true, problems: [], warnings: [] }]);
  });

  // Answers under eight tokens cannot look buffered.
  const short = { 'output-tokens': 4 };
  const limited = refuse(429, 'slow down', { 'retry-after': '7' });

  test.each([
    ['short_outputs', /4 tokens of the 16/, () => ({ tokens: 4 }), {}],
    ['prompt_truncated', /100%/, () => ({ usage: { prompt_tokens: 100 } }), short],
    [
      'cache_hits',
      /150 of/,
      () => ({ usage: { prompt_tokens_details: { cached_tokens: 150 } } }),
      short,
    ],
    ['buffered_stream', /100%/, () => ({ perWrite: 16 }), {}],
    ['no_usage', /100 answers/, () => ({ usage: null }), short],
    ['few_samples', /99 requests/, () => ({}), { ...short, requests: 99 }],
    [
      'rate_limited',
      /5 requests got 429.*7 ?s/,
      ({ index }) => (index < 5 ? limited : {}),
      { ...short, requests: 105 },
    ],
  ])('%s fires alone, and leaves the run valid', async (warning, message, script, changes) => {
    const { code, report } = await measure(await startMock(script), { ...flags, ...changes });
    expect(code).toBe(0);
    expect(report.validity.warnings).toEqual([
      { code: warning, message: expect.stringMatching(message), remedy: expect.any(String) },
    ]);
  });
});

test('an oversize event or error body costs one request', async () => {
  const huge = 'x'.repeat(17 * 2 ** 20);
  const answers = [{ text: huge, tokens: 1 }, refuse(500, huge)];
  const server = await startMock(({ index }) => answers[index] ?? {});
  const records = await (await measure(server, { requests: 3 })).records();
  expect(records.map((record) => record.outcome)).toEqual(['malformed', 'http_error', 'ok']);
  expect(records[1].error.length).toBeLessThan(1000);
});

test('a redirect is a failure, and is not followed', async () => {
  const elsewhere = await startMock();
  const location = `${elsewhere.url}/v1/chat/completions`;
  const server = await startMock(() => refuse(307, 'moved', { location }));
  const { code, step } = await measure(server, { requests: 3 });
  expect([code, elsewhere.received]).toEqual([3, []]);
  expect(step.errors).toMatchObject([{ outcome: 'http_error', http_status: 307, count: 3 }]);
});

test("each record has the id in its request's headers, over steps and threads", async () => {
  const server = await startMock();
  const flags = { concurrency: '2,4', requests: 20, threads: 2 };
  const { report, records } = await measure(server, flags);
  const ids = server.received.map(({ id }) => id).sort();
  expect(new Set(ids).size).toBe(40);
  expect((await records()).map((record) => record.id).sort()).toEqual(ids);
  const runIds = server.received.map(({ headers }) => headers['x-plimsoll-run-id']);
  expect(new Set(runIds)).toEqual(new Set([report.id]));
});

describe('kept-alive sockets', () => {
  test.each([
    ['after every answer', 0, { concurrency: 4 }],
    ['after every answer, at a rate', 0, { rate: 200 }],
    ['when idle for 5 ms', 5, { rate: 100 }],
  ])('closed %s cost no request, and none arrives twice', async (_, closeAfterMs, load) => {
    const server = await startMock(() => ({ closeAfterMs }));
    const { step } = await measure(server, { ...load, requests: 150 });
    expect(step.errors).toEqual([]);
    expect([step.requests.ok, server.received.length]).toEqual([150, 150]);
  });

  test.each(['destroy', 'resetAndDestroy'])(
    'a request that is read and then dropped (%s) shows as a failure or a resend',
    async (how) => {
      const drop = { send: (response) => response.socket[how]() };
      const server = await startMock(({ reuses }) => (reuses === 1 ? drop : {}));
      const { step, records } = await measure(server, { requests: 10 });
      const all = await records();
      for (const { id, resends = 0 } of all) {
        expect(server.received.filter((request) => request.id === id).length).toBe(1 + resends);
      }
      const dropped = server.received.filter(({ reuses }) => reuses === 1).length;
      expect(dropped).toBeGreaterThan(0);
      expect(step.requests.failed + step.generator.resent).toBe(dropped);
      expect(sum(all.map(({ resends = 0 }) => resends))).toBe(step.generator.resent);
    },
  );
});
