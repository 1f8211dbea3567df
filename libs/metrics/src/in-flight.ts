import type { Window } from './run-log.js';

export interface InFlight {
  mean: number;
  max: number;
}

export interface InFlightCounter {
  add(fromUs: number, toUs: number): void;
  /** No request that began before this time is still to come, so those can be forgotten. */
  settle(settledUs: number): void;
  finish(): InFlight;
}

/** Sorting at every batch would be quadratic while one stuck request holds everything back. */
const MIN_PENDING = 4096;

/** Counts the requests that were open at once inside a window, from spans given in any order. */
export function countInFlight(window: Window): InFlightCounter {
  let startsUs: number[] = [];
  let endsUs: number[] = [];
  let sweepAtPending = MIN_PENDING;
  let busyUs = 0;
  let open = 0;
  let max = 0;

  function sweep(untilUs: number): void {
    const starts = Float64Array.from(startsUs).sort();
    const ends = Float64Array.from(endsUs).sort();
    let started = 0;
    let ended = 0;
    for (; started < starts.length && starts[started]! < untilUs; started++) {
      for (; ends[ended]! <= starts[started]!; ended++) open--;
      max = Math.max(max, ++open);
    }
    startsUs = Array.from(starts.subarray(started));
    endsUs = Array.from(ends.subarray(ended));
    sweepAtPending = Math.max(MIN_PENDING, 2 * endsUs.length);
  }

  return {
    add(fromUs, toUs) {
      const startUs = Math.max(fromUs, window.fromUs);
      const endUs = Math.min(toUs, window.toUs);
      if (endUs <= startUs) return;
      busyUs += endUs - startUs;
      startsUs.push(startUs);
      endsUs.push(endUs);
    },
    settle(settledUs) {
      if (startsUs.length >= sweepAtPending) sweep(settledUs);
    },
    finish() {
      sweep(Infinity);
      return { mean: busyUs > 0 ? busyUs / (window.toUs - window.fromUs) : 0, max };
    },
  };
}
