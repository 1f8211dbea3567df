// Signs, in one answered request, that its timings would not compare fairly with others'.
import type { RequestRecord } from '@plimsoll/metrics';

/** Events closer than this left the server, or a proxy, together. No GPU decodes so fast. */
const SAME_BURST_US = 200;
/** Speculative decoding gives a few tokens at once; a buffer gives many. */
const BUFFERED_TOKENS_PER_BURST = 8;

export function isBuffered({ streamed, outputTokens, events: { atUs } }: RequestRecord): boolean {
  if (!streamed) return false;
  const maxBursts = outputTokens / BUFFERED_TOKENS_PER_BURST;
  let bursts = 1;
  for (let i = 1; i < atUs.length && bursts <= maxBursts; i++) {
    if (atUs[i]! - atUs[i - 1]! > SAME_BURST_US) bursts++;
  }
  return bursts <= maxBursts;
}

/** Prompts are sized to within a few percent, and a short one to within a few tokens. */
export function isPromptCut({ askedInputTokens, inputTokens }: RequestRecord): boolean {
  if (askedInputTokens === null || !inputTokens) return false;
  return askedInputTokens - inputTokens > Math.max(16, 0.15 * askedInputTokens);
}

/** A chat template is always cached, so a few tokens of a long prompt are no hit. */
export function isCacheHit({ cachedTokens, inputTokens }: RequestRecord): boolean {
  if (!cachedTokens || !inputTokens) return false;
  const share = cachedTokens / inputTokens;
  return share > 0.5 || (share > 0.1 && cachedTokens >= 64);
}
