// One step sees few bursts, so the search borrows their size from steps at about the same load.
import type { Bursts } from './bursts.js';
import { highest, isOverloaded, type Probe, distance } from './probes.js';
import { sum } from './stats.js';
import type { Trials } from './trials.js';

export interface Neighbour {
  probe: Probe;
  trials: Trials;
}

/** A step this far off, as a logarithm of load, counts half. */
const NEIGHBOURHOOD = 0.1;
/** A step that misses this many times its share has bursts unlike those of a load that could pass. */
const GROSS = 8;

/** The steps that have samples for the trials at `index`. */
export function neighboursOf(probes: Probe[], index: number): Neighbour[] {
  return probes.flatMap((probe) => {
    const trials = probe.trials[index];
    return trials?.samples ? { probe, trials } : [];
  });
}

/** The steps at loads that might pass, with those that had a bad time at about such a load. */
export function calmOf(neighbours: Neighbour[]): Neighbour[] {
  const held = neighbours.filter(({ probe }) => !isOverloaded(probe));
  const mild = held.filter(
    ({ trials: { misses, samples, allowed } }) =>
      misses <= Math.max(GROSS * allowed, 0.01) * samples,
  );
  const top = highest(mild.map(({ probe }) => probe)) ?? 0;
  return held.filter(({ probe }) => probe.level <= top);
}

export function borrowBursts(neighbours: Neighbour[], level: number): Omit<Bursts, 'unseen'> {
  function mean(key: keyof Bursts, countOf: (trials: Trials) => number): number {
    const weights = neighbours.map(
      ({ probe, trials }) =>
        countOf(trials) / (1 + (distance(probe.level, level) / NEIGHBOURHOOD) ** 2),
    );
    return sum(neighbours.map(({ trials }, i) => weights[i]! * trials.bursts[key])) / sum(weights);
  }
  const ofTail = mean('ofTail', ({ samples }) => samples);
  const hasMisses = neighbours.some(({ trials }) => trials.misses > 0);
  return {
    ofMisses: hasMisses ? mean('ofMisses', ({ misses }) => misses) : ofTail,
    ofTail,
    reach: mean('reach', ({ samples }) => samples),
  };
}
