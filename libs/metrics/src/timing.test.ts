import { objectivesOf } from '@plimsoll/spec';
import { describe, expect, it } from 'vitest';
import { answer } from '../test/records.js';
import { allowedMisses, gapsOver, KIND, missesLimit, nearestRank, timingOf } from './index.js';

const misses = (record, metric, limit) => missesLimit(record, timingOf(record), { metric, limit });

describe('a request', () => {
  it('has each metric as defined', () => {
    const record = answer([200, 220, 300, 320, 400], { outputTokens: 7 });
    record.events.kinds.fill(KIND.reasoning, 0, 2);
    expect(timingOf(record)).toEqual({
      ttft: 200_000,
      ttfa: 300_000,
      e2e: 400_000,
      tpot: 200_000 / 6,
      max_itl: 80_000,
      user_tps: 17.5,
    });
    expect([gapsOver(record, 79_999), gapsOver(record, 80_000)]).toEqual([2, 0]);
  });

  it('has no TPOT below two events or two tokens, and no TTFT without a stream', () => {
    expect(timingOf(answer([80], { outputTokens: 9 })).tpot).toBeNull();
    expect(timingOf(answer([80, 90], { outputTokens: 1 })).tpot).toBeNull();
    expect(timingOf(answer([80], { streamed: false }))).toMatchObject({ ttft: null, e2e: 80_000 });
  });
});

describe('a limit', () => {
  it('is met by an equal value and by an absent TPOT', () => {
    expect(misses(answer([100]), 'ttft', 100_000)).toBe(false);
    expect(misses(answer([100]), 'ttft', 99_999)).toBe(true);
    expect(misses(answer([100]), 'tpot', 1)).toBe(false);
  });

  it('is missed by a failed request, however quick', () => {
    const failed = answer([1, 2], { outcome: 'truncated' });
    expect([misses(failed, 'ttft', 1e9), misses(failed, 'user_tps', 1)]).toEqual([true, true]);
  });

  it('on TTFA is missed by an answer that was all reasoning', () => {
    const record = answer([10, 20]);
    record.events.kinds.fill(KIND.reasoning);
    expect(misses(record, 'ttfa', 1e9)).toBe(true);
  });

  it('is missed by a cancelled request only once passed', () => {
    const waiting = answer([], { outcome: 'cancelled', endUs: 600_000, askedOutputTokens: 11 });
    expect([500_000, 700_000].map((limit) => misses(waiting, 'ttft', limit))).toEqual([
      true,
      false,
    ]);
    expect(misses(waiting, 'tpot', 1)).toBe(false);

    const stalled = answer([100, 110], {
      outcome: 'cancelled',
      endUs: 600_000,
      askedOutputTokens: 11,
    });
    expect([49_000, 50_000].map((limit) => misses(stalled, 'tpot', limit))).toEqual([true, false]);
    expect(misses(stalled, 'max_itl', 400_000)).toBe(true);
  });
});

it('ranks percentiles without the noise of floating point', () => {
  expect([nearestRank(7, 100), nearestRank(99.9, 1000), nearestRank(99, 101)]).toEqual([
    7, 999, 100,
  ]);
  const [ceiling, floor] = objectivesOf(['ttft p99 <= 1s', 'user_tps p10 >= 5']);
  expect([99, 100, 200].map((count) => allowedMisses(ceiling, count))).toEqual([0, 1, 2]);
  expect([10, 11, 100].map((count) => allowedMisses(floor, count))).toEqual([0, 1, 9]);
});
