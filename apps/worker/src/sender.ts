// Brings the engine to where the latest directive wants it.
import type { Directive, Grant, LeaseStatus } from '@plimsoll/api';
import {
  type Access,
  type Engine,
  openEngine,
  preflight,
  type RunningShare,
} from '@plimsoll/engine';
import type { Batch } from '@plimsoll/metrics';

type Send = Extract<Directive, { task: 'send' }>;

export interface SenderOptions {
  grant: Grant;
  access: Access;
  region: string;
  threads: number | undefined;
  originNs: bigint;
  /** Stops the load. Its last batches still come. */
  stopped: AbortSignal;
  onStatus: (change: Partial<LeaseStatus>) => void;
  onBatch: (batch: Batch) => void;
  onError: (error: unknown) => void;
}

export interface Sender {
  /** One call at a time. */
  follow(directive: Directive): Promise<void>;
  /** Call it once `stopped` has aborted. It waits for the last batch. */
  close(): Promise<void>;
}

export function createSender(options: SenderOptions): Sender {
  const { grant, access, region, threads, originNs, stopped, onStatus } = options;
  const { runId, spec } = grant;
  let engine: Engine | null = null;
  let dealtAs = '';
  let preparedOrder: number | null | undefined;
  let startedOrder: number | undefined;
  let running: RunningShare | null = null;
  let reported = Promise.resolve();
  stopped.addEventListener('abort', () => running?.stop());

  async function runPreflight(): Promise<void> {
    let notes: string[] = [];
    const onNote = (note: string): void => onStatus({ notes: (notes = [...notes, note]) });
    onStatus({ target: await preflight({ runId, spec, access, signal: stopped, onNote }) });
  }

  /** When a worker is lost the shares are dealt again, and an engine is made for one share. */
  async function engineFor({ target, share }: Send): Promise<Engine> {
    const deal = `${share.index} of ${share.count}`;
    if (engine && deal === dealtAs) return engine;
    await engine?.close();
    dealtAs = deal;
    preparedOrder = undefined;
    return (engine = await openEngine({
      runId,
      spec,
      target,
      access,
      region,
      share,
      threads,
      originNs,
    }));
  }

  async function report(share: RunningShare): Promise<void> {
    for await (const batch of share.batches) options.onBatch(batch);
  }

  async function send(directive: Send): Promise<void> {
    const { order, share, startUs, stop } = directive;
    const ready = await engineFor(directive);
    const orderId = order?.id ?? null;
    if (orderId !== preparedOrder) {
      if (order) await ready.prepare(order);
      preparedOrder = orderId;
      onStatus({ prepared: { order: orderId, shares: share.count, threads: ready.threads } });
    }
    if (order && startUs !== null && startedOrder !== order.id && !stopped.aborted) {
      startedOrder = order.id;
      running = ready.start(startUs);
      reported = report(running).catch(options.onError);
    }
    if (stop) running?.stop();
  }

  return {
    async follow(directive) {
      if (directive.task === 'preflight') await runPreflight();
      if (directive.task === 'send') await send(directive);
    },
    async close() {
      await reported;
      await engine?.close();
    },
  };
}
