import type { ResponseFields } from '@plimsoll/protocols';
import { nearest, type Problem, quote, type TargetProfile, withoutFullStop } from '@plimsoll/spec';
import type { Session } from './exchange.js';
import { type Model, namedModel, namesOf } from './models.js';

const TOO_LONG =
  /context.{0,20}(length|size|window)|exceed_context|(prompt|input).{0,40}too (long|large)|`inputs`.{0,80}tokens|max_(model|seq|input)_len/i;
const NO_SUCH_MODEL =
  /(model|deployment).{0,200}(not.found|not exist)|(unknown|invalid|no such|not a valid) model|model.{0,20}required|^model: /i;
const BAD_KEY =
  /(invalid|incorrect|missing).{0,12}(api.?key|token\b)|api.?key.{0,12}(not valid|invalid)/i;

export function isTooLong({ error }: ResponseFields): boolean {
  return TOO_LONG.test(error ?? '');
}

/** The status and the server's own words, fit to stand in brackets. */
export function saidIn({ outcome, httpStatus, error }: ResponseFields): string {
  const words = withoutFullStop(error ?? '');
  const status = `HTTP ${httpStatus}`;
  return outcome !== 'http_error' || words === status ? words : `${status}: ${words}`;
}

export function explainTooLong(response: ResponseFields): Problem {
  return {
    code: 'context_overflow',
    message: `A request of this size does not fit the model's context (${saidIn(response)}).`,
    remedy: 'Lower --prompt-tokens or --output-tokens, or give the server a longer context.',
  };
}

function explainKey(said: string, { spec: { target } }: Session): Problem {
  const hasCredential = target.api_key_env ?? Object.keys(target.headers).length > 0;
  const source = target.api_key_env ? `the key in ${target.api_key_env}` : 'the headers given';
  return {
    code: 'bad_key',
    message: hasCredential
      ? `The endpoint refused ${source} (${said}).`
      : `The endpoint wants an API key (${said}).`,
    remedy: 'Put a key that may use this model in a variable, and name that with --api-key-env.',
  };
}

function explainModel(said: string, model: string, models: Model[], session: Session): Problem {
  const { spec, access } = session;
  if (!namedModel(spec.target, access) && models.length === 0) {
    const message = `The endpoint lists no model, and needs one named (${said}).`;
    return { code: 'wrong_model', message, remedy: 'Name it with --model.' };
  }
  const ids = models.map(({ id }) => id);
  const likeliest = models.filter(({ id }) => id === nearest(model, ids.slice(0, 1000)));
  const choices = namesOf([...new Set([...likeliest, ...models])], access);
  return {
    code: 'wrong_model',
    message: `The endpoint has no model ${quote(model)} (${said}).`,
    remedy: choices ? `Set --model to one of: ${choices}.` : 'Check the name given to --model.',
  };
}

/** The set-up mistake that a failed response shows, if its status or words show one. */
export function explainResponse(
  response: ResponseFields,
  profile: TargetProfile,
  models: Model[],
  session: Session,
): Problem | undefined {
  const { outcome } = response;
  const status = response.httpStatus ?? 0;
  const said = saidIn(response);
  const route = new URL(session.access.url).origin + profile.route;
  const checkRoute = 'Check the URL, and that --api names an API that this server offers.';

  if (outcome === 'malformed') {
    const message = `${route} did not answer as the ${profile.api} API does (${said}).`;
    return { code: 'wrong_api', message, remedy: checkRoute };
  }
  if (status === 429 || (status >= 500 && status !== 501)) return undefined;
  if (status >= 300 && status < 400) {
    const message = `${route} is a redirect, and those are not followed (${said}).`;
    return { code: 'wrong_url', message, remedy: 'Give the URL that it leads to.' };
  }
  if (status === 401 || status === 403 || BAD_KEY.test(said)) return explainKey(said, session);
  if (status === 402) {
    const message = `The endpoint wants payment (${said}).`;
    return { code: 'refused', message, remedy: "Add credit to the key's account." };
  }
  if (NO_SUCH_MODEL.test(response.error ?? '')) {
    return explainModel(said, profile.model, models, session);
  }
  if ([404, 405, 501].includes(status)) {
    const message = `${route} does not serve the ${profile.api} API (${said}).`;
    return { code: status === 501 ? 'wrong_api' : 'wrong_url', message, remedy: checkRoute };
  }
  if (/plain HTTP request|HTTP request to an HTTPS/i.test(said)) {
    const message = `${route} speaks TLS (${said}).`;
    return { code: 'wrong_url', message, remedy: 'Start the URL with https://.' };
  }
  if (/chat.template/i.test(said)) {
    const message = `The model has no chat template (${said}).`;
    return { code: 'wrong_api', message, remedy: 'Use --api completions.' };
  }
  return undefined;
}

export function explainRefusal(response: ResponseFields): Problem {
  return {
    code: 'refused',
    message: `The endpoint refused the request (${saidIn(response)}).`,
    remedy: 'Check --api, --model, --extra-body and the lengths against what the server takes.',
  };
}
