import {
  apiOf,
  type Load,
  type LoadOrder,
  parseSpec,
  ROUTES,
  type TargetProfile,
  withSeed,
} from '@plimsoll/spec';
import { resolveAccess } from '../src/access.js';
import type { ThreadSetup } from '../src/messages.js';

export const MS = 1000;
export const S = 1_000_000;

type Section = Record<string, unknown>;
export type SpecInput = { target?: Section; load?: Section; workload?: Section };

export function setupFor(url: string, input: SpecInput = {}, env = {}): ThreadSetup {
  const spec = withSeed(
    parseSpec({
      seed: 7,
      load: input.load,
      target: { url, model: 'm', ...input.target },
      workload: { prompt_tokens: 12, output_tokens: 3, salt: 'salt', ...input.workload },
    }),
  );
  const api = apiOf(spec.target);
  const target: TargetProfile = {
    api,
    route: ROUTES[api],
    model: 'm',
    server: null,
    simulated: false,
    capField: 'max_tokens',
    forcedLength: false,
    streamUsage: true,
    tokensPerWord: 1,
    answerUs: null,
  };
  const access = resolveAccess(spec.target, { readSecret: (name) => env[name], env });
  const originNs = process.hrtime.bigint();
  return { runId: 'run-1', spec, target, access, originNs, transport: 'direct' };
}

export function orderOf(load: Load, fields: Partial<LoadOrder> = {}): LoadOrder {
  return { id: 0, step: 0, load, staggerUs: 0, quota: null, maxLengthUs: 100 * S, ...fields };
}

export const exactly = (requests: number, afterUs = 0) => ({ quota: { requests, afterUs } });

export const TOKEN = 'data: {"choices":[{"delta":{"content":" tide"}}]}\n\n';
export const FINISH = 'data: {"choices":[{"delta":{},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n';
