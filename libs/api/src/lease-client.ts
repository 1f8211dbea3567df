// The workers' API, as functions.
import { type Call, callForJson, type Connection } from './http.js';
import type { Grant, HeartbeatReply, LeaseStatus, WorkerIdentity } from './leases.js';

/** Short, so that a connection which died silently leaves time to renew the lease on another. */
const ANSWER_WITHIN_MS = 5000;
const UPLOAD_WITHIN_MS = 60_000;

export interface LeaseClient {
  /** The control plane's clock, in microseconds. */
  clock(): Promise<number>;
  heartbeat(revision: number): Promise<HeartbeatReply>;
  report(status: LeaseStatus): Promise<void>;
  upload(bytes: Uint8Array): Promise<void>;
  release(): Promise<void>;
}

/** A call that is given up when `signal` aborts, or after `withinMs`. */
async function timedCall<T>(
  connection: Connection,
  path: string,
  { signal, ...options }: Call & { signal: AbortSignal },
  withinMs = ANSWER_WITHIN_MS,
): Promise<T> {
  // Not AbortSignal.any: in Node 20 each use leaves something behind on the longer-lived signal.
  const controller = new AbortController();
  const giveUp = (): void => controller.abort(new Error('no answer in time'));
  const timer = setTimeout(giveUp, signal.aborted ? 0 : withinMs);
  signal.addEventListener('abort', giveUp);
  try {
    return await callForJson<T>(connection, path, { ...options, signal: controller.signal });
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
  }
}

/** Waits a moment for work, and gives null if there is none. */
export function askForLease(
  connection: Connection,
  body: WorkerIdentity,
  signal: AbortSignal,
): Promise<Grant | null> {
  return timedCall(connection, '/leases', { method: 'POST', body, signal }, 2 * ANSWER_WITHIN_MS);
}

/** `connection` holds the lease's own token. */
export function leaseClient(connection: Connection, signal: AbortSignal): LeaseClient {
  return {
    clock: () => timedCall(connection, '/lease/clock', { signal }),
    heartbeat: (revision) =>
      timedCall(connection, '/lease/heartbeat', { method: 'POST', body: { revision }, signal }),
    report: (body) => timedCall(connection, '/lease/status', { method: 'PUT', body, signal }),
    upload: (body) =>
      timedCall(connection, '/lease/batches', { method: 'POST', body, signal }, UPLOAD_WITHIN_MS),
    release: () => timedCall(connection, '/lease', { method: 'DELETE', signal }),
  };
}
