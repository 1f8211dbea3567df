// How a step's latency moved from its first quarter to its last.
import { column, ROW, stretches } from './evidence.js';
import { sum } from './stats.js';

export interface Trend {
  /** Requests took longer in each quarter: the endpoint was not keeping up with the arrivals. */
  backlogGrew: boolean;
  /** The second half's mean TPOT over the first's, at least. Null if the step is too short to tell. */
  slowdown: number | null;
}

const MIN_QUARTER_REQUESTS = 25;
const BACKLOG_GROWTH = 1.5;
/** A queue that only just keeps up still wanders, by about the square root of its arrivals. */
const SWING = 2.5;
/** TPOT wanders with the batch for a few answers' time, which is not drift. */
const MIN_DRIFT_ANSWERS = 40;

function quarterMeans(rows: Float64Array[], total: number, count: number): number[] | null {
  const counts = stretches(column(rows, count), 4);
  if (counts.some((each) => each < MIN_QUARTER_REQUESTS)) return null;
  return stretches(column(rows, total), 4).map((value, quarter) => value / counts[quarter]!);
}

/** Both late quarters must differ from both early ones, which a single bad spell cannot bring about. */
function shiftOf(quarters: number[]): number {
  const [early, late] = [quarters.slice(0, 2), quarters.slice(2)];
  const rise = Math.min(...late) / Math.max(...early);
  const fall = Math.max(...late) / Math.min(...early);
  if (rise > 1) return rise;
  return fall < 1 ? fall : 1;
}

export function trendOf(rows: Float64Array[], windowUs: number, isOpenLoop: boolean): Trend {
  const answersUs = quarterMeans(rows, ROW.busyUs, ROW.requests);
  if (!answersUs) return { backlogGrew: false, slowdown: null };
  const firstUs = answersUs[0]!;
  const keptRising = answersUs.every((us, i) => i === 0 || us - answersUs[i - 1]! > firstUs / 20);
  const pacesUs = quarterMeans(rows, ROW.paceUs, ROW.paced);
  const isLong = windowUs >= MIN_DRIFT_ANSWERS * firstUs;
  const requests = sum(column(rows, ROW.requests));
  const queued = ((answersUs[3]! - firstUs) * requests) / windowUs;
  const isLarge = answersUs[3]! > BACKLOG_GROWTH * firstUs && queued > SWING * Math.sqrt(requests);
  return {
    backlogGrew: isOpenLoop && keptRising && isLarge,
    slowdown: isLong && pacesUs ? shiftOf(pacesUs) : null,
  };
}
