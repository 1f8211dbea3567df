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

export interface Borrowed extends Omit<Bursts, 'unseen'> {
  /** The load at which the tail's figures were seen, on average. */
  level: number;
}

export function borrowBursts(neighbours: Neighbour[], level: number): Borrowed {
  function mean(count: 'samples' | 'misses', valueOf: (each: Neighbour) => number): number {
    const weights = neighbours.map(
      ({ probe, trials }) =>
        trials[count] / (1 + (distance(probe.level, level) / NEIGHBOURHOOD) ** 2),
    );
    return sum(neighbours.map((each, i) => weights[i]! * valueOf(each))) / sum(weights);
  }
  const ofTail = mean('samples', ({ trials }) => trials.bursts.ofTail);
  const hasMisses = neighbours.some(({ trials }) => trials.misses > 0);
  return {
    ofMisses: hasMisses ? mean('misses', ({ trials }) => trials.bursts.ofMisses) : ofTail,
    ofTail,
    reach: mean('samples', ({ trials }) => trials.bursts.reach),
    level: mean('samples', ({ probe }) => probe.level),
  };
}
