import { describe, expect, test } from 'vitest';
import { closedLoop, eventsMs, ignore, mean, play, poisson, roundModel } from '../test/drive.js';

const ask = (promptTokens, outputTokens) => ({ promptTokens, outputTokens });

describe('timelines worked out on paper', () => {
  const timelines = (changes, arrivals) => play(roundModel(changes), arrivals).map(eventsMs);

  test('a lone request: prefill gives the first token, and each iteration one more', () => {
    expect(timelines({}, [[5, 100, 3]])).toEqual([[25, 36, 47]]);
  });

  test('a newcomer joins at the next iteration, and slows it by its prefill', () => {
    const [first, second] = timelines({}, [
      [0, 100, 5],
      [25, 200, 2],
    ]);
    // 31 to 62 is 10 + 1 decoding + 20 of prefill; 62 to 74 decodes two.
    expect(first).toEqual([20, 31, 62, 74, 85]);
    expect(second).toEqual([62, 74]);
  });

  test('past the sequence limit, requests wait their turn', () => {
    const arrivals = [0, 1, 2].map((atMs) => [atMs, 100, 2]);
    expect(timelines({ max_sequences: 1 }, arrivals)).toEqual([
      [20, 31],
      [51, 62],
      [82, 93],
    ]);
  });

  const longPromptBesideAStream = [
    [0, 10, 5],
    [1, 250, 1],
  ];

  test('chunked prefill spreads a prompt over iterations', () => {
    // The stream takes 1 of the 101 tokens, so the chunks are 100, 100 and 50.
    expect(timelines({ max_batch_tokens: 101 }, longPromptBesideAStream)).toEqual([
      [11, 32, 53, 69, 80],
      [69],
    ]);
  });

  test('unchunked prefill stalls the stream once, for the whole prompt', () => {
    const changes = { max_batch_tokens: 101, chunked_prefill: false };
    expect(timelines(changes, longPromptBesideAStream)).toEqual([[11, 47, 58, 69, 80], [47]]);
  });

  test('unchunked prompts share an iteration only within its token budget', () => {
    const arrivals = [0, 0, 0].map((atMs) => [atMs, 50, 1]);
    const changes = { max_batch_tokens: 120, chunked_prefill: false };
    expect(timelines(changes, arrivals)).toEqual([[20], [20], [35]]);
  });

  test('a full KV cache preempts the newest, which later computes its tokens again', () => {
    const model = roundModel({ kv_tokens: 25 });
    const [older, newer] = play(model, [
      [0, 10, 4],
      [0, 10, 4],
    ]);
    // At 24 each holds 12 tokens, and two more do not fit. At 46 the newer prefills 10 + 2.
    expect(eventsMs(older)).toEqual([12, 24, 35, 46]);
    expect(eventsMs(newer)).toEqual([12, 24, 57.2, 68.2]);
    expect(newer).toMatchObject({ preemptions: 1, outputTokens: 4, firstOutputUs: 12_000 });
    expect(model.stats()).toMatchObject({ preemptions: 1, promptTokens: 20, outputTokens: 8 });
  });

  test('speculation packs tokens into events, and never gives more than was asked', () => {
    const [request] = play(roundModel({ draft_tokens: 2, draft_acceptance: 1 }), [[0, 100, 9]]);
    expect(eventsMs(request)).toEqual([20, 31, 42, 53]);
    expect(request.eventTokens).toEqual([1, 3, 3, 2]);
  });

  test('a cold start counts from the first request, and comes once', () => {
    const arrivals = [1000, 5000].map((atMs) => [atMs, 100, 1]);
    expect(timelines({ cold_start_ms: 500 }, arrivals)).toEqual([[1520], [5020]]);
  });

  test('a cold server speeds up steadily, and a drifting one slows', () => {
    const arrivals = [0, 500, 1000].map((atMs) => [atMs, 100, 1]);
    const cold = { cold_slowdown: 3, cold_slowdown_ms: 1000 };
    expect(timelines(cold, arrivals)).toEqual([[60], [540], [1020]]);
    expect(timelines({ drift_per_hour: 360 }, arrivals)).toEqual([[20], [521], [1022]]);
  });

  test('events survive the log moving on under a long answer', () => {
    const [short, long] = timelines({ sequence_ms: 0 }, [
      [0, 0, 3],
      [15, 0, 20_000],
    ]);
    expect(short).toEqual([10, 20, 30]);
    expect(long).toEqual(Array.from({ length: 20_000 }, (_, i) => 30 + 10 * i));
  });
});

describe('the prefix cache', () => {
  const cached = (changes, prompts) => {
    const arrivals = prompts.map((blocks, i) => [1000 * i, 16 * blocks.length + 2, 1, [...blocks]]);
    return play(roundModel(changes), arrivals);
  };

  test('skips the prefill of a shared opening only', () => {
    const requests = cached({}, ['abc', 'abd', 'xbc']);
    expect(requests.map((each) => each.cachedTokens)).toEqual([0, 32, 0]);
    expect(requests.map(eventsMs)).toEqual([[15], [1011.8], [2015]]);
  });

  test('still computes the last token of a prompt that it holds whole', () => {
    const arrivals = [0, 1000].map((atMs) => [atMs, 32, 1, ['a', 'b']]);
    expect(play(roundModel(), arrivals)[1].cachedTokens).toBe(16);
  });

  test('evicts the oldest prompt from its end, and can be turned off', () => {
    expect(cached({ prefix_cache_tokens: 64 }, ['abc', 'xy', 'abc'])[2].cachedTokens).toBe(32);
    expect(cached({ prefix_cache_tokens: 0 }, ['abc', 'abc'])[1].cachedTokens).toBe(0);
  });
});

describe('driving the model', () => {
  test("a closed loop's next request starts at the instant the last ends", () => {
    const requests = closedLoop(roundModel(), 1, 3, ask(100, 2));
    expect(requests.map((each) => each.submittedUs)).toEqual([0, 31_000, 62_000]);
    expect(eventsMs(requests[2])).toEqual([82, 93]);
  });

  test('a request submitted as an iteration ends joins the next', () => {
    const [, second] = play(roundModel(), [
      [0, 100, 9],
      [20, 100, 1],
    ]);
    expect(eventsMs(second)).toEqual([41]);
  });

  test('cancelling keeps the output so far, and frees the slot', () => {
    const model = roundModel({ max_sequences: 1 });
    const endings = [];
    const submit = () => model.submit(ask(100, 9), 0, (request) => endings.push(request.ending));
    const [running, dropped, next] = [submit(), submit(), submit()];
    model.advanceTo(35_000);
    expect([running.firstOutputUs, next.firstOutputUs]).toEqual([20_000, null]);
    expect(model.nextEventUs()).toBe(42_000);
    for (const request of [running, dropped, running]) model.cancel(request);
    model.advanceTo(Infinity);

    expect(endings).toEqual(['cancelled', 'cancelled', 'ok']);
    expect(running).toMatchObject({ outputTokens: 2, endedUs: 35_000 });
    expect([eventsMs(running), eventsMs(dropped)]).toEqual([[20, 31], []]);
    expect(next.firstOutputUs).toBe(62_000);
    expect(model.nextEventUs()).toBe(Infinity);
  });

  test('refuses to go back in time, or to give no tokens', () => {
    const model = roundModel();
    model.advanceTo(10);
    expect(() => model.submit(ask(1, 1), 9, ignore)).toThrow(/cannot move/);
    expect(() => model.submit(ask(1, 0), 10, ignore)).toThrow(/1 or more/);
  });
});

describe('faults', () => {
  test('a request past the context or the request limit is refused after 1 ms', () => {
    const model = roundModel({ max_requests: 2, kv_tokens: 100 });
    const arrivals = [99, 10, 10, 10].map((promptTokens) => [0, promptTokens, 2]);
    const requests = play(model, arrivals);
    expect(requests.map((each) => each.ending)).toEqual(['too_long', 'ok', 'ok', 'rate_limited']);
    expect(requests[3]).toMatchObject({ endedUs: 1000, outputTokens: 0 });
  });

  test('errors come at their ratios, and a broken stream stops short', () => {
    const model = roundModel({ rate_limit_ratio: 0.2, error_ratio: 0.1, stream_error_ratio: 0.5 });
    const requests = closedLoop(model, 4, 40_000, ask(10, 5));
    const ended = (ending) => requests.filter((each) => each.ending === ending);
    expect(ended('rate_limited').length / 40_000).toBeCloseTo(0.2, 2);
    expect(ended('server_error').length / 40_000).toBeCloseTo(0.8 * 0.1, 2);
    expect(ended('stream_error').length / 40_000).toBeCloseTo(0.8 * 0.9 * 0.5, 2);
    const lengths = new Set(ended('stream_error').map((each) => each.outputTokens));
    expect(lengths).toEqual(new Set([1, 2, 3, 4]));
  });

  test('pauses lengthen gaps by their own length, as often as set', () => {
    const model = roundModel({ pause_ms: 500, pause_every_ms: 200 });
    const times = eventsMs(play(model, [[0, 0, 30_000]])[0]);
    const pauses = times.slice(1).map((ms, i) => (ms - times[i] - 11) / 500);
    expect(pauses.every(Number.isInteger)).toBe(true);
    expect(mean(pauses) / (11 / 200)).toBeCloseTo(1, 1);
  });
});

describe('against theory', () => {
  const flat = { sequence_ms: 0, prefill_token_ms: 0 };
  const waitsMs = (requests) => requests.map((each) => (each.admittedUs - each.submittedUs) / 1000);

  test.each([0.3, 0.5, 0.8])('one slot at utilisation %f waits as an M/D/1 queue does', (rho) => {
    const model = roundModel({ ...flat, max_sequences: 1 });
    const waits = waitsMs(play(model, poisson(200_000, rho * 10, 1, 10)));
    // Pollaczek-Khinchine, with 100 ms of service.
    expect(mean(waits) / ((100 * rho) / (2 * (1 - rho)))).toBeCloseTo(1, 1);
    expect(mean(waits.map((ms) => Number(ms > 0)))).toBeCloseTo(rho, 2);
  });

  test('four slots wait as the M/D/4 recursion says, to within an iteration', () => {
    const requests = play(roundModel({ ...flat, max_sequences: 4 }), poisson(5000, 3.5, 1, 100));
    const startsUs = [];
    for (const [i, request] of requests.entries()) {
      startsUs.push(Math.max(request.submittedUs, i < 4 ? 0 : startsUs[i - 4] + 1e6));
    }
    const lateUs = requests.map((request, i) => request.admittedUs - startsUs[i]);
    expect(Math.min(...lateUs)).toBe(0);
    expect(Math.max(...lateUs)).toBeLessThan(10_000);
    expect(mean(waitsMs(requests))).toBeGreaterThan(500);
  });

  test('tokens per event follow the truncated geometric law of speculation', () => {
    const [request] = play(roundModel({ draft_tokens: 4 }), [[0, 1, 30_000]]);
    expect(mean(request.eventTokens)).toBeCloseTo((1 - 0.7 ** 5) / (1 - 0.7), 1);
  });

  test('jitter stays in its range and leaves the mean alone', () => {
    const times = eventsMs(play(roundModel({ ...flat, jitter: 0.5 }), [[0, 1, 30_000]])[0]);
    const gaps = times.slice(1).map((ms, i) => ms - times[i]);
    expect(mean(gaps)).toBeCloseTo(10, 1);
    expect(Math.min(...gaps)).toBeCloseTo(5, 1);
    expect(Math.max(...gaps)).toBeCloseTo(15, 1);
  });
});

test('the seed fixes the timeline', () => {
  const changes = { jitter: 0.2, draft_tokens: 3, pause_ms: 100, error_ratio: 0.1 };
  const timeline = (seed) => play(roundModel(changes, seed), poisson(300, 5, 50, 20)).map(eventsMs);
  expect(timeline(1)).toEqual(timeline(1));
  expect(timeline(1)).not.toEqual(timeline(2));
});
