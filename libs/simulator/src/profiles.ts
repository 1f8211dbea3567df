import type { Profile } from './profile.js';

export interface NamedProfile {
  summary: string;
  /** The lengths at which the summary holds. */
  workload: { promptTokens: number; outputTokens: number };
  /** What differs from the defaults. */
  settings: Partial<Profile>;
}

export type ProfileName =
  | 'default'
  | 'demo'
  | 'few-slots'
  | 'many-slots'
  | 'ttft-bound'
  | 'tpot-bound'
  | 'interference'
  | 'kv-starved'
  | 'speculative'
  | 'flaky'
  | 'cold-start'
  | 'fast'
  | 'slow';

const CHAT = { promptTokens: 1000, outputTokens: 200 };

export const PROFILES: Record<ProfileName, NamedProfile> = {
  default: {
    summary: 'A small model on one GPU',
    workload: CHAT,
    settings: {},
  },
  demo: {
    summary: 'Short answers at a high rate, so a minute can prove a p99',
    workload: { promptTokens: 64, outputTokens: 16 },
    settings: {
      max_sequences: 32,
      step_ms: 8,
      sequence_ms: 0.05,
      prefill_token_ms: 0.01,
      jitter: 0.1,
      answer_tokens: 16,
    },
  },
  'few-slots': {
    summary: 'Four sequences at a time; the rest queue',
    workload: CHAT,
    settings: { max_sequences: 4, prefill_token_ms: 0.03 },
  },
  'many-slots': {
    summary: 'Hundreds of sequences at a time',
    workload: CHAT,
    settings: {
      max_sequences: 384,
      max_batch_tokens: 4096,
      kv_tokens: 1_000_000,
      sequence_ms: 0.01,
      prefill_token_ms: 0.003,
    },
  },
  'ttft-bound': {
    summary: 'Slow prefill, quick decode',
    workload: { promptTokens: 4000, outputTokens: 100 },
    settings: { max_batch_tokens: 128, kv_tokens: 400_000, step_ms: 6, sequence_ms: 0.02 },
  },
  'tpot-bound': {
    summary: 'Quick prefill; decode slows steeply as the batch grows',
    workload: CHAT,
    settings: {
      max_sequences: 256,
      max_batch_tokens: 4096,
      kv_tokens: 500_000,
      sequence_ms: 1,
      prefill_token_ms: 0.005,
    },
  },
  interference: {
    summary: 'Unchunked prefill: each new prompt stalls every stream',
    workload: { promptTokens: 3000, outputTokens: 200 },
    settings: { chunked_prefill: false, max_batch_tokens: 8192, kv_tokens: 400_000 },
  },
  'kv-starved': {
    summary: 'The KV cache fills long before the slots, and sequences are preempted',
    workload: { promptTokens: 500, outputTokens: 500 },
    settings: { kv_tokens: 10_000, prefill_token_ms: 0.03 },
  },
  speculative: {
    summary: 'Speculative decoding: one to five tokens in each event',
    workload: CHAT,
    settings: { draft_tokens: 4, step_ms: 22, sequence_ms: 0.3 },
  },
  flaky: {
    summary: 'Errors, broken streams, pauses and 429s',
    workload: CHAT,
    settings: {
      error_ratio: 0.01,
      stream_error_ratio: 0.01,
      rate_limit_ratio: 0.02,
      max_requests: 96,
      pause_ms: 1500,
      jitter: 0.2,
    },
  },
  'cold-start': {
    summary: 'Loads for 5 s at the first request, then takes 20 s to reach full speed',
    workload: CHAT,
    settings: { cold_start_ms: 5000, cold_slowdown: 3 },
  },
  fast: {
    summary: 'Answers in under half a second, well over 100 a second',
    workload: { promptTokens: 100, outputTokens: 32 },
    settings: { step_ms: 6, sequence_ms: 0.04, prefill_token_ms: 0.01, answer_tokens: 32 },
  },
  slow: {
    summary: 'Answers of about 40 s, about two a second',
    workload: { promptTokens: 1000, outputTokens: 800 },
    settings: {
      max_sequences: 96,
      kv_tokens: 250_000,
      step_ms: 35,
      sequence_ms: 0.12,
      prefill_token_ms: 0.05,
      answer_tokens: 800,
    },
  },
};
