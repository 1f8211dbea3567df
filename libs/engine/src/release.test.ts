import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { LARGE_BODY_BYTES, release } from './release.js';

test('frees a large body, but no memory that it shares', async () => {
  // By now the port has finished closing.
  await sleep(1);
  const own = new Uint8Array(LARGE_BODY_BYTES);
  const shared = new Uint8Array(2 * LARGE_BODY_BYTES);
  release(own);
  release(shared.subarray(LARGE_BODY_BYTES));
  expect([own.length, shared.length]).toEqual([0, 2 * LARGE_BODY_BYTES]);
});
