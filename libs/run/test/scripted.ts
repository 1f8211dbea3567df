// A server whose every answer is scripted, with optional first-come slots, and a run against it.
// It shares no code with the simulator, and like many real servers it works on after a cancel.
import { seededRandom } from '@plimsoll/spec';
import { memoryStore, runVirtually, virtualSpec } from '../../../bench/sweep/virtual-run.js';
import { virtualSource } from '../../../bench/sweep/virtual-source.js';

export const MS = 1000;
export const S = 1_000_000;

export function scriptedServer(script, { slots = Infinity, seed = 1 } = {}) {
  const random = seededRandom(seed, 'script');
  const freeAtUs = Number.isFinite(slots) ? new Array(slots).fill(0) : null;
  /** Latest end first. */
  const open = [];
  let index = 0;

  function end(request, ending) {
    request.eventsUs = request.eventsUs.filter((us) => us <= server.nowUs);
    const outputTokens = request.eventsUs.length;
    Object.assign(request, { ending, endedUs: server.nowUs, outputTokens });
    request.onEnd(request);
  }

  const server = {
    nowUs: 0,
    submit(ask, atUs, onEnd) {
      server.advanceTo(atUs);
      const facts = { index: index++, atS: atUs / S, open: open.length, random };
      const { ttftMs = 100, gapMs = 10, refusalMs = 1, ending = 'ok' } = script(facts);
      const slot = ending === 'ok' && freeAtUs ? freeAtUs.indexOf(Math.min(...freeAtUs)) : -1;
      const firstUs = Math.max(atUs, freeAtUs?.[slot] ?? 0) + Math.round(ttftMs * MS);
      const eventsUs = new Float64Array(ending === 'ok' ? ask.outputTokens : 0).map(
        (_, i) => firstUs + Math.round(i * gapMs * MS),
      );
      const endsUs = eventsUs.at(-1) ?? atUs + refusalMs * MS;
      if (slot >= 0) freeAtUs[slot] = endsUs;
      const request = {
        ...{ ask, onEnd, eventsUs, endsUs, submittedUs: atUs, fate: ending },
        ...{ ending: null, endedUs: null, eventTokens: null },
        get firstOutputUs() {
          return firstUs <= server.nowUs ? firstUs : null;
        },
      };
      open.splice(open.findLastIndex((other) => other.endsUs > endsUs) + 1, 0, request);
      return request;
    },
    cancel(request) {
      open.splice(open.indexOf(request), 1);
      end(request, 'cancelled');
    },
    advanceTo(us) {
      while (open.length > 0 && open.at(-1).endsUs <= us && us > server.nowUs) {
        const request = open.pop();
        server.nowUs = request.endsUs;
        end(request, request.fate);
      }
      server.nowUs = us;
    },
  };
  return server;
}

/** `edit` may change each batch; `wrap` may replace parts of the source. */
export async function runOn(server, settings, options = {}) {
  const { edit = () => {}, wrap = (source) => source, seed = 1, regions, ...rest } = options;
  const spec = virtualSpec({ workload: { output_tokens: 11 }, ...settings }, seed);
  const plain = virtualSource(server, spec, { batchUs: 200 * MS, regions });
  const orders = [];
  const start = async (order, signal) => {
    orders.push(order);
    const running = await plain.start(order, signal);
    async function* batches() {
      for await (const batch of running.batches) {
        edit(batch, order, running);
        yield batch;
      }
    }
    return { ...running, batches: batches() };
  };
  const saved = [];
  const progress = [];
  const store = rest.store ?? memoryStore((log) => saved.push(log));
  const onProgress = (each) => progress.push(each);
  const run = await runVirtually(spec, wrap({ ...plain, start }), { ...rest, store, onProgress });
  return {
    ...run,
    ...{ orders, saved, progress, store },
    notes: run.capacity?.notes.map(({ code }) => code),
    levels: run.steps.map(({ log }) => Object.values(log.load)[0]),
    tookS: server.nowUs / S,
  };
}
