import { expect, test } from 'vitest';
import { exactly, MS, orderOf, S } from '../test/setup.js';
import { answer, type Call, runVirtual } from '../test/virtual.js';
import { REQUESTS_PER_DEATH } from './pool.js';
import type { Failure } from './transport.js';

const oneUser = (requests: number) => orderOf({ concurrency: 1 }, exactly(requests));

function die({ after, listener }: Call, us: number, kind: Failure['kind']) {
  after(us, (atUs) => listener.onFailure({ kind, code: 'GONE', message: 'gone' }, atUs));
}

const resendsIn = ({ records }) => records.reduce((sum, record) => sum + record.resends, 0);
const failuresIn = ({ records }) => records.filter((record) => record.outcome !== 'ok').length;

test('reuses connections to a server that keeps them', () => {
  const run = runVirtual({ order: oneUser(100), serve: (call) => answer(call, 100 * MS) });
  expect(run.connections).toBe(2);
});

test('opens few more connections than users when all answers end in one burst', () => {
  const run = runVirtual({
    order: orderOf({ concurrency: 500 }, { ...exactly(1000), staggerUs: 100 * MS }),
    serve: (call) => answer(call, S),
  });
  expect(run.connections).toBe(550);
});

test('writes nothing to a socket that the server closes after each stream', () => {
  const run = runVirtual({
    order: orderOf({ concurrency: 4 }, exactly(100)),
    serve(call) {
      answer(call, 100 * MS);
      call.after(102 * MS, (atUs) => call.watcher.onLost(atUs));
    },
  });
  expect(run).toMatchObject({ requests: 100, connections: 100 });
  expect([resendsIn(run), failuresIn(run)]).toEqual([0, 0]);
});

test('writes again, once and counted, when a reused socket turns out to be closed', () => {
  const run = runVirtual({
    order: oneUser(20),
    serve: (call) => (call.nthOnSocket > 0 ? die(call, MS, 'reset') : answer(call, 100 * MS)),
  });
  expect([run.requests, resendsIn(run), failuresIn(run)]).toEqual([21, 1, 0]);
  expect(run.records.find((record) => record.resends)).toMatchObject({ endUs: 101 * MS });
});

test.each([
  ['hangs up without a reset', (call: Call) => die(call, MS, 'other')],
  ['resets long after the write', (call: Call) => die(call, 3 * S, 'reset')],
])('a server that %s has failed, and gets no second copy', (_, drop) => {
  const run = runVirtual({
    order: oneUser(20),
    serve: (call) => (call.nth === 10 ? drop(call) : answer(call, 100 * MS)),
  });
  expect([run.requests, resendsIn(run), failuresIn(run)]).toEqual([20, 0, 1]);
  expect(run.records[10]).toMatchObject({ outcome: 'network_error', errorCode: 'GONE' });
});

test('a reset on a new socket is a failure', () => {
  const run = runVirtual({ order: oneUser(5), serve: (call) => die(call, MS, 'reset') });
  expect([run.requests, resendsIn(run), failuresIn(run)]).toEqual([5, 0, 5]);
});

test('resends cannot hide a server that resets one request in ten', () => {
  const run = runVirtual({
    order: oneUser(3 * REQUESTS_PER_DEATH),
    serve: (call) => (call.nth % 10 === 9 ? die(call, MS, 'reset') : answer(call, 20 * MS)),
  });
  expect(resendsIn(run)).toBeLessThanOrEqual(3);
  expect(failuresIn(run)).toBeGreaterThanOrEqual(297);
});

test.each([
  [{}, 1 / 3, 1],
  [{}, 1 / 5, 3],
  [{ 'keep-alive': 'timeout=2' }, 1 / 3, 3],
  [{ 'keep-alive': 'timeout=60, max=100' }, 1 / 5, 1],
])('with headers %o at a rate of %f, three requests open %i sockets', (headers, rate, sockets) => {
  const run = runVirtual({
    order: orderOf({ rate }, exactly(3)),
    load: { arrival: 'constant' },
    serve: (call) => answer(call, MS, MS, headers),
  });
  expect(run.connections).toBe(sockets);
});
