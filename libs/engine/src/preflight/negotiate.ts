// Finds a request that the endpoint answers, giving up one field at a time.
import type { ResponseFields } from '@plimsoll/protocols';
import { isStreamed, meanLength, type Problem, type TargetProfile } from '@plimsoll/spec';
import type { Session } from './exchange.js';
import { explainConnection } from './explain-connection.js';
import {
  explainRefusal,
  explainResponse,
  explainTooLong,
  isTooLong,
  saidIn,
} from './explain-response.js';
import { chooseModel, listModels } from './models.js';
import { answerOf, type Probe, probe, type Size } from './probe.js';
import { assumedProfile, hopefulProfile, possibleChanges } from './settings.js';
import { firstWords, MOST_TOKENS_PER_WORD } from './sizing.js';

/** A stream's pace shows by now, and a longer answer's time is worked out from it. */
const MAX_STREAMED_TOKENS = 256;

export type Attempt =
  | { kind: 'answered'; profile: TargetProfile; probe: Probe; answer: ResponseFields }
  /** The set-up is wrong, unless the server is still starting. */
  | { kind: 'mistake'; problem: Problem }
  /** The endpoint is there, but failed this request. `profile` holds only what is safe. */
  | { kind: 'failed'; profile: TargetProfile; said: string; response: ResponseFields | null };

function isRefusal({ httpStatus }: ResponseFields): boolean {
  const status = httpStatus ?? 0;
  return status >= 400 && status < 500 && ![408, 409, 425, 429].includes(status);
}

function firstSize({ spec }: Session, contextTokens: number | null): Size {
  const asked = Math.round(meanLength(spec.workload.output_tokens));
  const outputTokens = isStreamed(spec.target) ? Math.min(asked, MAX_STREAMED_TOKENS) : asked;
  const roomTokens = contextTokens && Math.max(contextTokens - outputTokens, contextTokens / 4);
  return { words: firstWords(meanLength(spec.workload.prompt_tokens), roomTokens), outputTokens };
}

export async function negotiate(session: Session): Promise<Attempt> {
  const { spec, access } = session;
  const { target } = spec;
  const models = await listModels(session);
  const model = chooseModel(models, session);
  const assumed = assumedProfile(target, access, model);
  let profile = hopefulProfile(assumed, target);
  let size = firstSize(session, model.contextTokens);
  let hasShrunk = false;
  const givenUp: string[] = [];
  /** What to fall back on if no other field does better. */
  let fallback: Attempt | undefined;

  // Each turn gives up a field or shrinks the prompt, and each of those happens once.
  for (;;) {
    const sent = await probe(session, profile, size);
    const { response, cause } = sent;
    const answer = answerOf(sent);
    const changes = possibleChanges(profile, target, givenUp);
    const safe = { ...profile, forcedLength: assumed.forcedLength };
    let change;

    if (answer) {
      if (!sent.overran) return { kind: 'answered', profile, probe: sent, answer };
      if (fallback?.kind !== 'answered') {
        fallback = { kind: 'answered', profile, probe: sent, answer };
      }
      change = changes.find(({ field }) => field === profile.capField);
      if (!change) return fallback;
    } else if (fallback?.kind === 'answered') {
      return fallback;
    } else if (!response) {
      if (cause) return { kind: 'mistake', problem: explainConnection(cause, access) };
      return { kind: 'failed', profile: safe, said: 'no response in time', response };
    } else if (isTooLong(response)) {
      if (hasShrunk) return { kind: 'mistake', problem: explainTooLong(response) };
      size = { ...size, words: Math.ceil(size.words / MOST_TOKENS_PER_WORD) };
      hasShrunk = true;
      continue;
    } else {
      change = changes.find(({ field }) => response.error?.includes(field));
      const problem = change ? undefined : explainResponse(response, profile, models, session);
      if (problem) return { kind: 'mistake', problem };
      if (!change && !isRefusal(response)) {
        return { kind: 'failed', profile: safe, said: saidIn(response), response };
      }
      // Some gateways do not say which field they refuse.
      if (!change) fallback ??= { kind: 'mistake', problem: explainRefusal(response) };
      change ??= changes[0];
      if (!change) return fallback!;
    }
    givenUp.push(change.field);
    profile = change.profile;
  }
}
