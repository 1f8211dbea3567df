import { expect, test } from 'vitest';
import { readSettings } from '../core/settings.js';
import { isAllowedTarget, parseAllowedTargets } from './allowed-targets.js';

// Nothing here opens a socket: the rules are pure, and names come from this table.
const NAMES = {
  'llm.test': ['10.1.2.3'],
  'split.test': ['10.1.2.3', '192.0.2.1'],
  'linklocal.test': ['169.254.7.7'],
};
const resolve = (name) => Promise.resolve(NAMES[name] ?? []);

test.each([
  ['llm.test', 'http://LLM.test.:8000/v1', true],
  ['llm.test', 'http://xllm.test', false],
  ['llm.test:443', 'https://llm.test', true],
  ['llm.test:80', 'http://llm.test:8000', false],
  ['*.example.test', 'https://a.b.example.test', true],
  ['*.example.test', 'https://badexample.test', false],
  ['*:8000', 'http://llm.test:8001', false],
  ['a.test, 10.0.0.0/8', 'http://10.9.9.9', true],
  ['10.0.0.0/8', 'http://[::ffff:10.9.9.9]', true],
  ['10.0.0.0/8', 'http://llm.test', true],
  ['10.0.0.0/8', 'http://split.test', false],
  ['10.0.0.0/8', 'http://unknown.test', false],
  ['::1', 'http://[::1]:8000', true],
  ['*', 'http://unknown.test', true],
  ['*', 'http://169.254.7.7', false],
  ['*', 'http://0xa9fe0707', false],
  ['*', 'http://[fe80::7]', false],
  ['*', 'http://linklocal.test', false],
  ['0.0.0.0/0', 'http://169.254.7.7', false],
  ['169.254.7.0/24', 'http://169.254.7.7', true],
  ['', 'http://127.0.0.1', false],
])('with %j, %s is allowed: %s', async (list, url, expected) => {
  expect(await isAllowedTarget(parseAllowedTargets(list), new URL(url), resolve)).toBe(expected);
});

test.each(['http://llm.test', 'llm.*', 'llm.test:99999', '10.0.0.0/40'])(
  '%s is no rule',
  (entry) => {
    expect(() => parseAllowedTargets(entry)).toThrow(/PLIMSOLL_ALLOWED_TARGETS: .* is not a host/);
  },
);

test.each([
  ['127.0.0.1', true],
  ['::1', true],
  ['localhost', true],
  ['0.0.0.0', false],
  ['control.test', false],
])('with no list, a server on %s allows targets: %s', async (host, expected) => {
  const { allowedTargets } = readSettings({ host, port: 0, data: '' }, {});
  expect(await isAllowedTarget(allowedTargets, new URL('http://llm.test'), resolve)).toBe(expected);
});
