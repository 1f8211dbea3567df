import { US_PER_MS, US_PER_S } from '@plimsoll/spec';

/** Names are in lower case. */
export type ResponseHeaders = Readonly<Record<string, string | string[] | undefined>>;

const MAX_RETRY_AFTER_US = 365 * 86_400 * US_PER_S;

export function headerOf(headers: ResponseHeaders, name: string): string {
  const value = headers[name];
  return (Array.isArray(value) ? value[0] : value)?.trim() ?? '';
}

function askedWaitUs(headers: ResponseHeaders): number {
  const isNumber = /^\d+(\.\d+)?$/;
  const ms = headerOf(headers, 'retry-after-ms');
  if (isNumber.test(ms)) return Number(ms) * US_PER_MS;
  const after = headerOf(headers, 'retry-after');
  if (isNumber.test(after)) return Number(after) * US_PER_S;
  if (!/^[a-z]{3}/i.test(after)) return NaN;
  // A date is on the server's clock.
  const nowMs = Date.parse(headerOf(headers, 'date')) || Date.now();
  return Math.max(0, Date.parse(after) - nowMs) * US_PER_MS;
}

export function retryAfterUsIn(headers: ResponseHeaders): number | null {
  const waitUs = askedWaitUs(headers);
  return waitUs <= MAX_RETRY_AFTER_US ? Math.round(waitUs) : null;
}
