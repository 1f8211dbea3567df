// Reads the target's queue depth from its Prometheus pages, on the main thread.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ServerSample } from '@plimsoll/metrics';
import { keptText } from '@plimsoll/protocols';
import { redact } from './access.js';
import { proxyFor } from './access/proxy.js';
import type { Clock } from './clock.js';
import type { ThreadSetup } from './messages.js';
import { failureOf, RUN_ID_HEADER } from './transport.js';

const EVERY_MS = 1000;
const TIMEOUT_MS = 5000;
const MAX_PAGE_BYTES = 16 * 1024 * 1024;

/** Some collectors turn the colon into an underscore. */
const QUEUE_GAUGES = [
  'vllm[:_]num_requests_waiting',
  'sglang[:_]num_queue_reqs',
  'trtllm_num_requests_waiting',
  'tgi_queue_size',
  'llamacpp[:_]requests_deferred',
].map((name) => new RegExp(String.raw`^${name}(?:\{.*\})?[ \t]+(\S+)`, 'gm'));

/** The sum over the gauge's series, one for each engine. Null if the page has no such gauge. */
export function queueDepthIn(page: string): number | null {
  for (const gauge of QUEUE_GAUGES) {
    const values = [...page.matchAll(gauge)].map((match) => Number(match[1]));
    const depths = values.filter((value) => Number.isFinite(value) && value >= 0);
    if (depths.length > 0) return depths.reduce((sum, depth) => sum + depth);
  }
  return null;
}

export interface Scraper {
  /** The samples since the last call. */
  take(): ServerSample[];
}

/** Scrapes until `signal` aborts. */
export function startScraper(
  { runId, spec, access }: Pick<ThreadSetup, 'runId' | 'spec' | 'access'>,
  nowUs: Clock,
  signal: AbortSignal,
): Scraper {
  const samples: ServerSample[] = [];

  function addSample(source: number, atUs: number, depth: number | null, cause: unknown): void {
    const hide = (text: string): string => redact(access, text);
    const error = cause ? keptText(failureOf(cause).message, hide) : null;
    samples.push({ atUs, source, queueDepth: depth, error });
  }

  async function watch(url: string, source: number): Promise<void> {
    // Most runs have no page to read, and undici is slow to load.
    const { createDispatcher } = await import('./dispatcher.js');
    const { origin, pathname, search } = new URL(url);
    const isTarget = origin === new URL(access.url).origin;
    // The target's headers and client certificate go to no other origin.
    const route = isTarget
      ? access
      : { tls: { ca: access.tls.ca }, proxy: proxyFor(new URL(url), process.env)?.href };
    const dispatcher = createDispatcher(route, { maxResponseSize: MAX_PAGE_BYTES });
    const headers = {
      ...(isTarget && access.headers),
      accept: 'text/plain',
      [RUN_ID_HEADER]: runId,
    };
    const close = (): void => void dispatcher.destroy();
    if (signal.aborted) return close();
    signal.addEventListener('abort', close);

    async function readDepth(): Promise<number | null> {
      const request = { origin, path: pathname + search, method: 'GET', headers };
      const response = await dispatcher.request({
        ...request,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const page = await response.body.text();
      if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode}`);
      return queueDepthIn(page);
    }

    while (!signal.aborted) {
      const pause = sleep(EVERY_MS, null, { ref: false });
      const atUs = nowUs();
      await readDepth().then(
        (depth) => addSample(source, atUs, depth, null),
        (error: unknown) => addSample(source, atUs, null, error),
      );
      await pause;
    }
  }

  spec.target.metrics_urls.forEach((url, source) => {
    watch(url, source).catch((error: unknown) => addSample(source, nowUs(), null, error));
  });
  return { take: () => samples.splice(0) };
}
