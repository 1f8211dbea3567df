import { FIRST_STATUS } from '@plimsoll/api';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { gather } from './gather.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const READY = { ...FIRST_STATUS, clock: { offsetUs: 0, errorUs: 0 } };

function gathering(regions) {
  const seats = [];
  const notes = [];
  const crew = {
    assignment: { spec: { regions } },
    changed: () => new Promise((resolve) => setTimeout(resolve, 500)),
    read: async () => [...seats],
    addSeats: async (wanted) =>
      seats.push(...wanted.map((region) => ({ region, state: 'offered', status: FIRST_STATUS }))),
    offer: async () => {},
  };
  const outcome = vi.fn();
  gather(crew, new AbortController().signal, (note) => notes.push(note)).then(outcome, outcome);
  return { seats, notes, outcome };
}

test('missing workers are named once, and awaited for 60 s', async () => {
  const { seats, notes, outcome } = gathering({ east: 2, west: 1 });
  await vi.advanceTimersByTimeAsync(0);
  Object.assign(seats[0], { state: 'held', status: READY });
  await vi.advanceTimersByTimeAsync(60_000);
  expect(notes).toEqual(['Waiting for 1 worker in east and 1 worker in west, for up to 60 s.']);
  expect(outcome).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(500);
  expect(outcome.mock.calls[0][0].problem.code).toBe('workers_missing');
});

test('a seat whose worker went silent is offered to another', async () => {
  const { seats, outcome } = gathering(undefined);
  await vi.advanceTimersByTimeAsync(0);
  seats[0].state = 'ended';
  await vi.advanceTimersByTimeAsync(500);
  Object.assign(seats[1], { state: 'held', status: READY });
  await vi.advanceTimersByTimeAsync(500);
  expect(outcome).toHaveBeenCalledWith([{ region: null, state: 'held', status: READY }]);
});
