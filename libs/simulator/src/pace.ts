// How long an iteration takes.
import { seededRandom } from '@plimsoll/spec';
import { randomExponential } from 'd3-random';
import type { Profile } from './profile.js';

const HOUR_US = 3_600_000_000;

/** The end of an iteration that starts at `startUs`. Calls must come in order of time. */
export type Pace = (startUs: number, decodingSequences: number, prefillTokens: number) => number;

export function createPace(profile: Profile, seed: number): Pace {
  const jitterRandom = seededRandom(seed, 'simulator', 'jitter');
  const exponential = randomExponential.source(seededRandom(seed, 'simulator', 'pauses'))(1);
  const untilPauseUs = (): number => Math.round(exponential() * profile.pause_every_ms * 1000);
  const pauseUs = Math.round(profile.pause_ms * 1000);
  let nextPauseUs = pauseUs > 0 ? untilPauseUs() : Infinity;
  let loadedUs: number | null = null;

  function slowdown(ageUs: number): number {
    let factor = 1 + (profile.drift_per_hour * ageUs) / HOUR_US;
    const coldUs = profile.cold_slowdown_ms * 1000;
    if (ageUs < coldUs) factor *= 1 + (profile.cold_slowdown - 1) * (1 - ageUs / coldUs);
    if (profile.jitter > 0) factor *= 1 + profile.jitter * (2 * jitterRandom() - 1);
    return factor;
  }

  return (startUs, decodingSequences, prefillTokens) => {
    loadedUs ??= startUs + Math.round(profile.cold_start_ms * 1000);
    const beginUs = Math.max(startUs, loadedUs);
    const workMs =
      profile.step_ms +
      profile.sequence_ms * decodingSequences +
      profile.prefill_token_ms * prefillTokens;
    let endUs = beginUs + Math.max(1, Math.round(workMs * 1000 * slowdown(beginUs - loadedUs)));

    // Pauses come whether or not the server is busy. Only the part after `beginUs` delays this work.
    while (nextPauseUs < endUs) {
      const resumeUs = nextPauseUs + pauseUs;
      endUs += Math.max(0, resumeUs - Math.max(nextPauseUs, beginUs));
      nextPauseUs = resumeUs + untilPauseUs();
    }
    return endUs;
  };
}
