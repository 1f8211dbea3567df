import { expect, onTestFinished, test } from 'vitest';
import { resolveProfile, startSimulator } from '../index.js';

const CHAT = '/v1/chat/completions';
const messages = [{ role: 'user', content: 'how deep\n is she' }];
const streamed = { stream: true, stream_options: { include_usage: true } };

async function start(changes = {}) {
  const profile = resolveProfile('demo', { step_ms: 0.1, ...changes });
  const { url, close } = await startSimulator({ port: 0, profile, seed: 1 });
  onTestFinished(close);
  const post = (path, body, signal?) => {
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    return fetch(url + path, { method: 'POST', body: text, signal });
  };
  async function metric(name) {
    const text = await (await fetch(`${url}/metrics`)).text();
    return Number(new RegExp(`^vllm:${name}\\{.*\\} (.*)$`, 'm').exec(text)[1]);
  }
  return { url, post, metric };
}

/** The events before `[DONE]`, which must end the stream. */
async function eventsOf(response) {
  const data = (await response.text()).split('\n\n').map((line) => line.replace('data: ', ''));
  expect(data.slice(-2)).toEqual(['[DONE]', '']);
  return data.slice(0, -2).map((text) => JSON.parse(text));
}

test('a chat stream is a role, text whose last chunk has the finish reason, then usage', async () => {
  const { post } = await start();
  const response = await post(CHAT, { messages, max_completion_tokens: 2, ...streamed });
  expect(response.headers.get('content-type')).toMatch(/^text\/event-stream/);
  const events = await eventsOf(response);
  expect(events.map((event) => event.choices)).toEqual([
    [{ index: 0, delta: { role: 'assistant', content: '' }, finish_reason: null }],
    [{ index: 0, delta: { content: ' the' }, finish_reason: null }],
    [{ index: 0, delta: { content: ' ship' }, finish_reason: 'length' }],
    [],
  ]);
  expect(events[3].usage).toMatchObject({ prompt_tokens: 4, completion_tokens: 2 });
});

test('speculative completions carry several words an event, with running usage', async () => {
  const { post } = await start({ draft_tokens: 2, draft_acceptance: 1 });
  const stream_options = { include_usage: true, continuous_usage_stats: true };
  const body = { prompt: [5, 6, 7], max_tokens: 6, stream: true, stream_options };
  const events = await eventsOf(await post('/v1/completions', body));
  expect(events.map((event) => [event.choices[0]?.text, event.usage.completion_tokens])).toEqual([
    [' the', 1],
    [' ship sits low', 4],
    [' in calm', 6],
    [undefined, 6],
  ]);
});

test.each([
  [{}, 16, 'stop'],
  [{ max_tokens: 5 }, 5, 'length'],
  [{ max_tokens: 40 }, 16, 'stop'],
  [{ max_tokens: 40, min_tokens: 30 }, 30, 'stop'],
  [{ max_tokens: 40, ignore_eos: true }, 40, 'length'],
  [{ ignore_eos: true }, 96, 'length'],
])('an unstreamed answer to %j has %i tokens', async (fields, tokens, finish) => {
  const { post } = await start({ max_model_len: 100 });
  const { choices, usage } = await (await post(CHAT, { messages, ...fields })).json();
  expect(choices[0].message.content.trim().split(' ')).toHaveLength(tokens);
  expect([usage.completion_tokens, choices[0].finish_reason]).toEqual([tokens, finish]);
});

test('a shared opening is reported as cached, in usage and in the metrics', async () => {
  const { post, metric } = await start();
  const opening = Array.from({ length: 40 }, (_, i) => `w${i}`).join(' ');
  const cached = [];
  for (const prompt of [`${opening} a`, `${opening} b`, `c ${opening}`]) {
    const { usage } = await (await post('/v1/completions', { prompt, max_tokens: 3 })).json();
    cached.push(usage.prompt_tokens_details.cached_tokens);
  }
  expect(cached).toEqual([0, 32, 0]);
  expect(await metric('prefix_cache_hits_total')).toBe(32);
  expect(await metric('prompt_tokens_total')).toBe(123);
  expect(await metric('generation_tokens_total')).toBe(9);
  expect(await metric('time_to_first_token_seconds_count')).toBe(3);
  expect(await metric('inter_token_latency_seconds_count')).toBe(6);
});

test('closing the socket aborts a request, running or waiting', async () => {
  const { post, metric } = await start({ max_sequences: 1, cold_start_ms: 3_600_000 });
  const controller = new AbortController();
  for (let i = 0; i < 3; i++) await post(CHAT, { messages, ...streamed }, controller.signal);
  const state = () =>
    Promise.all(
      ['num_requests_running', 'num_requests_waiting', 'kv_cache_usage_perc'].map(metric),
    );
  expect(await state()).toEqual([1, 2, 5 / 120_000]);
  controller.abort();
  await expect.poll(state, { timeout: 30_000 }).toEqual([0, 0, 0]);
});

test.each([
  ['broken JSON', {}, '{', 400, /not JSON/],
  ['no messages', {}, { prompt: 'a' }, 400, /^messages:/],
  ['a cap of zero', {}, { messages, max_tokens: 0 }, 400, /^max_tokens:/],
  ['stream options alone', {}, { messages, stream_options: {} }, 400, /needs "stream"/],
  ['too many tokens', {}, { messages, max_tokens: 40_000 }, 400, /maximum context length/],
  ['a huge body', {}, ' '.repeat(33 * 2 ** 20), 413, /past the limit/],
  ['a simulated 429', { rate_limit_ratio: 1 }, { messages, ...streamed }, 429, /Too many/],
  ['a simulated 500', { error_ratio: 1 }, { messages, ...streamed }, 500, /engine failed/],
])('%s gets an error in the shape that vLLM gives', async (_, changes, body, code, message) => {
  const response = await (await start(changes)).post(CHAT, body);
  expect(response.status).toBe(code);
  expect(response.headers.get('x-plimsoll-simulated')).toBe('true');
  expect(response.headers.get('retry-after')).toBe(code === 429 ? '1' : null);
  expect((await response.json()).error).toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});

test('a broken stream is a 200 with an error event and no finish reason', async () => {
  const { post } = await start({ stream_error_ratio: 1 });
  const events = await eventsOf(await post(CHAT, { messages, ...streamed }));
  expect(events.pop().error.code).toBe(500);
  expect(new Set(events.map((event) => event.choices[0].finish_reason))).toEqual(new Set([null]));
});

test.each([
  ['/v1/models', 200, /"id":"plimsoll-simulator"/],
  ['/health?probe=1', 200, /^$/],
  ['/metrics', 200, /# TYPE vllm:num_preemptions_total counter/],
  ['/v1/embeddings', 404, /The simulator serves/],
])('GET %s answers %i, marked as simulated', async (path, status, text) => {
  const response = await fetch((await start()).url + path);
  expect([response.status, response.headers.get('x-plimsoll-simulated')]).toEqual([status, 'true']);
  expect(await response.text()).toMatch(text);
});
