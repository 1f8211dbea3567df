// Every way in which a run or a request ends before its time.
import { expect, test } from 'vitest';
import { runForReport } from '../support/cli.js';
import { measure } from '../support/measure.js';
import { HANG, startMock, until } from '../support/mock-server.js';
import * as scenario from '../support/scenarios.js';

test.each(['SIGINT', 'SIGTERM'] as const)('%s stops the load and saves the run', async (signal) => {
  const { child, server, result } = await scenario.stuckAfterTen();
  child.kill(signal);
  const { code, report, step, folder } = await result();
  expect([code, report.status]).toEqual([130, 'interrupted']);
  expect(step.requests).toEqual({ total: 12, ok: 10, failed: 0, cancelled: 2 });
  expect(server.received.length).toBe(12);
  expect((await runForReport(['report', folder])).report).toEqual(report);
});

test('after kill -9 the folder opens with what had been written', async () => {
  const { child, ended, folder } = await scenario.stuckAfterTen();
  await until(async () => {
    const { report } = await runForReport(['report', folder]);
    return report.steps[0]?.requests.ok === 10;
  });
  child.kill('SIGKILL');
  await ended;
  const { code, report } = await runForReport(['report', folder]);
  expect([code, report.status, report.validity.valid]).toEqual([3, 'incomplete', false]);
  expect(report.steps[0].requests.ok).toBe(10);
});

test.each(scenario.ABORT_RULES)('"%s" ends the run, and is named', async (rule, answer) => {
  const { code, report, step } = await scenario.brokenRule(rule, answer);
  expect([code, report.status, step.ending]).toEqual([3, 'incomplete', 'cut_short']);
  expect(report.validity.problems[0].message).toContain(rule);
});

test('abort rules that hold leave the run alone', async () => {
  const server = await startMock();
  server.state.queueDepth = 100;
  const rules = ['errors > 20%', 'rate_limited > 5%', 'ttft p95 > 1m', 'queue_depth > 100'];
  const command = ['run', ...rules.flatMap((rule) => ['--abort-if', rule])];
  const flags = { rate: 50, requests: 100, 'metrics-url': `${server.url}/metrics` };
  const { code, step, warnings } = await measure(server, flags, { command });
  expect([code, step.requests.ok]).toEqual([0, 100]);
  expect(warnings).not.toContain('scrape_failed');
});

test('--max-time ends a run that is waiting on a silent server', async () => {
  const { code, report } = await measure(await startMock(() => HANG), {
    requests: 1,
    'max-time': '2s',
  });
  expect([code, report.status]).toEqual([3, 'incomplete']);
  expect(report.validity.problems[0].code).toBe('max_time');
});

test('a stall costs its request, and a long steady answer is left alone', async () => {
  const { step, records } = await scenario.stalledStream(2000);
  expect(step.outcomes).toMatchObject({ timeout: 1, ok: 1 });
  const stalled = (await records()).find((record) => record.outcome === 'timeout');
  expect(stalled).toMatchObject({ output_events: 2, error: expect.stringMatching(/stall/) });
});

test('--timeout ends an answer that never stalls', async () => {
  const server = await startMock(() => ({ gapMs: 20 }));
  const { step } = await measure(server, { requests: 1, 'output-tokens': 1000, timeout: '300ms' });
  expect(step.outcomes.timeout).toBe(1);
});
