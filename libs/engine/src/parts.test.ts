import { expect, test } from 'vitest';
import { orderOf, setupFor } from '../test/setup.js';
import { dealParts } from './parts.js';

const setup = setupFor('http://localhost:8000', { workload: { output_tokens: 200 } });

test.each([
  [{ concurrency: 64 }, false, 1],
  [{ concurrency: 1000 }, false, 4],
  [{ concurrency: 50_000 }, false, 8],
  [{ rate: 10 }, false, 1],
  [{ rate: 200 }, false, 3],
  [{ rate: 10 }, true, 8],
  [{ concurrency: 3 }, true, 3],
])('%o, of eight threads (asked for: %s), uses %i', (load, isFixed, used) => {
  const share = { index: 0, count: 1 };
  expect(dealParts(orderOf(load), { ...setup, share }, { count: 8, isFixed })).toHaveLength(used);
});
