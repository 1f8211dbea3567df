import { makeRecord } from '@plimsoll/metrics';
import { expect, test } from 'vitest';
import { createMerger } from './merge.js';

const report = (atUs: number, fields = {}) => {
  const idle = { inFlight: 0, waitingSinceUs: [], stalls: [], ending: null };
  return { atUs, settledUs: atUs, ...idle, ...fields };
};

test('a batch is as settled as its slowest thread, and holds only what was reported', () => {
  const merger = createMerger({ step: 0, order: 0, share: 0, region: 'eu' }, 2);
  const record = makeRecord({ dueUs: 5 });
  const waiting = { settledUs: 5, inFlight: 1, waitingSinceUs: [5] };
  expect(merger.addReport(0, report(100, waiting))).toBeNull();
  merger.addRecord(0, record);
  expect(merger.addReport(1, report(101))).toMatchObject({ ...waiting, atUs: 100, records: [] });

  expect(merger.addReport(0, report(150, { ending: 'done' }))).toBeNull();
  expect(merger.addReport(1, report(200))).toMatchObject({ settledUs: 200, records: [record] });
  expect(merger.addReport(1, report(250, { ending: 'done' }))).toMatchObject({
    sequence: 2,
    atUs: 250,
    last: true,
  });
});
