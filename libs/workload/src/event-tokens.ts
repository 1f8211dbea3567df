import { KIND, type RequestRecord } from '@plimsoll/metrics';
import type { Tokenizer } from './tokenizer.js';

type Counted = Pick<
  RequestRecord,
  'events' | 'outputTokens' | 'tokenSource' | 'eventTokensInferred'
>;

/**
 * Counts each event's tokens from its text, in place, and returns the record. Whatever the server
 * counted itself stands. Counts that had to be scaled to fit the total stay marked as inferred.
 */
export function countEventTokens<T extends Counted>(
  record: T,
  texts: readonly string[],
  tokenizer: Tokenizer,
): T {
  const { tokens, kinds } = record.events;
  if (!record.eventTokensInferred || texts.length !== tokens.length) return record;
  if (tokens.length === 0 || kinds[0] === KIND.embedding) return record;

  if (record.tokenSource !== 'usage') {
    // The whole text, since a word cut between two events would be counted twice.
    record.outputTokens = Math.max(1, tokenizer.count(texts.join('')));
    record.tokenSource = 'tokenizer';
  }
  const counts = texts.map((text) => Math.max(1, tokenizer.count(text)));
  const sum = counts.reduce((total, count) => total + count, 0);
  let counted = 0;
  let dealt = 0;
  counts.forEach((count, i) => {
    counted += count;
    tokens[i] = Math.round((record.outputTokens * counted) / sum) - dealt;
    dealt += tokens[i];
  });
  record.eventTokensInferred = sum !== record.outputTokens;
  return record;
}
