// With no SLO: the loads that draw the curve, until its knee is plain.
import { breakingLoadOf } from './breaking.js';
import { type Knee, kneeOf, streamsOf } from './knee.js';
import { levelIn, type Range } from './range.js';
import { highest, lowest, type Probe } from './probes.js';

/** How many times past the knee the curve is drawn. Flat throughput may yet end in a queue. */
const DRAWN_PAST = { slots: 4, throughput: 8, breaking: 1 };
const FLAT_FROM_THE_START = 16;
/** The last load that is kept up with is found to within this ratio. */
const RESOLUTION = 1.1;

/** Doubles until the endpoint breaks, then halves the gap. */
function nextTowardBreaking(probes: Probe[], range: Range): number | null {
  const breaksAt = breakingLoadOf(probes);
  if (breaksAt === null) return 2 * highest(probes)!;
  const held = highest(probes.filter(({ level }) => level < breaksAt));
  if (held === null) return breaksAt > range.min ? breaksAt / 2 : null;
  if (breaksAt / held <= RESOLUTION) return null;
  const middle = Math.sqrt(held * breaksAt);
  return range.over === 'rate' ? middle : Math.max(held + 1, middle);
}

function nextOnPlateau(probes: Probe[], knee: Knee, range: Range): number | null {
  const top = highest(probes)!;
  const isRefusing = breakingLoadOf(probes) !== null;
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
  const knee = kneeOf(probes);
  const wanted =
    knee && knee.sign !== 'breaking'
      ? nextOnPlateau(probes, knee, range)
      : nextTowardBreaking(probes, range);
  if (wanted === null) return null;
  const level = levelIn(range, wanted);
  return probes.some((probe) => probe.level === level) ? null : level;
}
