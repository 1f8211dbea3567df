import { isSection, isStreamed, type Target, type TargetProfile } from '@plimsoll/spec';
import { fieldsOf, type Json } from './json.js';
import { PROTOCOLS } from './protocols.js';

/** Objects merge, so that `options.temperature` leaves `options.num_predict` in place. */
function merge(ours: Json, theirs: Json): Json {
  const merged = Object.entries(theirs).map(([key, value]): [string, unknown] => {
    const own = ours[key];
    return [key, isSection(own) && isSection(value) ? { ...own, ...value } : value];
  });
  return { ...ours, ...Object.fromEntries(merged) };
}

function valueAt(body: Json, field: string): unknown {
  return field.split('.').reduce<unknown>((value, key) => fieldsOf(value)[key], body);
}

function withValueAt(field: string, value: number): Json {
  const [outer = '', inner] = field.split('.');
  return { [outer]: inner ? { [inner]: value } : value };
}

/** The cap that `extra_body` sets, if any. It takes the place of ours, as two may be refused. */
export function capInExtraBody(
  api: TargetProfile['api'],
  { extra_body }: Target,
): { field: string; value: unknown } | undefined {
  return PROTOCOLS[api].capFields
    .map((field) => ({ field, value: valueAt(extra_body, field) }))
    .find(({ value }) => value !== undefined && value !== null);
}

/** Makes request bodies for a target. Where `extra_body` has the same field, it wins. */
export function requestBuilder(
  profile: TargetProfile,
  target: Target,
): (prompt: string, outputTokens: number) => string {
  const protocol = PROTOCOLS[profile.api];
  const stream = isStreamed(target);
  const capField = capInExtraBody(profile.api, target) ? null : profile.capField;
  const settings = {
    ...(profile.api !== 'embeddings' && { stream }),
    ...(stream && profile.streamUsage && { stream_options: { include_usage: true } }),
    ...(profile.forcedLength && { ignore_eos: true }),
  };
  return (prompt, outputTokens) => {
    const body = {
      model: profile.model,
      ...settings,
      ...(capField && withValueAt(capField, outputTokens)),
      ...protocol.input(prompt),
    };
    return JSON.stringify(merge(body, target.extra_body));
  };
}
