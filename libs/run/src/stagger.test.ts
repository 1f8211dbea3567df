import { parseSpec } from '@plimsoll/spec';
import { expect, test } from 'vitest';
import { staggerUsOf } from './settings.js';

const spec = parseSpec({ target: { url: 'http://localhost:8000' }, load: { requests: 5000 } });

test.each([
  [8, 100_000],
  [500, 1_000_000],
  [5000, 2_000_000],
])('with no warm-up, %i users of 4 s answers start over %i µs', (concurrency, staggerUs) => {
  expect(staggerUsOf(spec, { concurrency }, 4_000_000)).toBe(staggerUs);
});
