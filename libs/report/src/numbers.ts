import { US_PER_MS, US_PER_S } from '@plimsoll/spec';

/** Ten digits keep every microsecond of an hour, and drop the noise of floating point. */
export function rounded(value: number): number;
export function rounded(value: number | null): number | null;
export function rounded(value: number | null): number | null {
  return value !== null && Number.isFinite(value) ? Number(value.toPrecision(10)) : null;
}

/** Null where there is nothing to divide, or nothing to divide by. */
export function quotient(amount: number | null = null, by: number | null = null): number | null {
  return amount === null || !by ? null : rounded(amount / by);
}

export function toMs(us: number): number;
export function toMs(us: number | null): number | null;
export function toMs(us: number | null): number | null {
  return quotient(us, US_PER_MS);
}

export function toSeconds(us: number): number;
export function toSeconds(us: number | null): number | null;
export function toSeconds(us: number | null): number | null {
  return quotient(us, US_PER_S);
}
