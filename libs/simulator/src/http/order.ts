// Reads an OpenAI-style request body.
import { hash } from 'node:crypto';
import { z } from 'zod';
import { BLOCK_TOKENS } from '../prefix-cache.js';
import { contextLimit, type Profile } from '../profile.js';
import type { Ask } from '../request.js';
import { ApiError } from './api-error.js';

export type Api = 'chat' | 'completions';

/** What to generate, and how to send it. */
export interface Order {
  api: Api;
  ask: Ask;
  finishReason: 'stop' | 'length';
  stream: boolean;
  includeUsage: boolean;
  continuousUsage: boolean;
}

/** The legacy API's cap when none is given. */
const DEFAULT_COMPLETION_TOKENS = 16;

const cap = z.int().min(1).nullish();
const flag = z.boolean().nullish();
const shared = {
  max_tokens: cap,
  min_tokens: z.int().min(0).nullish(),
  ignore_eos: flag,
  n: z.literal(1, 'The simulator gives one choice').nullish(),
  stream: flag,
  stream_options: z.object({ include_usage: flag, continuous_usage_stats: flag }).nullish(),
};

const parts = z.array(z.object({ text: z.string().optional() }));
const content = z.union([
  z.string(),
  parts.transform((list) => list.map((part) => part.text ?? '').join(' ')),
]);
const message = z.object({ role: z.string(), content: content.nullish() });
const prompt = z.union(
  [
    z.string(),
    z.tuple([z.string()]).transform(([text]) => text),
    z.array(z.int()).transform((ids) => ids.join(' ')),
  ],
  'Give one text or one list of token ids',
);

const BODIES = {
  chat: z
    .object({ ...shared, messages: z.array(message).min(1), max_completion_tokens: cap })
    .transform((body) => ({
      ...body,
      prompt: body.messages.map((each) => each.content ?? '').join(' '),
      max_tokens: body.max_completion_tokens ?? body.max_tokens,
    })),
  completions: z
    .object({ ...shared, prompt })
    .transform((body) => ({ ...body, max_tokens: body.max_tokens ?? DEFAULT_COMPLETION_TOKENS })),
};

/** Each id covers the ids before it, so two prompts share only the blocks of a common opening. */
function blockIds(words: string[]): string[] {
  const ids: string[] = [];
  for (let end = BLOCK_TOKENS; end <= words.length; end += BLOCK_TOKENS) {
    const block = words.slice(end - BLOCK_TOKENS, end).join(' ');
    ids.push(hash('sha1', `${ids.at(-1) ?? ''} ${block}`, 'base64'));
  }
  return ids;
}

export function readOrder(api: Api, json: unknown, profile: Profile): Order {
  const { data: body, error } = BODIES[api].safeParse(json);
  if (error) {
    const { path, message } = error.issues[0]!;
    throw new ApiError(400, `${path.join('.') || 'body'}: ${message}.`);
  }
  if (body.stream_options && !body.stream) {
    throw new ApiError(400, 'stream_options needs "stream": true.');
  }

  const words = body.prompt.match(/\S+/g) ?? [];
  const limit = contextLimit(profile);
  const maxTokens = body.max_tokens ?? Math.max(1, limit - words.length);
  if (words.length + maxTokens > limit) {
    throw new ApiError(
      400,
      `This model's maximum context length is ${limit} tokens, but the request needs ` +
        `${words.length} for its prompt and ${maxTokens} for its answer. Shorten one of them.`,
    );
  }

  const naturalTokens = body.ignore_eos
    ? Infinity
    : Math.max(profile.answer_tokens, body.min_tokens ?? 0);
  const includeUsage = body.stream_options?.include_usage ?? false;
  return {
    api,
    ask: {
      promptTokens: words.length,
      outputTokens: Math.min(maxTokens, naturalTokens),
      promptBlocks: blockIds(words),
    },
    finishReason: naturalTokens < maxTokens ? 'stop' : 'length',
    stream: body.stream ?? false,
    includeUsage,
    continuousUsage: includeUsage && (body.stream_options?.continuous_usage_stats ?? false),
  };
}
