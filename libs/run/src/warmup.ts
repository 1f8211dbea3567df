// When a warm-up that ends by itself is over.
import { type Beat, meanAnswerUs, type Pulse } from './pulse.js';
import { longerOf, WARMUP } from './settings.js';

/** Latencies this close, beyond their noise, are the same. A sweep has many steps to pay for. */
export const TOLERANCE = { run: 0.05, sweep: 0.15 };
const NOISE_DEVIATIONS = 1.5;
/** A change in the first token's time that is this small a part of an answer does not matter. */
const NEGLIGIBLE = 0.01;

type Span = [from: Beat, to: Beat];

function summarize([from, to]: Span, kind: 'first' | 'answer'): { mean: number; noise: number } {
  const count = to.ok - from.ok;
  const mean = (to[`${kind}Us`] - from[`${kind}Us`]) / count;
  const variance = (to[`${kind}Squares`] - from[`${kind}Squares`]) / count - mean ** 2;
  return { mean, noise: Math.sqrt(Math.max(0, variance) / count) };
}

function agree(
  earlier: Span,
  later: Span,
  kind: 'first' | 'answer',
  answerUs: number,
  tolerance: number,
): boolean {
  const [a, b] = [summarize(earlier, kind), summarize(later, kind)];
  // One cold request makes its own span noisy, so the steadier span speaks for both.
  const noise = NOISE_DEVIATIONS * Math.SQRT2 * Math.min(a.noise, b.noise);
  const slack = tolerance * Math.min(a.mean, b.mean) + noise + NEGLIGIBLE * answerUs;
  return Math.abs(a.mean - b.mean) <= slack;
}

/** How long answers have taken in the later half of the step so far. Null until one has ended. */
export function recentAnswerUs(pulse: Pulse): number | null {
  const { now, startUs } = pulse;
  const half = pulse.at((startUs + now.atUs) / 2);
  return meanAnswerUs(half, now) ?? meanAnswerUs(pulse.at(startUs), now);
}

/** `expectedUs` bounds the wait where answers only get longer, as they do in an overload. */
export function isWarm(pulse: Pulse, expectedUs: number | null, tolerance: number): boolean {
  const { now, startUs } = pulse;
  const answerUs = recentAnswerUs(pulse);
  if (answerUs === null) return false;
  const elapsedUs = now.atUs - startUs;
  const usualUs = Math.min(answerUs, 2 * (expectedUs ?? meanAnswerUs(pulse.at(startUs), now)!));
  if (elapsedUs >= longerOf(WARMUP.most, usualUs)) return true;
  if (elapsedUs < longerOf(WARMUP.least, answerUs)) return false;

  // The latest quarter against the one before, or against all before if that one saw no answer.
  const middle = pulse.at(startUs + 0.75 * elapsedUs);
  const half = pulse.at(startUs + 0.5 * elapsedUs);
  const earlier: Span = [half.ok < middle.ok ? half : pulse.at(startUs), middle];
  const later: Span = [middle, now];
  // Requests that hardly overlap have no queue or batch to fill, and too few to compare.
  if (now.ok === middle.ok || middle.ok === 0) return now.ok >= 2 && now.inFlight <= 2;
  const kinds = ['answer', 'first'] as const;
  return kinds.every((kind) => agree(earlier, later, kind, answerUs, tolerance));
}
