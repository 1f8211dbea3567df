// What a worker has to tell the control plane, sent in order and until it is taken.
import { type LeaseClient, type LeaseStatus, persist } from '@plimsoll/api';

/** Past this, the load stops: records are never dropped to make room. */
export const MAX_BUFFERED_BYTES = 256 * 2 ** 20;
/** Batches that have piled up go together, so that a long round trip does not hold them back. */
const MAX_BATCHES_PER_UPLOAD = 25;
const UPLOAD_BYTES = 4 * 2 ** 20;

export interface Outbox {
  add(item: LeaseStatus | Uint8Array): void;
  isFull(): boolean;
  /** Resolves once all has been sent, or never will be. */
  flushed(): Promise<void>;
}

export function createOutbox(
  client: Pick<LeaseClient, 'report' | 'upload'>,
  leaseOver: AbortSignal,
  onFailure: (error: unknown) => void,
): Outbox {
  const items: (LeaseStatus | Uint8Array)[] = [];
  let bufferedBytes = 0;
  let sending: Promise<void> | null = null;

  function leadingBatches(): Uint8Array[] {
    const batches: Uint8Array[] = [];
    let bytes = 0;
    for (const item of items.slice(0, MAX_BATCHES_PER_UPLOAD)) {
      if (!(item instanceof Uint8Array)) break;
      bytes += item.length;
      if (batches.length > 0 && bytes > UPLOAD_BYTES) break;
      batches.push(item);
    }
    return batches;
  }

  async function sendAll(): Promise<void> {
    for (let first = items[0]; first; first = items[0]) {
      const status = first instanceof Uint8Array ? null : first;
      const batches = leadingBatches();
      const bytes = Buffer.concat(batches);
      await persist(() => (status ? client.report(status) : client.upload(bytes)), {
        until: leaseOver,
      });
      items.splice(0, status ? 1 : batches.length);
      bufferedBytes -= bytes.length;
    }
    sending = null;
  }

  return {
    add(item) {
      items.push(item);
      if (item instanceof Uint8Array) bufferedBytes += item.length;
      // After a failure `sending` stays set, so nothing later is sent around the hole.
      sending ??= sendAll().catch(onFailure);
    },
    isFull: () => bufferedBytes > MAX_BUFFERED_BYTES,
    flushed: () => sending ?? Promise.resolve(),
  };
}
