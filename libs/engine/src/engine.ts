import { EventEmitter, on } from 'node:events';
import type { Worker } from 'node:worker_threads';
import type { Batch } from '@plimsoll/metrics';
import { InputError, type LoadOrder, quote, RunError, type Share } from '@plimsoll/spec';
import { countEventTokens, loadTokenizer } from '@plimsoll/workload';
import { clockSince } from './clock.js';
import { defaultThreads } from './cpu-limit.js';
import type { PreparedRequest } from './exchange.js';
import { createMerger } from './merge.js';
import type { FromThread, ThreadSetup, ToThread } from './messages.js';
import { dealParts } from './parts.js';
import { type Scraper, startScraper } from './scrape.js';
import { MAX_BACKLOG } from './send-loop.js';
import { freeDescriptors, socketsPerThread } from './socket-limit.js';
import { createRequestFactory, createSupply } from './supply.js';
import { startThread } from './threads.js';

export interface EngineOptions extends Omit<ThreadSetup, 'transport'> {
  region: string;
  share: Share;
  /** Unset: as many as each load needs, up to what the CPU limit allows. */
  threads?: number;
  /** The sending threads' code, if it is not beside this file's bundle. */
  threadFile?: URL;
}

export interface RunningShare {
  /** Ends after the batch marked `last`. Throws `RunError` if the load could not go on. */
  batches: AsyncIterable<Batch>;
  /** Stops sending and cancels what is in flight. Those requests are still reported. */
  stop(): void;
}

export interface Engine {
  /** The most threads that it sends from. */
  threads: number;
  /** Gets ready for an order, and sends the target nothing. Any earlier order is given up. */
  prepare(order: LoadOrder): Promise<void>;
  /** Carries out the prepared order from `startUs`, which may be in the future. */
  start(startUs: number): RunningShare;
  close(): Promise<void>;
}

/** An order that is being prepared or carried out. */
interface Job {
  orderId: number;
  onMessage(thread: number, message: FromThread): void;
  start(startUs: number): RunningShare;
  fail(error: unknown): void;
}

const OVERFLOW = {
  code: 'backlog_overflow',
  message: `More than ${MAX_BACKLOG} requests were due and unsent in one thread, so the load stopped.`,
  remedy: 'Lower the rate, raise max_in_flight if it is set, or add threads or workers.',
};

const GIVEN_UP = {
  code: 'load_given_up',
  message: 'The load was given up before it had ended.',
  remedy: 'Run it again.',
};

function transportFor(proxy: string | null): ThreadSetup['transport'] {
  const name = process.env.PLIMSOLL_TRANSPORT || 'direct';
  if (name === 'direct' || name === 'undici') return proxy ? 'undici' : name;
  throw new InputError(`PLIMSOLL_TRANSPORT is ${quote(name)}. Use direct or undici.`);
}

export async function openEngine(options: EngineOptions): Promise<Engine> {
  const { runId, spec, target, access, originNs, region, share } = options;
  const setup = { runId, spec, target, access, originNs, transport: transportFor(access.proxy) };
  const file = options.threadFile ?? new URL('./send-thread.js', import.meta.url);
  const threads = { count: options.threads ?? defaultThreads(), isFixed: !!options.threads };
  const tokenizerName = spec.workload.tokenizer;
  const tokenizer = tokenizerName ? await loadTokenizer(tokenizerName) : undefined;
  const descriptors = freeDescriptors();
  const workers = new Map<number, Worker>();
  let job: Job | null = null;

  /** Threads start when a load first needs them. */
  function workerAt(thread: number): Worker {
    const worker =
      workers.get(thread) ??
      startThread(file, setup, {
        onMessage(message) {
          if (message.order === job?.orderId) job.onMessage(thread, message);
        },
        onDeath(error) {
          if (workers.get(thread) !== worker) return;
          workers.delete(thread);
          job?.fail(error);
        },
      });
    workers.set(thread, worker);
    return worker;
  }

  function createJob(order: LoadOrder, onReady: () => void, onError: Job['fail']): Job {
    const parts = dealParts(order, options, threads);
    const crew = parts.map((_, thread) => workerAt(thread));
    const tell = (message: ToThread): void => crew.forEach((one) => one.postMessage(message));
    const over = new AbortController();
    const makeRequest = createRequestFactory(setup, order.id, tokenizer);
    const supplies = parts.map((part, thread) => {
      const deliver = (requests: PreparedRequest[]): void =>
        crew[thread]!.postMessage(
          { type: 'requests', order: order.id, requests } satisfies ToThread,
          requests.map((request) => request.body.buffer as ArrayBuffer),
        );
      return createSupply(part, makeRequest, deliver, over.signal);
    });
    const name = { step: order.step, order: order.id, share: share.index, region };
    const merger = createMerger(name, parts.length);
    const emitter = new EventEmitter().on('error', onError);
    const cuts = on(emitter, 'batch') as AsyncIterable<[Batch]>;
    const stop = (): void => tell({ type: 'stop', order: order.id });
    let scraper: Scraper | null = null;
    let unready = parts.length;
    let hasOverflowed = false;

    function fail(error: unknown): void {
      if (over.signal.aborted) return;
      over.abort();
      stop();
      emitter.emit('error', error);
    }

    function onMessage(thread: number, message: FromThread): void {
      if (message.type === 'want') return void supplies[thread]!(message.count).catch(fail);
      if (message.type === 'ready') return void (--unready === 0 && onReady());
      if (message.type === 'finished') {
        for (const { record, texts } of message.finished) {
          if (tokenizer && texts) countEventTokens(record, texts, tokenizer);
          merger.addRecord(thread, record);
        }
        return;
      }
      if (message.report.ending === 'overflowed') {
        hasOverflowed = true;
        stop();
      }
      const batch = merger.addReport(thread, message.report);
      if (!batch) return;
      emitter.emit('batch', { ...batch, serverSamples: scraper?.take() ?? [] });
      if (batch.last) over.abort();
    }

    async function* batches(): AsyncGenerator<Batch> {
      try {
        for await (const [batch] of cuts) {
          yield batch;
          if (batch.last) break;
        }
      } finally {
        stop();
      }
      if (hasOverflowed) throw new RunError(OVERFLOW);
    }

    function start(startUs: number): RunningShare {
      if (share.index === 0) scraper = startScraper(setup, clockSince(originNs), over.signal);
      tell({ type: 'start', startUs });
      return { batches: batches(), stop };
    }

    const maxSockets = socketsPerThread(descriptors, parts.length);
    parts.forEach((part, thread) => {
      crew[thread]!.postMessage({ type: 'prepare', part, maxSockets } satisfies ToThread);
    });
    return { orderId: order.id, onMessage, start, fail };
  }

  return {
    threads: threads.count,
    prepare(order) {
      job?.fail(new RunError(GIVEN_UP));
      return new Promise((resolve, reject) => (job = createJob(order, resolve, reject)));
    },
    start(startUs) {
      if (!job) throw new Error('an order must be prepared before it is started');
      return job.start(startUs);
    },
    async close() {
      job?.fail(new RunError(GIVEN_UP));
      await Promise.all([...workers.values()].map((worker) => worker.terminate()));
    },
  };
}
