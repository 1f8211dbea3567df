// With no SLO: the loads that draw the curve, until its knee is plain.
import { kneeOf, streamsOf } from './knee.js';
import { levelIn, type Range } from './range.js';
import { highest, isOverloaded, lowest, type Probe } from './probes.js';

/** How many times past the knee the curve is drawn. Flat throughput may yet end in a queue. */
const DRAWN_PAST = { slots: 4, throughput: 8, backlog: 1 };
const FLAT_FROM_THE_START = 16;
/** The knee of a rate is found to within this ratio. */
const RATE_RESOLUTION = 1.1;

function nextRate(probes: Probe[], range: Range): number | null {
  const overloadedAt = lowest(probes.filter(isOverloaded));
  if (overloadedAt === null) return 2 * highest(probes)!;
  const held = highest(probes.filter(({ level }) => level < overloadedAt));
  if (held === null) return overloadedAt > range.min ? overloadedAt / 2 : null;
  return overloadedAt / held > RATE_RESOLUTION ? Math.sqrt(held * overloadedAt) : null;
}

function nextConcurrency(probes: Probe[], range: Range): number | null {
  const top = highest(probes)!;
  const knee = kneeOf(probes);
  const isRefusing = probes.some(isOverloaded);
  if (!knee) return isRefusing ? null : 2 * top;

  const { level } = knee.probe;
  const isFlat = knee.sign === 'throughput' && level === lowest(probes);
  const drawnTo = level * (isFlat ? FLAT_FROM_THE_START : DRAWN_PAST[knee.sign]);
  if (top < Math.min(drawnTo, range.max) && !isRefusing) return 2 * top;

  // Doubling can step over the number of slots, which the count of streams then gives away.
  const before = probes.find((probe) => probe.level === level / 2);
  if (knee.sign !== 'slots' || !before) return null;
  const slots = (before.level * streamsOf(knee.probe)) / streamsOf(before);
  return slots < 0.85 * level ? Math.round(slots) : null;
}

export function nextOnCurve(all: Probe[], range: Range): number | null {
  const probes = all.filter(({ log }) => log.ending !== 'cut_short');
  if (probes.length === 0) return highest(all);
  const wanted = (range.over === 'rate' ? nextRate : nextConcurrency)(probes, range);
  if (wanted === null) return null;
  const level = levelIn(range, wanted);
  return probes.some((probe) => probe.level === level) ? null : level;
}
