// Which connection a request gets. A request written to a socket that the server is closing is lost
// through no fault of the endpoint, so the pool learns when reuse is safe.
import { US_PER_MS, US_PER_S } from '@plimsoll/spec';
import type { Clock } from './clock.js';
import { refusedConnection } from './socket-limit.js';
import type { Connection, Transport } from './transport.js';

/** llama.cpp promises keep-alive and then closes after each stream. That shows within this time. */
export const PROBATION_US = 50 * US_PER_MS;
/** When many sockets rest at once, that none has closed says as much, and sooner. */
const CROWD = { sockets: 32, probationUs: 10 * US_PER_MS };
/** Below the five seconds after which uvicorn, llama.cpp and Node close an idle socket. */
const IDLE_LIMIT_US = 4 * US_PER_S;
/** The part of a server's `Keep-Alive: timeout` that is relied on. */
const HINT_MARGIN = 0.8;
/**
 * After a reused socket dies, reuse pauses until there have been this many requests for each such
 * death. A resend could hide a failure, and this bounds how many can be hidden.
 */
export const REQUESTS_PER_DEATH = 1000;
/** Small enough for a server's listen backlog. */
const OPEN_AT_ONCE = 32;

export interface Lease {
  connection: Connection;
  /** It has carried a request before. */
  isReused: boolean;
}

export interface Pool {
  openAhead(count: number): Promise<void>;
  take(nowUs: number): Lease;
  takeNew(): Lease;
  /** `keepAlive` is the response's header of that name. */
  giveBack(lease: Lease, atUs: number, keepAlive: string | undefined): void;
  /** Every lease that is not given back ends here. */
  drop(lease: Lease): void;
  /** A reused socket died under a request, before any answer. */
  noteDeath(): void;
  closeExpired(nowUs: number): void;
  close(): void;
}

export function createPool(transport: Transport, nowUs: Clock, maxSockets: number): Pool {
  /** Longest idle first, with the time at which each became so. */
  const idle = new Map<Lease, number>();
  const sockets = new Set<Lease>();
  let idleLimitUs = IDLE_LIMIT_US;
  let server: 'unknown' | 'keeps' | 'closes' = 'unknown';
  let requests = 0;
  let deaths = 0;
  let isClosed = false;

  function open(onSettled?: () => void): Lease {
    function onLost(atUs: number): void {
      const sinceUs = idle.get(lease) ?? -Infinity;
      if (lease.isReused && atUs - sinceUs < PROBATION_US) server = 'closes';
      drop(lease);
      onSettled?.();
    }
    const watcher = { onReady: () => onSettled?.(), onLost };
    const hasRoom = sockets.size < maxSockets;
    const connection = hasRoom ? transport.connect(watcher) : refusedConnection(watcher, nowUs);
    const lease = { connection, isReused: false };
    if (hasRoom) sockets.add(lease);
    return lease;
  }

  function drop(lease: Lease): void {
    idle.delete(lease);
    sockets.delete(lease);
    lease.connection.close();
  }

  /** A socket that is only resting must not cost a request its place under the limit. */
  function takeNew(): Lease {
    const [oldest] = idle.keys();
    if (oldest && sockets.size >= maxSockets) drop(oldest);
    return open();
  }

  function closeExpired(atUs: number): void {
    for (const [lease, sinceUs] of idle) {
      if (atUs - sinceUs < idleLimitUs) return;
      drop(lease);
    }
  }

  const isReusePaused = (): boolean => requests < deaths * REQUESTS_PER_DEATH;

  function isSafe(lease: Lease, idleUs: number): boolean {
    if (!lease.isReused) return true;
    const isCrowd = server === 'unknown' && idle.size >= CROWD.sockets;
    if (idleUs < (isCrowd ? CROWD.probationUs : PROBATION_US)) return server === 'keeps';
    if (server === 'unknown') server = 'keeps';
    return true;
  }

  return {
    async openAhead(count) {
      const openOne = (): Promise<void> =>
        new Promise((resolve) => idle.set(open(resolve), nowUs()));
      for (
        let left = Math.min(count, maxSockets);
        left > 0 && requests === 0 && !isClosed;
        left -= OPEN_AT_ONCE
      ) {
        await Promise.all(Array.from({ length: Math.min(left, OPEN_AT_ONCE) }, openOne));
      }
    },
    take(atUs) {
      requests++;
      closeExpired(atUs);
      const [oldest] = idle;
      if (!oldest || !isSafe(oldest[0], atUs - oldest[1])) return takeNew();
      idle.delete(oldest[0]);
      return oldest[0];
    },
    takeNew,
    giveBack(lease, atUs, keepAlive) {
      if (isClosed || isReusePaused()) return drop(lease);
      const hintS = keepAlive && /timeout=(\d+)/i.exec(keepAlive)?.[1];
      if (hintS) idleLimitUs = Number(hintS) * US_PER_S * HINT_MARGIN;
      lease.isReused = true;
      idle.set(lease, atUs);
    },
    noteDeath() {
      if (!isReusePaused()) deaths++;
      server = 'closes';
      for (const lease of idle.keys()) if (lease.isReused) drop(lease);
    },
    drop,
    closeExpired,
    close() {
      isClosed = true;
      closeExpired(Infinity);
    },
  };
}
