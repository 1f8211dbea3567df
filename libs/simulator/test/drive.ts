import { seededRandom } from '@plimsoll/spec';
import { createModel, resolveProfile } from '../src/index.js';

export const ignore = () => {};

/** Round costs, so timelines can be worked out on paper: 10 ms + 1 a sequence + 0.1 a prompt token. */
export function roundModel(changes = {}, seed = 1) {
  const costs = { step_ms: 10, sequence_ms: 1, prefill_token_ms: 0.1 };
  return createModel(resolveProfile('default', { ...costs, ...changes }), seed);
}

export const eventsMs = (request) => Array.from(request.eventsUs, (us: number) => us / 1000);

export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Submits each `[at ms, prompt tokens, output tokens, blocks]`, then runs until idle. */
export function play(model, arrivals) {
  const requests = arrivals.map(([atMs, promptTokens, outputTokens, promptBlocks]) =>
    model.submit({ promptTokens, outputTokens, promptBlocks }, Math.round(atMs * 1000), ignore),
  );
  model.advanceTo(Infinity);
  return requests;
}

export function poisson(count, ratePerS, promptTokens, outputTokens) {
  const random = seededRandom('arrivals');
  let atMs = 0;
  return Array.from({ length: count }, () => {
    atMs -= (1000 * Math.log(1 - random())) / ratePerS;
    return [atMs, promptTokens, outputTokens];
  });
}

/** Runs `users` who each ask again at once, until `count` requests have been sent. */
export function closedLoop(model, users, count, ask) {
  const requests = [];
  function next() {
    if (requests.length < count) requests.push(model.submit(ask, model.nowUs, next));
  }
  for (let user = 0; user < users; user++) {
    model.advanceTo(user * 20_000);
    next();
  }
  model.advanceTo(Infinity);
  return requests;
}
