import { seededRandom } from '@plimsoll/spec';
import { expect, it } from 'vitest';
import { answer, stepWith } from '../test/records.js';
import { countInFlight, countRequests, makeBatch, measureStep, percentileOf } from './index.js';

const rules = { limits: [{ metric: 'ttft', limit: 500_000 }], deadlineUs: 50_000 };

function measure(step, ...batches) {
  const fold = measureStep(step, rules);
  for (const batch of batches) fold.add(makeBatch(batch));
  return fold.finish();
}

it('counts what arrived inside the window, so that ramp and drain change no throughput', () => {
  // 20 requests/s, each giving 40 tokens over 4 s, for 14 s. The window is the second five seconds.
  const eventsMs = Array.from({ length: 40 }, (_, i) => 100 * (i + 1));
  const records = Array.from({ length: 280 }, (_, i) =>
    answer(eventsMs, { dueUs: i * 50_000 + 1, inputTokens: 10 }),
  );
  const measures = measure(stepWith({ window: { fromUs: 5e6, toUs: 10e6 } }), { records });
  expect(countRequests(measures.tallies).total).toBe(100);
  expect(measures.arrived).toEqual({
    requests: 100,
    inputTokens: 1000,
    outputTokens: 4000,
    goodOutputTokens: 4000,
  });
  expect(measures.inFlight).toEqual({ mean: 80, max: 80 });
  expect(measures.lateGaps).toBe(3900);
});

it('pools regions by merging, and leaves failures out of latencies but not out of goodput', () => {
  const many = (count, make) => Array.from({ length: count }, make);
  const measures = measure(
    stepWith({ window: { fromUs: 0, toUs: 1e7 }, shares: 2 }),
    { region: 'near', records: many(750, () => answer([100])) },
    {
      region: 'far',
      share: 1,
      records: [
        ...many(230, () => answer([100])),
        ...many(20, () => answer([1000])),
        answer([], { outcome: 'http_error' }),
      ],
    },
  );
  expect(percentileOf(measures.tallies.metrics.ttft, 99)).toBe(1_000_000);
  expect(percentileOf(measures.regions.get('near').tallies.metrics.ttft, 99)).toBe(100_000);
  expect(countRequests(measures.tallies)).toEqual({
    total: 1001,
    ok: 1000,
    failed: 1,
    cancelled: 0,
  });
  expect(measures.good).toBe(980);
});

it('finds the most requests in flight while forgetting those that have settled', () => {
  const random = seededRandom('spans');
  const spans = Array.from({ length: 20_000 }, (_, i) => [
    i * 10,
    i * 10 + 1 + Math.floor(random() * 900),
  ]);
  const openAt = (i) =>
    spans.slice(Math.max(0, i - 100), i + 1).filter(([, toUs]) => toUs > i * 10).length;

  const counter = countInFlight({ fromUs: 0, toUs: 1e9 });
  for (const [fromUs, toUs] of spans.toSorted((a, b) => a[1] - b[1])) {
    counter.add(fromUs, toUs);
    counter.settle(toUs - 901);
  }
  expect(counter.finish().max).toBe(Math.max(...spans.map((_, i) => openAt(i))));
});
