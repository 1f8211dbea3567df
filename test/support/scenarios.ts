// Runs that lead load testers into wrong numbers. test/cli checks their counts and outcomes, and
// test/verify their timings. A `scale` below 1 shortens a scenario's times and keeps its counts.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tempFolder } from './cli.js';
import { measure, startMeasuring } from './measure.js';
import { HANG, refuse, startMock } from './mock-server.js';

const evenly = (rate: number) => ({ rate, arrival: 'constant' });

function withSalt(salt: string, command = 'run') {
  const file = join(tempFolder(), 'spec.json');
  writeFileSync(file, JSON.stringify({ workload: { salt } }));
  return { command: [command, file] };
}

/** 200 requests/s for 5 s, with the client frozen for 2 s of them. */
export async function frozenClient(scale = 1) {
  const server = await startMock();
  const flags = { ...evenly(200), duration: `${5 * scale}s`, 'max-lag': undefined };
  const { child, result } = startMeasuring(server, flags);
  await server.untilReceived(300 * scale);
  child.kill('SIGSTOP');
  await sleep(2000 * scale);
  child.kill('SIGCONT');
  return result();
}

/** One request from each user. With `hold`, none is answered until all are open. */
export async function manyUsers(users: number, { hold = false } = {}) {
  let release;
  const allOpen = new Promise((resolve) => (release = resolve));
  const server = await startMock(({ index }) => {
    if (index === users - 1) release();
    return hold ? { after: allOpen } : { ttftMs: 200, gapMs: 600 };
  });
  return measure(server, { concurrency: users, requests: users, threads: 1, timeout: '60s' });
}

/** 8 requests at 10 a second, one at a time, each answered in 500 ms. */
export async function cappedInFlight(scale = 1) {
  const server = await startMock(() => ({ ttftMs: 500 * scale }));
  const flags = { ...evenly(10 / scale), requests: 8, 'max-in-flight': 1, 'output-tokens': 1 };
  return measure(server, flags);
}

export const openingOf = ({ words }) => words.slice(0, 4).join(' ');

function startCachingServer(scale: number) {
  const openings = new Set();
  return startMock((request) => {
    const isHit = openings.has(openingOf(request));
    openings.add(openingOf(request));
    const cached_tokens = isHit ? request.words.length : 0;
    return {
      ttftMs: (isHit ? 20 : 200) * scale,
      usage: { prompt_tokens_details: { cached_tokens } },
    };
  });
}

/** A sweep, with warm-ups, of a server that answers in 20 ms an opening it has seen, else 200. */
export async function sweepOfCache(scale = 1) {
  const flags = { min: 1, max: 4, warmup: `${0.5 * scale}s`, duration: `${2 * scale}s` };
  return measure(await startCachingServer(scale), flags, { command: ['sweep'] });
}

/** Two runs with one seed against that server. With `salt`, they send the same prompts. */
export async function twoRunsOfCache(salt?: string) {
  const server = await startCachingServer(1);
  const flags = { concurrency: 5, requests: 5, seed: 7 };
  const run = () => measure(server, flags, salt ? withSalt(salt) : {});
  return [await run(), await run()];
}

/** A 2 s warm-up, whose first second has a TTFT of 800 ms against 100 ms later. */
export async function slowStart(scale = 1) {
  const server = await startMock(({ seq }) => ({ ttftMs: (seq < 20 ? 800 : 100) * scale }));
  const times = { warmup: `${2 * scale}s`, duration: `${3 * scale}s` };
  return measure(server, { ...evenly(20 / scale), ...times });
}

/** 20 requests/s, each giving 40 tokens over 4 s; a 5 s warm-up, then 5 s measured. */
export async function longAnswers(scale = 1) {
  const server = await startMock(() => ({ ttftMs: 100 * scale, gapMs: 100 * scale }));
  const times = { warmup: `${5 * scale}s`, duration: `${5 * scale}s` };
  return measure(server, { ...evenly(20 / scale), ...times, 'output-tokens': 40 });
}

/** One request in ten gets an instant 503, and the rest a TTFT of 100 ms. */
export async function instantRefusals(limit: string) {
  const server = await startMock(({ index }) =>
    index % 10 === 9 ? refuse(503, 'busy') : { ttftMs: 100 },
  );
  return measure(server, { concurrency: 20, requests: 200, slo: `ttft p99 <= ${limit}` });
}

/** A 3 s run in which one request in twenty waits 5 s for its first token. */
export async function stragglers(scale = 1) {
  const server = await startMock(({ seq }) => ({ ttftMs: (seq % 20 === 10 ? 5000 : 50) * scale }));
  return measure(server, { ...evenly(40 / scale), duration: `${3 * scale}s` });
}

/** 1,000 requests from four threads, which take them in turn. The 20 slow ones fall on one. */
export async function oneSlowThread(ratePerS: number) {
  const isSlow = (seq: number) => seq % 40 === 0 && seq < 800;
  const server = await startMock(({ seq }) => ({ ttftMs: isSlow(seq) ? 1000 : 100 }));
  return measure(server, { ...evenly(ratePerS), requests: 1000, threads: 4, 'output-tokens': 1 });
}

/** 200 Poisson arrivals from one seed and salt. */
export async function seededThreads(ratePerS: number, threads = 4) {
  const flags = { rate: ratePerS, requests: 200, threads, seed: 7, 'prompt-tokens': '10-40' };
  return measure(await startMock(), flags, withSalt('pinned'));
}

/** Two users, of whom each is waiting on a silent server after ten answers in all. */
export async function stuckAfterTen(flags = {}) {
  const server = await startMock(({ index }) => (index < 10 ? {} : HANG));
  const cli = startMeasuring(server, { concurrency: 2, duration: '2m', ...flags });
  await server.untilReceived(12);
  return { ...cli, server };
}

/** The first answer stalls after two tokens. The second is slower in all than the limit, but steady. */
export async function stalledStream(limitMs: number) {
  const server = await startMock(({ index }) =>
    index === 0 ? { hangAfter: 2 } : { gapMs: limitMs / 40 },
  );
  const flags = { concurrency: 2, requests: 2, 'output-tokens': 50 };
  return measure(server, { ...flags, 'stall-timeout': `${limitMs}ms` });
}

/** For each kind of abort rule: one of the kind, and an answer that breaks it. */
export const ABORT_RULES = [
  ['errors > 20%', refuse(500, 'broken')],
  ['rate_limited > 5%', refuse(429, 'slow down')],
  ['ttft p95 > 300ms', HANG],
  ['queue_depth > 100', {}],
] as const;

export async function brokenRule(rule: string, answer) {
  const server = await startMock(() => answer);
  server.state.queueDepth = 101;
  const flags = { ...evenly(50), duration: '2m', 'metrics-url': `${server.url}/metrics` };
  return measure(server, { ...flags, 'abort-if': rule });
}
