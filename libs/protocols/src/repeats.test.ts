import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseObject } from './json.js';
import { RepeatParser } from './repeats.js';

test('reuses the object of an event that repeats', () => {
  const parser = new RepeatParser();
  const events = Array.from({ length: 20 }, (_, i) => parser.parse(`{"a":[{"text":"é\\n${i}"}]}`));
  expect(events[19]).toBe(events[10]);
  expect(events[19]).toEqual({ a: [{ text: 'é\n19' }] });
});

test('always gives what parsing would, wherever events differ and whatever they hold', () => {
  const frame = fc.constantFrom(
    '{"choices":[{"delta":{"content":"@"},"finish_reason":null}]}',
    '{"a":"quoted \\"@\\" inside","b":1}',
    '{"@":"a key"}',
    '{"a":"@","a":"hidden by its twin"}',
    '{"a":"@","b":"@"}',
    '{"a":["x","@"],"__proto__":"x"}',
    '{"__proto__":"@"}',
    '{"a":"x","n":@,"b":"y"}',
    '["@"]',
  );
  const piece = fc.constantFrom(
    ...'ab1é😀 "\\\t,:}',
    '\\"',
    '\\n',
    '\\u00e9',
    '","error":"',
    '\\\\',
  );
  const filling = fc.array(piece, { maxLength: 3 }).map((pieces) => pieces.join(''));
  const property = fc.property(frame, fc.array(filling, { minLength: 30 }), (text, fillings) => {
    const parser = new RepeatParser();
    for (const value of [...'12345678', ...fillings]) {
      const data = text.replaceAll('@', value);
      expect(JSON.stringify(parser.parse(data))).toBe(JSON.stringify(parseObject(data)));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
