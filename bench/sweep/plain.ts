// Measuring with no statistics: count the misses at a load. Run for long enough, that is the truth;
// run for a minute at a time, it is the usual search.
import { gapCount, gapsOver, missesLimit, timingOf } from '@plimsoll/metrics';
import { type Load, objectivesOf, type SeededSpec, US_PER_S } from '@plimsoll/spec';
import { type Case, setUp } from './cases.js';
import { type Server, startOrder, timeAnswerUs } from './virtual-source.js';

export interface Stretch {
  id: number;
  level: number;
  warmupUs: number;
  windowUs: number;
}

export interface Observation {
  /** The worst percentile objective's share of misses, over the share that it allows. */
  excess: number;
  answerUs: number;
  requestsPerS: number;
}

/** A queue this long will not be worked off, and would only take memory. */
const HOPELESS_QUEUE = 5000;

export function observe(server: Server, spec: SeededSpec, stretch: Stretch): Observation {
  const { id, level, warmupUs, windowUs } = stretch;
  const load: Load = spec.sweep!.over === 'rate' ? { rate: level } : { concurrency: level };
  const order = { id, step: 0, load, staggerUs: warmupUs / 3, quota: null, maxLengthUs: Infinity };
  const running = startOrder(server, spec, order, { batchUs: 2 * US_PER_S });
  const fromUs = running.startUs + warmupUs;
  const counts = objectivesOf(spec.slo)
    .filter((objective) => objective.kind === 'percentile')
    .map((objective) => ({ objective, samples: 0, misses: 0 }));
  let isHopeless = false;
  let requests = 0;
  let busyUs = 0;

  for (const { records, settledUs, inFlight } of running.batches) {
    for (const record of records) {
      if (record.dueUs < fromUs || record.dueUs >= fromUs + windowUs) continue;
      requests++;
      busyUs += record.endUs;
      const timing = timingOf(record);
      for (const count of counts) {
        const { metric, limit } = count.objective;
        count.samples += metric === 'itl' ? gapCount(record) : 1;
        count.misses +=
          metric === 'itl'
            ? gapsOver(record, limit)
            : Number(missesLimit(record, timing, { metric, limit }));
      }
    }
    isHopeless ||= inFlight > HOPELESS_QUEUE;
    if (settledUs >= fromUs + windowUs || isHopeless) running.stop();
  }

  const excesses = counts.map(
    ({ objective, samples, misses }) =>
      misses / Math.max(1, samples) / (1 - objective.percentile / 100),
  );
  return {
    excess: isHopeless ? Infinity : Math.max(...excesses),
    answerUs: busyUs / requests,
    requestsPerS: (requests * US_PER_S) / windowUs,
  };
}

/** Doubles until a load misses, then halves the gap to within 2%. Gives the highest load that met. */
export function bisect(first: number, isWhole: boolean, meets: (level: number) => boolean): number {
  let [low, high] = [0, Infinity];
  while (high - low > Math.max(isWhole ? 1 : first / 16, 0.02 * low)) {
    const middle = high === Infinity ? 2 * low || first : (low + high) / 2;
    const level = isWhole ? Math.floor(middle) : middle;
    if (meets(level)) low = level;
    else high = level;
  }
  return low;
}

/** Judges each load by its observed percentile over a minute, or five answers if that is longer. */
export function bisectOnObserved(each: Case, seed: number): number {
  const { server, spec } = setUp(each, seed);
  const answerUs = timeAnswerUs(server, spec);
  const isWhole = each.sweep.over === 'concurrency';
  const lengths = { warmupUs: 3 * answerUs, windowUs: Math.max(60 * US_PER_S, 5 * answerUs) };
  let id = 0;
  const meets = (level: number): boolean =>
    observe(server, spec, { id: id++, level, ...lengths }).excess <= 1;
  return bisect(isWhole ? 1 : US_PER_S / answerUs, isWhole, meets);
}
