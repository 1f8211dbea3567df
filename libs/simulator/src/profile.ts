// The settings of a simulated server. docs/simulator.md describes each one.
import { InputError, onOff, numeric, printable, suggest, whole, explain } from '@plimsoll/spec';
import { z } from 'zod';
import { PROFILES, type ProfileName } from './profiles.js';

const milliseconds = numeric(z.number().min(0).max(86_400_000));
const ratio = numeric(z.number().min(0).max(1));

const profileSchema = z.object({
  max_sequences: whole(1, 100_000).default(64),
  max_batch_tokens: whole(1, 10_000_000).default(512),
  chunked_prefill: onOff.default(true),
  max_model_len: whole(2, 2_000_000).default(32_768),
  kv_tokens: whole(2, 1_000_000_000).default(120_000),
  prefix_cache_tokens: whole(0, 100_000_000).default(100_000),

  step_ms: numeric(z.number().min(0.001).max(3_600_000)).default(15),
  sequence_ms: milliseconds.default(0.15),
  prefill_token_ms: milliseconds.default(0.08),
  jitter: numeric(z.number().min(0).max(0.9)).default(0),

  draft_tokens: whole(0, 64).default(0),
  draft_acceptance: ratio.default(0.7),

  cold_start_ms: milliseconds.default(0),
  cold_slowdown: numeric(z.number().min(1).max(1000)).default(1),
  cold_slowdown_ms: milliseconds.default(20_000),
  drift_per_hour: numeric(z.number().min(0).max(1000)).default(0),
  pause_ms: milliseconds.default(0),
  pause_every_ms: numeric(z.number().min(1).max(86_400_000)).default(30_000),

  max_requests: whole(1, 10_000_000).default(1_000_000),
  rate_limit_ratio: ratio.default(0),
  error_ratio: ratio.default(0),
  stream_error_ratio: ratio.default(0),

  answer_tokens: whole(1, 2_000_000).default(256),
});

export type Profile = z.output<typeof profileSchema>;

const SETTINGS = Object.keys(profileSchema.shape);

function isProfileName(name: string): name is ProfileName {
  return Object.hasOwn(PROFILES, name);
}

/** A named profile with some settings changed. A value may be the text that a flag would give. */
export function resolveProfile(name = 'default', changes: Record<string, unknown> = {}): Profile {
  if (!isProfileName(name)) {
    const fix = suggest(name, Object.keys(PROFILES));
    throw new InputError(`There is no profile named "${printable(name)}". ${fix}`);
  }
  const unknown = Object.keys(changes).find((key) => !SETTINGS.includes(key));
  if (unknown !== undefined) {
    const message = `unknown setting. ${suggest(unknown, SETTINGS)}`;
    throw new InputError([{ key: printable(unknown), message }]);
  }
  const settings = { ...PROFILES[name].settings, ...changes };
  const result = profileSchema.safeParse(settings, { reportInput: true });
  if (!result.success) throw new InputError(explain(result.error.issues));
  return result.data;
}

/** The most tokens of prompt and answer in one request: a lone sequence must fit in the KV cache. */
export function contextLimit(profile: Profile): number {
  return Math.min(profile.max_model_len, profile.kv_tokens);
}
