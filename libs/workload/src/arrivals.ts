import {
  type LoadOrder,
  type SeededSpec,
  seededRandom,
  type Share,
  US_PER_S,
} from '@plimsoll/spec';
import { randomExponential } from 'd3-random';

/** When each request of an open-loop order is due, over all its shares. It never ends. */
export function* arrivalsUs(order: LoadOrder, spec: SeededSpec): Generator<number> {
  if (!('rate' in order.load)) throw new Error('a closed loop has no schedule of arrivals');
  const { rate } = order.load;
  if (spec.load.arrival === 'constant') {
    for (let seq = 0; ; seq++) yield Math.round((seq * US_PER_S) / rate);
  }
  const drawGapS = randomExponential.source(seededRandom(spec.seed, 'arrivals', order.id))(rate);
  // Only the sum is rounded, so rounding cannot change the rate.
  for (let atS = drawGapS(); ; atS += drawGapS()) yield Math.round(atS * US_PER_S);
}

/** One sender's part of a sequence, dealt like cards, so that the shares add up to the whole. */
export function* shareOf<T>(items: Iterable<T>, share: Share): Generator<{ seq: number; item: T }> {
  let seq = 0;
  for (const item of items) {
    if (seq % share.count === share.index) yield { seq, item };
    seq++;
  }
}
