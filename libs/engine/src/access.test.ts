import { createPrivateKey } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError, parseSpec } from '@plimsoll/spec';
import { describe, expect, onTestFinished, test } from 'vitest';
import { pem, pemPath } from '../test/mock-servers.js';
import { redact, resolveAccess, secretFromEnv } from './access.js';

function accessFor(fields, env = {}) {
  const { target } = parseSpec({ target: { url: 'http://host', ...fields } });
  return resolveAccess(target, { readSecret: secretFromEnv(env), env });
}

function mistakeOf(...args: Parameters<typeof accessFor>) {
  try {
    accessFor(...args);
  } catch (error) {
    expect(error).toBeInstanceOf(InputError);
    return error.message;
  }
}

test.each([
  ['', undefined, '/v1/chat/completions'],
  ['/v1/', undefined, '/v1/chat/completions'],
  ['/v1/chat', undefined, '/v1/chat/completions'],
  ['/v1/models', undefined, '/v1/chat/completions'],
  ['/chat/completions', undefined, '/chat/completions'],
  ['/v1/completions#top', undefined, '/v1/completions'],
  ['/team/llm?a=b', 'responses', '/team/llm/v1/responses?a=b'],
  ['/api', undefined, '/api/v1/chat/completions'],
  ['/api/paas/v4', undefined, '/api/paas/v4/chat/completions'],
  ['/v1beta/openai/', 'embeddings', '/v1beta/openai/embeddings'],
  ['/v1/chat/completions', 'messages', '/v1/messages'],
  ['/v1/chat/completions', 'completions', '/v1/completions'],
  ['/api/chat', 'chat', '/v1/chat/completions'],
  ['/v1', 'ollama', '/api/chat'],
  ['/api', 'ollama', '/api/chat'],
  [
    '/openai/deployments/d?api-version=1',
    'chat',
    '/openai/deployments/d/chat/completions?api-version=1',
  ],
])('the path %j with the API %s', (path, api, route) => {
  expect(accessFor({ url: `http://[::1]:8000${path}`, api }).url).toBe(`http://[::1]:8000${route}`);
});

test('a bare Azure host', () => {
  const url = 'https://team.openai.azure.com';
  expect(accessFor({ url }).url).toBe(`${url}/openai/v1/chat/completions`);
  expect(accessFor({ url: `${url}?api-version=1`, model: 'd' }).url).toBe(
    `${url}/openai/deployments/d/chat/completions?api-version=1`,
  );
});

describe('keys', () => {
  const authOf = (fields, KEY = 'k-123') => {
    const { headers } = accessFor({ api_key_env: 'KEY', ...fields }, { KEY });
    return Object.fromEntries(
      Object.entries(headers).filter(([name]) => /auth|key|anth/.test(name)),
    );
  };
  const bearer = { authorization: 'Bearer k-123' };
  const anthropic = { 'x-api-key': 'k-123', 'anthropic-version': '2023-06-01' };

  test.each([
    [{}, bearer],
    [{ url: 'https://team.openai.azure.com' }, { 'api-key': 'k-123' }],
    [{ url: 'https://api.anthropic.com', api: 'messages' }, anthropic],
    [{ api: 'messages' }, { ...anthropic, ...bearer }],
    [{ headers: { AUTHORIZATION: 'Token own' } }, { authorization: 'Token own' }],
    [{ api_key_env: null, headers: { 'X-Key': { env: 'KEY' } } }, { 'x-key': 'k-123' }],
  ])('%j', (fields, headers) => expect(authOf(fields)).toEqual(headers));

  test.each(['k-123\r\n', ' k-123', 'Bearer k-123'])('a key pasted as %j works', (key) => {
    expect(authOf({}, key)).toEqual(bearer);
  });

  test.each([
    [{}, 'KEY is not set'],
    [{ KEY: '\n' }, 'KEY is empty'],
    [{ KEY: 'marker\nx-evil: 1' }, 'KEY holds a line break'],
  ])('%j is refused', (env, message) => {
    expect(mistakeOf({ api_key_env: 'KEY' }, env)).toContain(message);
    expect(mistakeOf({ api_key_env: 'KEY' }, env)).not.toContain('marker');
  });

  test('a key given in place of a name is not shown', () => {
    expect(mistakeOf({ api_key_env: 'hf_markerAbCdEfGhIjKl' })).not.toContain('marker');
  });
});

test('every secret is removed in every spelling, and other text stays', () => {
  const key = 'one/"two" +';
  const access = accessFor(
    {
      url: 'http://host?key=in%2Fquery',
      api_key_env: 'KEY',
      headers: {
        Authorization: 'Bearer written',
        'x-auth': `Basic ${btoa('me:hunter2')}`,
        'x-key': 'e',
      },
    },
    { KEY: key, HTTP_PROXY: 'http://me:p%40ss-word@proxy' },
  );
  const spellings = [
    ...[key, 'one/\\"two\\" +', 'one\\/\\"two\\" +', 'one%2f%22two%22%20%2b'],
    ...['in/query', 'in%2Fquery', 'written', 'hunter2', 'p@ss-word', btoa('me:p@ss-word'), 'e'],
  ];
  for (const spelling of spellings) {
    expect(redact(structuredClone(access), `rejected (${spelling})`)).toBe('rejected ([redacted])');
  }
});

describe('proxies', () => {
  test.each([
    ['https://a.test', { HTTPS_PROXY: 'proxy:3128' }, 'http://proxy:3128/'],
    [
      'https://a.test',
      { HTTPS_PROXY: 'http://upper', https_proxy: 'http://lower' },
      'http://lower/',
    ],
    ['http://a.test', { HTTPS_PROXY: 'http://proxy' }, null],
  ])('%s with %j', (url, env, proxy) => expect(accessFor({ url }, env).proxy).toBe(proxy));

  test.each([
    ['llm.a.test', '*', true],
    ['llm.a.test', 'x, .A.test', true],
    ['llm.a.test', 'a.test:80', true],
    ['llm.a.test', 'a.test:81', false],
    ['llm.aa.test', 'a.test', false],
    ['10.1.2.3', '10.0.0.0/8', true],
    ['11.1.2.3', '10.0.0.0/8,2.3,10.0.0.0/99', false],
    ['[::1]', '::1', true],
    ['[::1]:9', '[::1]:9', true],
  ])('%s with NO_PROXY=%s', (host, NO_PROXY, isDirect) => {
    const { proxy } = accessFor({ url: `http://${host}` }, { HTTP_PROXY: 'proxy', NO_PROXY });
    expect(proxy === null).toBe(isDirect);
  });

  test('a proxy of another kind is refused without being shown', () => {
    const message = mistakeOf({}, { HTTP_PROXY: 'socks5://me:marker@proxy' });
    expect(message).toMatch(/^HTTP_PROXY is not an http or https URL(?!.*marker)/);
  });
});

describe('PEM files', () => {
  function fileOf(content: string) {
    const folder = mkdtempSync(join(tmpdir(), 'plimsoll-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'file.pem'), content);
    return join(folder, 'file.pem');
  }
  const cert = pemPath('client.crt');

  test('one file may hold both halves, with a BOM, CRLF, comments and indentation', () => {
    const both = `\ufeff# ours\n${pem('client.crt')}${pem('client.key')}`;
    const path = fileOf(both.replaceAll('\n', ' \r\n  '));
    const expected = { cert: pem('client.crt'), key: pem('client.key') };
    expect(accessFor({ tls: { cert: path, key: path } }).tls).toEqual(expected);
  });

  test('each fault is named', () => {
    const encoding = {
      type: 'pkcs8',
      format: 'pem',
      cipher: 'aes-128-cbc',
      passphrase: 'p',
    } as const;
    const locked = createPrivateKey(pem('client.key')).export(encoding).toString();
    for (const [tls, message] of [
      [{ ca: pemPath('absent') }, /^target.tls.ca: .*cannot be read \(ENOENT/],
      [{ ca: pemPath('') }, /not a file/],
      [{ ca: pemPath('client.key') }, /holds no certificate/],
      [{ ca: fileOf(pem('ca.crt') + pem('ca.crt').slice(0, 99)) }, /damaged in certificate 2/],
      [{ cert, key: cert }, /holds no private key/],
      [{ cert, key: fileOf(locked) }, /needs a passphrase/],
      [{ cert, key: pemPath('server.key') }, /is not the key of/],
    ]) {
      expect(mistakeOf({ tls })).toMatch(message);
    }
  });
});
