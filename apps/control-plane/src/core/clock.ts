import { US_PER_MS } from '@plimsoll/spec';

/** Microseconds since 1970. Unlike the date, it is never set back or forward. */
export function clockUs(): number {
  return Math.round((performance.timeOrigin + performance.now()) * US_PER_MS);
}

export function fromNow(ms: number): Date {
  return new Date(Date.now() + ms);
}
