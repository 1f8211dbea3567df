// How long a sweep's steps take.
import { type Load, US_PER_S } from '@plimsoll/spec';
import { answerUsOf, distance, isOverloaded, type Probe } from './probes.js';
import { best } from './stats.js';

/** What time there is. */
export interface Clock {
  budgetUs: number;
  leftUs: number;
  /** From ordering a step to its first request. */
  startDelayUs: number;
  /** The preflight's answer, if there was one. */
  answerUs: number | null;
  /** Set if the spec fixes it. */
  warmupUs: number | null;
  /** The spec's duration, which is the most that one step is measured. Infinity if it has none. */
  maxWindowUs: number;
}

/** What stands in for an answer's time until one has been seen. */
export const GUESSED_ANSWER_US = US_PER_S;

/** A scout wants this many requests, and its share of the budget, up to a multiple of its least. */
const SCOUT = { requests: 30, leastUs: 2 * US_PER_S, ofBudget: 0.02, timesLeast: 20 };
const SCOUT_ANSWERS = { rate: 5, concurrency: 3 };
/** A point on the curve is longer over rate, where a backlog takes time to show. */
const CURVE_ANSWERS = { rate: 20, concurrency: 4 };
const CURVE_US = 5 * US_PER_S;

export function expectedAnswerUs(
  probes: Probe[],
  level: number,
  clock: Pick<Clock, 'answerUs'>,
): number {
  const calm = probes.filter((probe) => !isOverloaded(probe) && answerUsOf(probe));
  const nearest = best(calm, (probe) => -distance(probe.level, level));
  return nearest ? answerUsOf(nearest)! : (clock.answerUs ?? GUESSED_ANSWER_US);
}

/** Starting, warming up and cooling down. */
export function overheadUsOf(
  answerUs: number,
  clock: Pick<Clock, 'startDelayUs' | 'warmupUs'>,
): number {
  const warmupUs = clock.warmupUs ?? Math.max(US_PER_S, 2.5 * answerUs);
  return clock.startDelayUs + warmupUs + 1.5 * answerUs;
}

/** No step is worth starting for a shorter window. */
export function leastWindowUs(answerUs: number): number {
  return Math.max(US_PER_S, 2 * answerUs);
}

/** The time that a scout's requests take, unless the budget has no room for a dozen such. */
function countingUs(load: Load, answerUs: number, { budgetUs }: Clock): number {
  const requestUs = 'rate' in load ? US_PER_S / load.rate : answerUs / load.concurrency;
  return Math.min(SCOUT.requests * requestUs, budgetUs / 12);
}

export function scoutWindowUs(load: Load, answerUs: number, clock: Clock): number {
  const answers = SCOUT_ANSWERS['rate' in load ? 'rate' : 'concurrency'];
  const leastUs = Math.max(answers * answerUs, SCOUT.leastUs, countingUs(load, answerUs, clock));
  return Math.max(leastUs, Math.min(SCOUT.ofBudget * clock.budgetUs, SCOUT.timesLeast * leastUs));
}

export function curveWindowUs(load: Load, answerUs: number, clock: Clock): number {
  const answers = CURVE_ANSWERS['rate' in load ? 'rate' : 'concurrency'];
  const wantedUs = Math.max(answers * answerUs, CURVE_US, countingUs(load, answerUs, clock));
  return Math.min(wantedUs, clock.budgetUs / 16);
}
