// The main thread's side of stock.ts: builds requests as a thread asks for them.
import { createHash } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { requestBuilder } from '@plimsoll/protocols';
import { createRequestMaker, type Tokenizer } from '@plimsoll/workload';
import type { PreparedRequest } from './exchange.js';
import type { ThreadSetup } from './messages.js';
import { type Part, seqOf } from './parts.js';

/** Then the main thread turns to its other work, and to the other threads. */
const SLICE_MS = 2;

const encoder = new TextEncoder();

export function createRequestFactory(
  { runId, spec, target }: Pick<ThreadSetup, 'runId' | 'spec' | 'target'>,
  orderId: number,
  tokenizer: Tokenizer | undefined,
): (seq: number) => PreparedRequest {
  const make = createRequestMaker({ spec, target, orderId, tokenizer });
  const build = requestBuilder(target, spec.target);
  const prefix = `${createHash('sha256').update(runId).digest('hex').slice(0, 8)}-${orderId}`;
  return (seq) => {
    const { prompt, inputTokens, outputTokens } = make(seq);
    return {
      id: `${prefix}-${seq}`,
      body: encoder.encode(build(prompt, outputTokens)),
      inputTokens,
      outputTokens: target.capField === null ? null : outputTokens,
    };
  };
}

/** Returns the function that takes a thread's orders. It delivers until `signal` aborts. */
export function createSupply(
  part: Part,
  makeRequest: (seq: number) => PreparedRequest,
  deliver: (requests: PreparedRequest[]) => void,
  signal: AbortSignal,
): (count: number) => Promise<void> {
  let made = 0;
  let wanted = 0;
  let isMaking = false;
  return async (count) => {
    wanted += count;
    if (isMaking) return;
    isMaking = true;
    for (; made < wanted && !signal.aborted; await nextTurn()) {
      const requests: PreparedRequest[] = [];
      const untilMs = performance.now() + SLICE_MS;
      do requests.push(makeRequest(seqOf(part, made++)));
      while (made < wanted && performance.now() < untilMs);
      deliver(requests);
    }
    isMaking = false;
  };
}
