import { describe, expect, it } from 'vitest';
import { apiOf, InputError, parseSpec, redactSpec, withSeed, writtenSecrets } from './index.js';

const target = { url: 'http://localhost:8000' };

function mistakeIn(input) {
  try {
    parseSpec(input);
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
  throw new Error('the spec was accepted');
}

describe('a spec', () => {
  it('needs only a URL', () => {
    expect(parseSpec({ target })).toMatchObject({
      target: { timeout: '10m', stream: true, preflight: true },
      workload: { prompt_tokens: 1000, output_tokens: 200 },
      load: { arrival: 'poisson' },
      deadline: '50ms',
      confidence: '95%',
      slo: [],
    });
  });

  it('reads the text of flags as it reads the values of a file', () => {
    const fromFlags = parseSpec({
      target: { ...target, api: 'Chat', extra_body: '{"temperature":0,"stop":null}' },
      workload: { prompt_tokens: 'mean=1000,stddev=200', output_tokens: '100-300' },
      load: { concurrency: '1, 4,16', requests: '50', warmup: '0' },
      regions: 'us-east=2,eu-west',
      slo: 'chat',
      seed: '7',
    });
    const fromFile = parseSpec({
      target: { ...target, api: 'chat', extra_body: { temperature: 0, stop: null } },
      workload: {
        prompt_tokens: { mean: 1000, stddev: 200 },
        output_tokens: { min: 100, max: 300 },
      },
      load: { concurrency: [1, 4, 16], requests: 50, warmup: 0 },
      regions: { 'us-east': 2, 'eu-west': 1 },
      slo: ['chat'],
      seed: 7,
    });
    expect(fromFlags).toEqual(fromFile);
    expect(fromFile.target.extra_body).toEqual({ temperature: 0, stop: null });
    expect(fromFile.load.concurrency).toEqual([1, 4, 16]);
    expect(parseSpec(JSON.parse(JSON.stringify(fromFile)))).toEqual(fromFile);
  });

  it('takes a key with nothing after it as not set', () => {
    expect(parseSpec({ target: { ...target, model: null }, load: null })).toEqual(
      parseSpec({ target }),
    );
  });

  it('takes the API from a full route', () => {
    const apiAt = (url) => apiOf(parseSpec({ target: { url } }).target);
    expect(apiAt('http://h/v1')).toBe('chat');
    expect(apiAt('http://h/v1/completions/')).toBe('completions');
    expect(apiAt('https://h/openai/deployments/d/chat/completions?api-version=1')).toBe('chat');
    expect(apiAt('http://h/api/chat')).toBe('ollama');
  });

  it.each([
    [{}, 'target.url: missing'],
    [{ target: { url: 'localhost:8000' } }, 'Write it like "http://localhost:8000"'],
    [
      { target, load: { concurency: 4 } },
      'load.concurency: unknown key. Did you mean concurrency?',
    ],
    [{ target, rate: 4 }, 'rate: unknown key. Did you mean load.rate?'],
    [{ target, load: { slo: [] } }, 'Did you mean slo, at the top level?'],
    [{ target: { ...target, apiKeyEnv: 'K' } }, 'Did you mean api_key_env?'],
    [{ target: { ...target, api: 'chta' } }, 'target.api: "chta" is not known. Did you mean chat?'],
    [{ target, load: { duration: 60 } }, 'load.duration: 60 needs a unit, such as 60s'],
    [{ target, load: { duration: '5 parsecs' } }, '"5 parsecs" is not a duration'],
    [{ target, load: { duration: '1,5s' } }, 'could mark decimals or thousands'],
    [{ target, load: { rate: '-3' } }, 'load.rate: -3 is too small'],
    [{ target, load: { concurrency: 2.5 } }, 'load.concurrency: 2.5 must be a whole number'],
    [{ target, load: { concurrency: 1e9 } }, 'too large. Use at most 1000000'],
    [{ target, load: { rate: 1, concurrency: 1 } }, 'rate and concurrency are both set'],
    [{ target, workload: { prompt_tokens: '1,000' } }, 'could mark decimals or thousands'],
    [{ target, workload: { prompt_tokens: { min: 9, max: 3 } } }, 'min 9 is above max 3'],
    [{ target, workload: { prompt_tokens: { mean: 9, stdev: 3 } } }, 'Did you mean stddev?'],
    [{ target, sweep: { min: 1.5 } }, '1.5 is not a whole concurrency'],
    [{ target, regions: 'a=1,a=2' }, 'repeats a name'],
    [{ target, abort_if: ['queue_depth > 5'] }, 'needs target.metrics_urls'],
    [{ target: { ...target, stream: false }, slo: ['chat'] }, 'needs streamed requests'],
    [{ target: { ...target, preflight: false } }, 'target.model'],
    [{ target: { ...target, headers: { 'x-a': 'one\r\nx-b: two' } } }, 'one line of ASCII'],
  ])('explains %j', (input, message) => {
    expect(mistakeIn(input)).toContain(message);
  });

  it('gives every mistake at once', () => {
    expect(mistakeIn({ target, seed: 'x', deadline: 5 }).split('\n')).toHaveLength(2);
  });

  it('refuses nesting past its limit', () => {
    const deep = JSON.parse(`${'{"a":'.repeat(5000)}1${'}'.repeat(5000)}`);
    expect(mistakeIn({ target: { ...target, extra_body: deep } })).toContain('limit of 64 levels');
  });

  it('keeps a pinned seed and salt, and draws the salt anew otherwise', () => {
    const pinned = parseSpec({ target, seed: 7, workload: { salt: 'x' } });
    expect(withSeed(pinned)).toEqual(pinned);
    const spec = parseSpec({ target, seed: 7 });
    expect(withSeed(spec).workload.salt).not.toBe(withSeed(spec).workload.salt);
  });
});

describe('a secret written into a spec', () => {
  it.each([
    { url: 'http://user:MARKER@host' },
    { url: 'user:MARKER@host' },
    { url: 'host/v1?key=MARKER' },
    { ...target, api_key: 'MARKER' },
    { ...target, api_key_env: 'sk-MARKER' },
    { ...target, headers: 'Authorization: Bearer MARKER' },
    { ...target, headers: ['Authorization: Bearer MARKER'] },
    { ...target, headers: { 'Authorization: Bearer MARKER': 'x' } },
    { ...target, headers: { authorization: ['MARKER'] } },
    { ...target, headers: { authorization: 'MARKER\u00e9' } },
    { ...target, extra_body: '{"api_key":"MARKER"' },
    'http://host/v1?key=MARKER',
  ])('is not repeated in the message about %j', (badTarget) => {
    expect(mistakeIn({ target: badTarget })).not.toContain('MARKER');
  });

  it('is redacted, while other values stay', () => {
    const spec = parseSpec({
      target: {
        url: 'http://h/v1?api-version=1&key=ONE',
        headers: { Authorization: 'Bearer TWO', 'x-team': 'search', 'x-key': { env: 'K' } },
      },
    });
    expect(writtenSecrets(spec.target).map(({ value }) => value)).toEqual(['ONE', 'Bearer TWO']);
    expect(redactSpec(spec).target).toMatchObject({
      url: 'http://h/v1?api-version=1&key=[redacted]',
      headers: { Authorization: '[redacted]', 'x-team': 'search', 'x-key': { env: 'K' } },
    });
  });
});
