// Which fields to send: a first guess, and the next one after a refusal.
import { capInExtraBody, countOf, PROTOCOLS } from '@plimsoll/protocols';
import { apiOf, isStreamed, type Target, type TargetProfile } from '@plimsoll/spec';
import { type Access, redact } from '../access.js';
import { isAzure } from '../access/route.js';
import type { Model } from './models.js';

function serverAt(url: URL): string | null {
  if (url.hostname === 'api.openai.com') return 'OpenAI';
  if (url.hostname === 'api.anthropic.com') return 'Anthropic';
  if (url.hostname === 'openrouter.ai') return 'OpenRouter';
  return isAzure(url) ? 'Azure OpenAI' : null;
}

/** What is safe to send to a server that has not been asked. */
export function assumedProfile(target: Target, access: Access, model: Model): TargetProfile {
  const api = apiOf(target);
  const url = new URL(access.url);
  const { capFields, asksForUsage } = PROTOCOLS[api];
  const server = serverAt(url) ?? model.server ?? (api === 'ollama' ? 'Ollama' : null);
  // OpenAI's reasoning models refuse the older name, and all its models take the newer.
  const usualCap = server === 'OpenAI' ? capFields.at(-1) : capFields[0];
  const ownCap = capInExtraBody(api, target);
  const capTokens = countOf(ownCap?.value);
  return {
    api,
    route: redact(access, url.pathname),
    model: model.id,
    server,
    // With no response to go by, the simulator is known only by its model's name.
    simulated: model.id === 'plimsoll-simulator',
    capField: ownCap?.field ?? usualCap ?? null,
    ...(capTokens !== null && { capTokens }),
    forcedLength: target.extra_body.ignore_eos === true,
    streamUsage: asksForUsage && isStreamed(target),
    tokensPerWord: 1,
    templateTokens: 0,
    answerUs: null,
  };
}

/** Adds `ignore_eos`, unless the server is known to refuse or ignore it, or the user has set it. */
export function hopefulProfile(assumed: TargetProfile, target: Target): TargetProfile {
  const cannot = ['OpenAI', 'Azure OpenAI', 'OpenRouter', 'Ollama'].includes(assumed.server ?? '');
  if (cannot || 'ignore_eos' in target.extra_body) return assumed;
  return { ...assumed, forcedLength: PROTOCOLS[assumed.api].mayForceLength };
}

export interface Change {
  /** The field that it gives up. */
  field: string;
  profile: TargetProfile;
}

/** Every field of ours that can be given up, the most often refused first. */
export function possibleChanges(profile: TargetProfile, target: Target, tried: string[]): Change[] {
  const { api, capField, forcedLength, streamUsage } = profile;
  const otherCap = PROTOCOLS[api].capFields.find((cap) => cap !== capField && !tried.includes(cap));
  const changes: Change[] = [];
  if (forcedLength) {
    changes.push({ field: 'ignore_eos', profile: { ...profile, forcedLength: false } });
  }
  if (streamUsage) {
    changes.push({ field: 'stream_options', profile: { ...profile, streamUsage: false } });
  }
  if (capField && otherCap && !capInExtraBody(api, target)) {
    changes.push({ field: capField, profile: { ...profile, capField: otherCap } });
  }
  return changes.filter(({ field }) => !(field in target.extra_body));
}
