import { expect, it } from 'vitest';
import { durationUs, objectivesOf, parseAbortRule, seededRandom, SLO_PRESETS } from './index.js';

const texts = (...slo) => objectivesOf(slo).map(({ text }) => text);

it.each([
  ['ttft p99 <= 450ms', 'ttft p99 <= 450ms'],
  ['TTFT P99<0.45 s', 'ttft p99 <= 450ms'],
  ['p99.9 e2e ≤ 2s', 'e2e p99.9 <= 2000ms'],
  ['max-itl median < 100ms', 'max_itl p50 <= 100ms'],
  ['user_tps p10 >= 20 tokens/s', 'user_tps p10 >= 20'],
  ['errors < 0.1%', 'errors <= 0.1%'],
  ['goodput >= 99.9%', 'goodput >= 99.9%'],
  ['Code completion', 'ttft p99 <= 100ms'],
])('reads %s', (typed, text) => {
  expect(texts(typed)).toEqual([text]);
});

it('reads every preset, and lists with commas', () => {
  for (const [name, objectives] of SLO_PRESETS) expect(texts(name)).toEqual(objectives);
  expect(texts('chat, tpot p99 <= 40ms', 'chat')).toEqual([
    'ttft p99 <= 500ms',
    'tpot p99 <= 40ms',
  ]);
});

it('adds a limit on errors to objectives that see only ok requests', () => {
  expect(texts('itl p99 <= 50ms')).toEqual(['itl p99 <= 50ms', 'errors <= 1%']);
  expect(texts('ttft mean <= 1s')).toEqual(['ttft mean <= 1000ms', 'errors <= 1%']);
  expect(texts('e2e max <= 1s', 'errors <= 5%')).toEqual(['e2e max <= 1000ms', 'errors <= 5%']);
});

it.each([
  ['tttf p99 <= 1s', 'Did you mean ttft?'],
  ['ttft <= 1s', 'as in "ttft p99 <= 1s"'],
  ['ttft p99 <= 450', '450 needs a unit'],
  ['ttft p99 >= 1s', 'takes a ceiling'],
  ['ttft p999 <= 1s', 'Write p99.9'],
  ['tpot p99 <= 1,5ms', 'decimals or thousands'],
  ['user_tps p99 >= 20', 'write p1'],
  ['errors <= 1', 'needs a percent sign'],
  ['chta', 'Did you mean the preset chat?'],
])('refuses %s', (typed, message) => {
  expect(() => texts(typed)).toThrow(message);
});

it('reads abort rules', () => {
  expect(parseAbortRule('429s > 5%')).toMatchObject({ kind: 'rate_limited', limitRatio: 0.05 });
  expect(parseAbortRule('ttft p95 > 2s')).toMatchObject({ percentile: 95, limitUs: 2_000_000 });
  expect(() => parseAbortRule('errors < 5%')).toThrow('not an abort rule');
});

it('reads durations', () => {
  const read = ['0', '1.5s', '1h30m', '2 min', '250us'].map(durationUs);
  expect(read).toEqual([0, 1_500_000, 5_400_000_000, 120_000_000, 250]);
  expect(() => durationUs('25d')).toThrow('limit of 24 days');
});

it('gives like names unlike streams of chance', () => {
  const firsts = Array.from({ length: 10_000 }, (_, i) => seededRandom(7, 'lengths', i)());
  const tenths = Array.from({ length: 10 }, (_, k) =>
    firsts.filter((x) => Math.floor(x * 10) === k),
  );
  for (const tenth of tenths) expect(Math.abs(tenth.length - 1000)).toBeLessThan(120);
  expect(seededRandom(7, 'lengths', 0)()).toBe(firsts[0]);
});
