// Misses come in bursts, when a queue forms, so a step holds fewer independent samples than requests.
import { nearnessExceededBy, RUNGS } from './ladder.js';
import { best, sum } from './stats.js';

/** Each is a number of samples that together are worth one independent sample. */
export interface Bursts {
  /** Measured on the misses. */
  ofMisses: number;
  /** Measured on the slowest few percent, which cluster too and are there when misses are not. */
  ofTail: number;
  /** From 0 to 1: how far the tail's bursts threaten the limit. */
  reach: number;
  /** Assumed for a kind of burst that the step was too short to see. */
  unseen: number;
}

export const NO_BURSTS: Bursts = { ofMisses: 1, ofTail: 1, reach: 0, unseen: 1 };

/** The tail is this many times the share that may miss. */
const TAIL_WIDTH = 4;
/** The tail's edge is the value exceeded by this part of the share that may miss. */
const EDGE = 1 / 5;
/** A tail is taken to fall this many times more slowly than it was seen to. */
const TAIL_CAUTION = 2;
/** After this many separate bursts, their measured size counts as much as the assumed one. */
const TRUSTED_BURSTS = 4;

/**
 * A large batch queues rarely and then for long, so open-loop bursts grow with the requests in
 * flight. A closed loop cannot build a backlog, and only has to show a few turns of its users.
 */
export function unseenBurstOf(inFlight: number, isOpenLoop: boolean): number {
  return Math.max(1, inFlight / (isOpenLoop ? 6 : 40));
}

/** The variance of the total of `hits` over its binomial variance, from circular batch means. */
function inflationAt(hits: number[], samples: number[], blockBins: number): number {
  const bins = hits.length;
  const share = sum(hits) / sum(samples);
  if (!(share > 0 && share < 1) || blockBins >= bins) return 1;
  const residuals = hits.map((count, bin) => count - share * samples[bin]!);
  let block = sum(residuals.slice(0, blockBins));
  let squares = 0;
  for (let bin = 0; bin < bins; bin++) {
    squares += block ** 2;
    block += residuals[(bin + blockBins) % bins]! - residuals[bin]!;
  }
  const variance = (squares / blockBins) * (bins / (bins - blockBins));
  return variance / (sum(samples) * share * (1 - share));
}

/** Short blocks give a steadier figure, but miss bursts that outlast them. */
function inflationOf(hits: number[], samples: number[], answerBins: number): number {
  const bins = hits.length;
  const blocks = [bins / 32, Math.max(bins / 12, Math.min(bins / 3, 3 * answerBins))];
  return Math.max(1, ...blocks.map((block) => inflationAt(hits, samples, Math.ceil(block))));
}

/** The chance that a value at the tail's edge goes on to the limit, if the tail is exponential. */
function reachOf(above: number[], allowed: number): number {
  const edgeShare = allowed * EDGE;
  const edge = nearnessExceededBy(above, edgeShare);
  if (edge >= 1) return 1;
  const scales = [0.5, Math.min(0.5, 10 * allowed)].map(
    (share) => (edge - nearnessExceededBy(above, share)) / Math.log(share / edgeShare),
  );
  return Math.exp(-(1 - edge) / (TAIL_CAUTION * Math.max(...scales)));
}

/** What `reach` would be at a load where `share` of the samples miss. */
export function reachAt(share: number, allowed: number): number {
  return Math.min(1, (share / (allowed * EDGE)) ** (1 / TAIL_CAUTION));
}

/** `ladders` holds, for each bin, the count on each rung and then the misses. */
export function measureBursts(
  ladders: Float64Array[],
  samples: number[],
  allowed: number,
  answerBins: number,
): Omit<Bursts, 'unseen'> {
  const total = sum(samples);
  const above = new Array<number>(RUNGS + 1);
  for (let rung = RUNGS, count = 0; rung >= 0; rung--) {
    for (const ladder of ladders) count += ladder[rung]!;
    above[rung] = count / total;
  }
  const inflationFrom = (rung: number): number => {
    const hits = ladders.map((ladder) => ladder.subarray(rung).reduce((a, b) => a + b, 0));
    return inflationOf(hits, samples, answerBins);
  };
  const tailShare = Math.min(0.5, TAIL_WIDTH * allowed);
  const splitting = [...above.keys()].filter((rung) => above[rung]! > 0 && above[rung]! < 1);
  const tailRung = best(splitting, (rung) => -Math.abs(Math.log(above[rung]! / tailShare)));
  return {
    ofMisses: inflationFrom(RUNGS),
    ofTail: inflationFrom(tailRung ?? RUNGS),
    reach: allowed > 0 ? reachOf(above, allowed) : 1,
  };
}

/** The size by which to divide a step's counts. Few misses say little of how misses cluster. */
export function burstSize({ ofMisses, ofTail, reach, unseen }: Bursts, misses: number): number {
  const assumed = Math.max(unseen, ofTail * reach);
  const seen = misses / ofMisses;
  return Math.max(ofMisses, (misses + assumed * TRUSTED_BURSTS) / (seen + TRUSTED_BURSTS));
}
