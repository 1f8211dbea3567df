import fc from 'fast-check';
import { expect, test } from 'vitest';
import { roundModel } from '../test/drive.js';

const sum = (values) => values.reduce((total, value) => total + value, 0);

const settings = fc.record({
  max_sequences: fc.integer({ min: 1, max: 12 }),
  max_batch_tokens: fc.integer({ min: 1, max: 100 }),
  chunked_prefill: fc.boolean(),
  kv_tokens: fc.integer({ min: 40, max: 300 }),
  draft_tokens: fc.constantFrom(0, 4),
  stream_error_ratio: fc.constantFrom(0, 0.3),
  error_ratio: fc.constantFrom(0, 0.2),
});

const step = fc.record({
  afterUs: fc.nat(60_000),
  promptTokens: fc.nat(40),
  outputTokens: fc.integer({ min: 1, max: 40 }),
  promptBlocks: fc.constantFrom(undefined, ['a'], ['a', 'b']),
  cancels: fc.option(fc.nat(), { freq: 2 }),
});

test('whatever is sent or cancelled, limits hold and no request, token or KV entry is lost', () => {
  let preemptions = 0;
  const steps = fc.array(step, { maxLength: 60, size: 'max' });
  const property = fc.property(settings, steps, (changes, steps) => {
    const model = roundModel(changes);
    const requests = [];
    const ended = [];
    const heard = [];

    function advance(toUs) {
      while (model.nextEventUs() < toUs) {
        model.advanceTo(model.nextEventUs());
        const { running, waiting, kvTokens } = model.stats();
        expect(running).toBeLessThanOrEqual(changes.max_sequences);
        expect(kvTokens).toBeLessThanOrEqual(changes.kv_tokens);
        expect(running + waiting).toBeLessThanOrEqual(requests.length - ended.length);
      }
    }

    for (const { afterUs, cancels, ...ask } of steps) {
      const atUs = model.nowUs + afterUs;
      advance(atUs);
      const events = [];
      heard.push(events);
      const onOutput = (tokens) => events.push([model.nowUs, tokens]);
      requests.push(model.submit(ask, atUs, (request) => ended.push(request), onOutput));
      if (cancels !== null) model.cancel(requests[cancels % requests.length]);
    }
    advance(Infinity);

    expect(ended.length).toBe(requests.length);
    expect(new Set(ended).size).toBe(requests.length);
    for (const [i, request] of requests.entries()) {
      const events = Array.from(request.eventsUs, (us, k) => [us, request.eventTokens?.[k] ?? 1]);
      expect(events).toEqual(heard[i]);
      expect(sum(events.map(([, tokens]) => tokens))).toBe(request.outputTokens);
      if (request.ending === 'ok') expect(request.outputTokens).toBe(request.ask.outputTokens);
    }
    const outputTokens = sum(requests.map((request) => request.outputTokens));
    expect(model.stats()).toMatchObject({ running: 0, waiting: 0, kvTokens: 0, outputTokens });
    preemptions += model.stats().preemptions;
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  expect(preemptions).toBeGreaterThan(100);
});
