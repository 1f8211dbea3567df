import { type Api, parseSpec } from '@plimsoll/spec';
import { expect, test } from 'vitest';
import { PROTOCOLS, requestBuilder } from './index.js';

function bodyFor(api: Api, fields = {}, learned = {}) {
  const { target } = parseSpec({ target: { url: 'http://localhost', api, ...fields } });
  const { capFields, asksForUsage } = PROTOCOLS[api];
  const profile = {
    api,
    model: 'm',
    capField: capFields[0],
    streamUsage: asksForUsage,
    ...learned,
  };
  return JSON.parse(requestBuilder(profile, target)('say "hi"\n', 9));
}

const prompt = 'say "hi"\n';
const messages = [{ role: 'user', content: prompt }];
const withUsage = { stream: true, stream_options: { include_usage: true } };

test.each([
  ['chat', { ...withUsage, max_tokens: 9, messages }],
  ['completions', { ...withUsage, max_tokens: 9, prompt }],
  ['responses', { stream: true, max_output_tokens: 9, input: prompt }],
  ['messages', { stream: true, max_tokens: 9, messages }],
  ['ollama', { stream: true, options: { num_predict: 9 }, messages }],
  ['embeddings', { input: prompt }],
] as const)('%s', (api, body) => {
  expect(bodyFor(api)).toEqual({ model: 'm', ...body });
});

test('with no stream there are no stream options, which vLLM would refuse', () => {
  const body = bodyFor('chat', { stream: false }, { forcedLength: true });
  expect(body).toEqual({ model: 'm', stream: false, ignore_eos: true, max_tokens: 9, messages });
});

test('extra_body is merged into objects and wins', () => {
  const extra_body = { options: { temperature: 0 }, ignore_eos: false };
  expect(bodyFor('ollama', { extra_body }, { forcedLength: true })).toMatchObject({
    options: { num_predict: 9, temperature: 0 },
    ignore_eos: false,
  });
});

test('a cap in extra_body replaces ours, whatever its name', () => {
  const body = bodyFor('chat', { extra_body: { max_completion_tokens: 5 } });
  expect(body).toEqual({ model: 'm', ...withUsage, max_completion_tokens: 5, messages });
});
