import { InputError } from '@plimsoll/spec';
import { describe, expect, test } from 'vitest';
import { closedLoop, eventsMs, mean, play, poisson } from '../test/drive.js';
import { createModel, PROFILES, resolveProfile } from './index.js';

test('changes override a profile, as values or as the text of a flag', () => {
  expect(resolveProfile('demo', { step_ms: '2.5', chunked_prefill: 'off', jitter: 0 })).toEqual({
    ...resolveProfile('demo'),
    step_ms: 2.5,
    chunked_prefill: false,
    jitter: 0,
  });
});

test.each([
  ['few-slot', {}, /Did you mean few-slots\?/],
  ['constructor', {}, /no profile named/],
  ['demo', { max_sequence: 4 }, /max_sequence: unknown setting. Did you mean max_sequences\?/],
  ['demo', { max_sequences: '0' }, /max_sequences: 0 is too small. Use at least 1/],
  ['demo', { error_ratio: 5 }, /error_ratio: 5 is too large/],
  ['demo', { step_ms: 'quick' }, /step_ms: "quick"/],
])('%s with %j is explained', (name, changes, message) => {
  expect(() => resolveProfile(name, changes)).toThrow(InputError);
  expect(() => resolveProfile(name, changes)).toThrow(message);
});

/** With every slot taken. */
function saturated(name) {
  const profile = resolveProfile(name);
  const model = createModel(profile, 1);
  const requests = closedLoop(model, profile.max_sequences, 10_000, PROFILES[name].workload);
  return {
    ratePerS: requests.length / (model.nowUs / 1e6),
    answerS: mean(requests.map((each) => each.endedUs - each.submittedUs)) / 1e6,
    preemptions: model.stats().preemptions,
  };
}

/** At 60% of what the profile can carry. */
function loaded(name) {
  const { promptTokens, outputTokens } = PROFILES[name].workload;
  const arrivals = poisson(500, 0.6 * saturated(name).ratePerS, promptTokens, outputTokens);
  const requests = play(createModel(resolveProfile(name), 1), arrivals);
  const gaps = requests
    .map(eventsMs)
    .flatMap((times) => times.slice(1).map((ms, i) => ms - times[i]))
    .sort((a, b) => a - b);
  const ttftMs = mean(requests.map((each) => each.firstOutputUs - each.submittedUs)) / 1000;
  const tail = gaps[Math.floor(0.99 * gaps.length)] / gaps[Math.floor(0.5 * gaps.length)];
  return { ttftMs, gapMs: mean(gaps), tail };
}

describe('profiles behave as their summaries say', () => {
  test.each([
    ['demo', [100, 200], [0, 0.25]],
    ['fast', [150, 250], [0, 0.5]],
    ['slow', [1.8, 2.5], [36, 44]],
  ])('%s carries %j requests/s with answers of %j s', (name, rates, answers) => {
    const { ratePerS, answerS } = saturated(name);
    expect(ratePerS).toBeGreaterThan(rates[0]);
    expect(ratePerS).toBeLessThan(rates[1]);
    expect(answerS).toBeGreaterThan(answers[0]);
    expect(answerS).toBeLessThan(answers[1]);
  });

  test('only kv-starved preempts', () => {
    const preempting = Object.keys(PROFILES).filter((name) => saturated(name).preemptions > 0);
    expect(preempting).toEqual(['kv-starved']);
  });

  test('ttft-bound and tpot-bound err on opposite sides of the default', () => {
    const [prefill, usual, decode] = ['ttft-bound', 'default', 'tpot-bound'].map(loaded);
    expect(prefill.ttftMs).toBeGreaterThan(3 * usual.ttftMs);
    expect(prefill.gapMs).toBeLessThan(usual.gapMs);
    expect(decode.ttftMs).toBeLessThan(usual.ttftMs);
    expect(decode.gapMs).toBeGreaterThan(1.2 * usual.gapMs);
  });

  test('interference has a p99 gap far above its median', () => {
    expect(loaded('interference').tail).toBeGreaterThan(10);
    expect(loaded('default').tail).toBeLessThan(4);
  });
});
