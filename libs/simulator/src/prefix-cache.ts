import { LRUCache } from 'lru-cache';
import type { Ask } from './request.js';

/** The prefix cache holds whole blocks of this many tokens. */
export const BLOCK_TOKENS = 16;

export interface PrefixCache {
  cachedTokens(ask: Ask): number;
  store(ask: Ask): void;
}

export function createPrefixCache(capacityTokens: number): PrefixCache {
  const maxSize = Math.floor(capacityTokens / BLOCK_TOKENS);
  if (maxSize === 0) return { cachedTokens: () => 0, store: () => {} };
  const blocks = new LRUCache<number | string, true>({ maxSize, sizeCalculation: () => 1 });

  return {
    cachedTokens({ promptBlocks, promptTokens }) {
      if (!promptBlocks) return 0;
      const firstMiss = promptBlocks.findIndex((id) => !blocks.has(id));
      const hits = firstMiss === -1 ? promptBlocks.length : firstMiss;
      // The prompt's last token is always computed, since the first output token comes from it.
      const mostHits = Math.floor(Math.max(0, promptTokens - 1) / BLOCK_TOKENS);
      return Math.min(hits, mostHits) * BLOCK_TOKENS;
    },

    store({ promptBlocks }) {
      if (!promptBlocks) return;
      // Last block first, so a prompt is evicted from its end and what stays is still a prefix.
      for (const id of promptBlocks.toReversed()) blocks.set(id, true);
    },
  };
}
