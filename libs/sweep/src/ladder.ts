// A coarse histogram of how near values come to their limit. Each rung is a tenth nearer than the
// last, so it is finest where a tail matters. A value's nearness is its ratio to the limit.

export const RUNGS = 48;
const SHRINK = 0.9;
const TABLE_SIZE = 4096;

const RUNG_TABLE = Uint8Array.from({ length: TABLE_SIZE + 1 }, (_, i) =>
  Math.min(RUNGS - 1, Math.floor(Math.log(1 - i / TABLE_SIZE) / Math.log(SHRINK))),
);

/** For a nearness from 0 to 1. */
export function rungOf(nearness: number): number {
  return RUNG_TABLE[Math.floor(nearness * TABLE_SIZE)] ?? RUNGS - 1;
}

function footOf(rung: number): number {
  return rung >= RUNGS ? 1 : 1 - SHRINK ** rung;
}

/**
 * The nearness that `share` of the values exceed, at most 1. `above[rung]` is the share at that
 * rung or higher, and ends with the share of misses.
 */
export function nearnessExceededBy(above: readonly number[], share: number): number {
  const rung = above.findLastIndex((each) => each > share);
  if (rung < 0) return 0;
  if (rung === RUNGS) return 1;
  const within = (above[rung]! - share) / (above[rung]! - above[rung + 1]!);
  return footOf(rung) + within * (footOf(rung + 1) - footOf(rung));
}
