import { KIND, LOG_FORMAT, makeBatch } from '@plimsoll/metrics';
import { parseSpec, withSeed } from '@plimsoll/spec';
import { describe, expect, it } from 'vitest';
import { answer, stepWith } from '../../metrics/test/records.js';
import { buildReport, formatShare, renderText } from './index.js';

const EVENTS_MS = Array.from({ length: 20 }, (_, i) => 100 + 10 * i);
const ASKED = {
  askedInputTokens: 1000,
  askedOutputTokens: 20,
  inputTokens: 1000,
  tokenSource: 'usage',
};
const LOST = { code: 'worker_lost', message: 'A worker was lost.', remedy: 'Check it.' };

/** Ten requests a second for 20 s, each changed as `fieldsOf` says. */
function stepOf(index, fieldsOf = () => ({}), log = {}) {
  const fromUs = index * 30e6;
  const records = Array.from({ length: 200 }, (_, i) => {
    const { eventsMs = EVENTS_MS, ...fields } = fieldsOf(i);
    return answer(eventsMs, { ...ASKED, dueUs: fromUs + i * 100_000, ...fields });
  });
  const window = { fromUs, toUs: fromUs + 20e6 };
  return {
    log: stepWith({ index, order: index, load: { rate: 10 }, startUs: fromUs, window, ...log }),
    batch: makeBatch({ step: index, order: index, records, atUs: fromUs + 25e6, last: true }),
  };
}

function reportOf(
  steps,
  { spec = {}, ending = { how: 'completed', problem: null }, query = {} } = {},
) {
  const log = {
    format: LOG_FORMAT,
    id: 'r',
    version: '0',
    startedAt: null,
    spec: withSeed(parseSpec({ target: { url: 'http://localhost' }, load: { rate: 10 }, ...spec })),
    target: null,
    workers: [],
    steps: steps.map((step) => step.log),
    ending,
  };
  return buildReport({ log, readBatches: (index) => [steps[index].batch] }, query);
}

const codes = (problems) => problems.map(({ code }) => code);

describe('warnings', () => {
  const inBursts = (size) => EVENTS_MS.map((_, i) => 100 + 50 * Math.floor(i / size));

  it.each([
    [[], {}],
    [[], { cachedTokens: 30, inputTokens: 970, eventsMs: inBursts(4) }],
    [['short_outputs'], { eventsMs: EVENTS_MS.slice(0, 15) }],
    [['no_usage'], { eventsMs: [100, 140], tokenSource: 'events', finishReason: 'length' }],
    [
      ['short_outputs', 'no_usage'],
      { eventsMs: [100], tokenSource: 'events', finishReason: 'stop' },
    ],
    [['long_outputs'], { outputTokens: 26 }],
    [['hidden_reasoning'], { askedOutputTokens: 500, outputTokens: 500, reasoningTokens: 480 }],
    [['prompt_truncated'], { inputTokens: 512 }],
    [['cache_hits'], { cachedTokens: 256 }],
    [['buffered_stream'], { eventsMs: inBursts(10) }],
    [['buffered_stream'], { eventsMs: [300], outputTokens: 20 }],
    [[], { eventsMs: [300], outputTokens: 20, streamed: false }],
    [['no_usage'], { tokenSource: 'events' }],
    [['client_queue'], { queuedUs: 50_000 }],
    [['resent'], { resends: 1 }],
  ])('are %j for requests with %j', async (expected, fields) => {
    const { validity } = await reportOf([stepOf(0, () => fields)]);
    expect([validity.valid, codes(validity.warnings)]).toEqual([true, expected]);
  });

  it('take streamed or summarised reasoning for neither hidden nor buffered', async () => {
    const step = stepOf(0, () => ({
      askedOutputTokens: 500,
      outputTokens: 500,
      reasoningTokens: 490,
    }));
    for (const { events } of step.batch.records) events.kinds.fill(KIND.reasoning, 0, 10);
    expect((await reportOf([step])).validity.warnings).toEqual([]);
  });

  it.each([
    [['slow_close'], { concurrency: 1 }, 2000],
    [[], { concurrency: 1 }, 300],
    [[], { rate: 10 }, 2000],
  ])('are %j at %j for responses that close at %i ms', async (expected, load, endMs) => {
    const { validity } = await reportOf([stepOf(0, () => ({ endUs: endMs * 1000 }), { load })]);
    expect(codes(validity.warnings)).toEqual(expected);
  });

  it.each([
    [['generator_pause'], 150],
    [[], 15],
  ])('are %j after one pause of %i ms', async (expected, ms) => {
    const step = stepOf(0);
    step.batch.stalls.push({ atUs: 1e6, lengthUs: ms * 1000 });
    const { validity } = await reportOf([step]);
    expect([validity.valid, codes(validity.warnings)]).toEqual([true, expected]);
  });

  it.each([
    ['max_itl p99 <= 100ms', 160, ['generator_lag']],
    ['max_itl mean <= 15ms', 160, ['generator_lag']],
    ['itl max <= 100ms', 160, ['generator_lag']],
    ['max_itl p99 <= 100ms', 400, []],
    ['max_itl p99 <= 200ms', 160, []],
    ['ttft p99 <= 50ms', 160, []],
  ])('give way, for "%s" and gaps of %i ms in a 150 ms pause, to %j', async (slo, gapMs, found) => {
    const step = stepOf(0, (i) => (i < 10 ? { eventsMs: [100, 100 + gapMs] } : {}));
    step.batch.stalls.push({ atUs: 1e6, lengthUs: 150_000 });
    const { validity } = await reportOf([step], { spec: { slo: [slo] } });
    expect(codes(validity.problems)).toEqual(found);
  });

  it('give the longest Retry-After of the 429s', async () => {
    const refusal = (i) => ({
      eventsMs: [],
      outcome: 'http_error',
      httpStatus: i < 4 ? 429 : 503,
      retryAfterUs: i * 1e6,
    });
    const { validity } = await reportOf([stepOf(0, (i) => (i < 6 ? refusal(i) : {}))]);
    expect(validity.warnings).toMatchObject([
      { code: 'rate_limited', message: expect.stringMatching(/^4 requests .* 3s/) },
    ]);
  });

  it('name a percentile that too few samples stand behind', async () => {
    const { validity } = await reportOf([stepOf(0)], { query: { percentile: ['99.9'] } });
    expect(validity.warnings).toMatchObject([
      { code: 'few_samples', remedy: expect.stringContaining('1,000') },
    ]);
  });
});

describe('requests that asked for no stream', () => {
  const whole = stepOf(0, () => ({ eventsMs: [100, 200, 300], outputTokens: 20, streamed: false }));

  it('have no gaps, even if the server streamed', async () => {
    const [step] = (await reportOf([whole])).steps;
    expect([step.e2e_ms.max, step.itl_ms.count, step.deadline.miss_ratio]).toEqual([300, 0, null]);
  });

  it('cannot be held to a limit that they have no value for', async () => {
    const scored = (slo) => reportOf([whole], { query: { slo: [slo] } });
    await expect(scored('ttft p50 <= 1ms')).rejects.toThrow('needs streamed requests');
    expect((await scored('e2e p50 <= 1ms')).exit_code).toBe(1);
  });
});

describe('the exit code', () => {
  const slow = stepOf(0, () => ({ eventsMs: [900, 910] }));
  const spec = { slo: ['chat'] };

  it('is 1 for a miss, 3 if the run was also cut off, and 130 if that was an interrupt', async () => {
    const missed = await reportOf([slow], { spec });
    expect(missed.exit_code).toBe(1);
    expect(renderText(missed)).toMatch(
      /^The SLO was missed at 10 requests\/s: against ttft p99 <= 500ms, 900 ms was measured\.\n\n/,
    );
    expect((await reportOf([slow], { spec, ending: null })).exit_code).toBe(3);
    expect(
      (await reportOf([slow], { spec, ending: { how: 'interrupted', problem: null } })).exit_code,
    ).toBe(130);
  });

  it('is 3 for an invalid step, which never counts against the endpoint, unless it was measured again', async () => {
    const lost = { ...slow, log: { ...slow.log, problems: [LOST], ending: 'cut_short' } };
    const alone = await reportOf([lost], { spec });
    expect([alone.exit_code, codes(alone.validity.problems)]).toEqual([3, ['worker_lost']]);

    const again = await reportOf([lost, stepOf(1)], { spec });
    expect([again.exit_code, codes(again.validity.warnings)]).toEqual([
      0,
      expect.arrayContaining(['worker_lost']),
    ]);
    const elsewhere = await reportOf([lost, stepOf(1, undefined, { load: { rate: 11 } })], {
      spec,
    });
    expect(elsewhere.exit_code).toBe(3);
  });
});

describe('the answer', () => {
  it('claims no confidence for an objective that was only observed', async () => {
    const { answer } = await reportOf([stepOf(0)], {
      spec: { slo: ['ttft p50 <= 1s', 'errors <= 1%'] },
    });
    expect(answer).toBe(
      'The SLO holds at 10 requests/s, with 95% confidence (errors <= 1% as observed).',
    );
  });

  it('names the operating point where it is below the proven load', async () => {
    const steps = [4, 8].map((concurrency, i) =>
      stepOf(i, undefined, { load: { concurrency }, purpose: 'proof' }),
    );
    const { answer } = await reportOf(steps, {
      spec: { load: {}, sweep: {}, slo: ['ttft p50 <= 1s'] },
    });
    expect(answer).toMatch(
      /carries at least 8 concurrent .*; the operating point is 4 concurrent requests/,
    );
  });
});

it('never rounds a share up to all', () => {
  expect([0.99996, 1, 0.999, 0.5, 0.00012].map(formatShare)).toEqual([
    '99.99%',
    '100%',
    '99.9%',
    '50%',
    '0.012%',
  ]);
});

it('never rounds a miss onto its limit', async () => {
  const step = stepOf(0, () => ({ eventsMs: [500.25, 510] }));
  const { answer } = await reportOf([step], { spec: { slo: ['chat'] } });
  expect(answer).toContain('against ttft p99 <= 500ms, 500.25 ms was measured');
});
