// A load that took every file descriptor would leave none for saving its result, or for a worker's
// heartbeat. So requests fail for want of a socket a little before the process would.
import { readdirSync, readFileSync } from 'node:fs';
import type { Connection, Failure, Watcher } from './transport.js';

const SPARE_DESCRIPTORS = 32;
/** What a thread's event loop and its name look-ups take. */
const DESCRIPTORS_PER_THREAD = 8;

const OUT_OF_SOCKETS: Failure = {
  kind: 'other',
  code: 'EMFILE',
  message: 'The open-file limit leaves no room for another socket.',
};

/** How many more descriptors this process may open. Only Linux tells. */
export function freeDescriptors(): number {
  try {
    const limit = /^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1];
    return Number(limit ?? Infinity) - readdirSync('/proc/self/fd').length;
  } catch {
    return Infinity;
  }
}

export function socketsPerThread(free: number, threads: number): number {
  return Math.max(1, Math.floor((free - SPARE_DESCRIPTORS) / threads) - DESCRIPTORS_PER_THREAD);
}

/** Stands in for a connection that may not be opened. */
export function refusedConnection(watcher: Watcher, nowUs: () => number): Connection {
  let onRefused = (): void => watcher.onLost(nowUs());
  const timer = setImmediate(() => onRefused());
  return {
    isOpen: false,
    isDrained: false,
    send(_, listener) {
      onRefused = () => listener.onFailure(OUT_OF_SOCKETS, nowUs());
    },
    catchUp() {},
    close: () => clearImmediate(timer),
  };
}
