// PostgreSQL with nothing to install: PGlite, in a thread, in a folder that one process may use.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { InputError, messageOf } from '@plimsoll/spec';
import type { PoolConfig } from 'pg';
import lockfile from 'proper-lockfile';
import { shareSession } from './shared-session.js';

export interface Embedded {
  connection: PoolConfig;
  close(): Promise<void>;
}

/** A holder touches its lock every second. One that was killed has stopped doing so. */
const STALE_MS = 8000;
const RETRY_MS = 250;

async function lockFolder(folder: string): Promise<() => Promise<void>> {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // A holder that finds its lock taken throws, which ends its process: two must never write.
    return await lockfile.lock(folder, {
      lockfilePath: join(folder, 'lock'),
      stale: STALE_MS,
      update: 1000,
      retries: { retries: (STALE_MS + 2000) / RETRY_MS, factor: 1, minTimeout: RETRY_MS },
    });
  } catch (error) {
    throw new InputError(
      (error as NodeJS.ErrnoException).code === 'ELOCKED'
        ? `Another plimsoll serve is using ${folder}. Stop it, or give this one its own --data folder.`
        : `Cannot keep data in ${folder} (${messageOf(error)}). Change --data.`,
    );
  }
}

export async function startEmbedded(folder: string | null): Promise<Embedded> {
  const unlock = folder === null ? null : await lockFolder(resolve(folder));
  const thread = new Worker(new URL('./database-thread.js', import.meta.url), {
    workerData: folder === null ? undefined : resolve(folder, 'postgres'),
  });
  // After this, the thread's errors have no listener and end the process: nothing works without it.
  await once(thread, 'message');

  const stream = shareSession((messages) => {
    thread.postMessage(messages);
    return new Promise((answer) => {
      thread.once('message', (replies: Uint8Array) => answer(Buffer.from(replies)));
    });
  });
  return {
    // Spelt out, so that PGSSLMODE and its like, meant for some server, have no say.
    connection: { stream, user: 'postgres', ssl: false },
    async close() {
      thread.postMessage(null);
      await once(thread, 'exit');
      await unlock?.();
    },
  };
}
