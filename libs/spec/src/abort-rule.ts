import { InputError } from './errors.js';
import { splitComparison } from './slo.js';
import { quote } from './text.js';
import { decimal, durationUs, ratioOf } from './units.js';

/** A condition that ends a run to protect the endpoint. It holds when the value exceeds `limit`. */
export type AbortRule = { text: string } & (
  | { kind: 'errors' | 'rate_limited'; limitRatio: number }
  | { kind: 'ttft'; percentile: number; limitUs: number }
  | { kind: 'queue_depth'; limit: number }
);

export function parseAbortRule(text: string): AbortRule {
  const comparison = splitComparison(text);
  if (comparison?.direction === '>=') {
    const { words, value } = comparison;
    const subject = words.join(' ');
    if (subject === 'errors') return { text, kind: 'errors', limitRatio: ratioOf(value) };
    if (/^(rate_limited|429s?)$/.test(subject)) {
      return { text, kind: 'rate_limited', limitRatio: ratioOf(value) };
    }
    if (subject === 'queue_depth') return { text, kind: 'queue_depth', limit: decimal(value) };
    const ttft = /^ttft(?: p([1-9]\d?(?:\.\d+)?))?$/.exec(subject);
    if (ttft) {
      return { text, kind: 'ttft', percentile: Number(ttft[1] ?? 50), limitUs: durationUs(value) };
    }
  }
  throw new InputError(
    `${quote(text)} is not an abort rule. Write it like "errors > 20%", "rate_limited > 5%", ` +
      '"ttft p95 > 10s" or "queue_depth > 100".',
  );
}
