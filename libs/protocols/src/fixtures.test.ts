import { expect, test } from 'vitest';
import { loadCaptures, loadCases, observed } from '../test/fixtures.js';
import { optionsOf, readChunks, readTimed } from '../test/read.js';

test.each(loadCases())('case $name', (script) => {
  const record = readTimed(
    script.writes.map(({ at_ms, bytes }) => [at_ms * 1000, bytes]),
    optionsOf(script),
  );
  expect(observed(record)).toMatchObject(script.expect);
  const { tokens } = record.events;
  if (tokens.length > 0) expect(tokens.reduce((a, b) => a + b)).toBe(record.outputTokens);
});

/** Input, output and cached tokens as each capture states them, or its error's message. */
const SERVERS_OWN = {
  'llama-chat': [26, 8, 25],
  'llama-chat-stream': [26, 8, 0],
  'llama-chat-stream-no-usage': [26, 8, 25],
  'llama-completions': [3, 8, 2],
  'llama-completions-stream': [3, 8, 1],
  'llama-embeddings': [3, 0, null],
  'llama-error-context-overflow': 'request (8220 tokens) exceeds the available context size',
  'llama-error-embeddings-off': 'This server does not support embeddings',
  'llama-messages': [26, 8, 25],
  'llama-messages-stream': [26, 8, 25],
  'llama-responses': [26, 8, 25],
  'llama-responses-stream': [26, 8, 25],
  'ollama-api-chat': [26, 8, null],
  'ollama-api-chat-stream': [26, 8, null],
  'ollama-chat': [26, 8, null],
  'ollama-chat-stream': [26, 8, null],
  'ollama-error-api-unknown-model': "model 'absent' not found",
  'ollama-error-unknown-model': "model 'absent' not found",
};

test.each(loadCaptures())('capture $name', ({ name, body, ...start }) => {
  const record = readChunks([body], start);
  const expected = SERVERS_OWN[name];
  if (typeof expected === 'string') {
    expect(record.outcome).toBe('http_error');
    expect(record.error?.slice(0, expected.length)).toBe(expected);
    return;
  }
  expect(record.outcome).toBe('ok');
  expect([record.inputTokens, record.outputTokens, record.cachedTokens]).toEqual(expected);
  expect(record.events.atUs).toHaveLength(start.streamed ? 8 : 1);
});
