import { expect, onTestFinished, test, vi } from 'vitest';
import { logConnectionErrors } from './connection-errors.js';

test('each cause is logged once in 10 s', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const causes = [];
  const onError = logConnectionErrors({ warn: ({ cause }) => causes.push(cause) });

  for (const cause of ['refused', 'reset', 'refused', 'reset']) onError(new Error(cause));
  vi.advanceTimersByTime(10_000);
  onError(new Error('refused'));
  expect(causes).toEqual(['refused', 'reset', 'refused']);
});
