import { setFlagsFromString } from 'node:v8';
import { PGlite } from '@electric-sql/pglite';
import type { Execute } from './shared-session.js';

/**
 * How much of a WebAssembly function runs before V8 optimises it: about 100 times the default. With
 * that, background threads spend seconds on PostgreSQL's code for no gain, just as the first load
 * is timed. The flag holds for the whole process, so it must still let undici's parser be optimised.
 */
const TIERING_BUDGET = 200_000_000;

/** Opens PGlite in this thread: in a folder or, with none, in memory. */
export async function openPglite(
  folder?: string,
): Promise<{ execute: Execute; close: () => Promise<void> }> {
  setFlagsFromString(`--wasm-tiering-budget=${TIERING_BUDGET}`);
  const database = await PGlite.create(folder);
  // BullMQ's SQL names no schema, and it has no session of its own in which to set one.
  await database.exec('SET search_path = public, bullmq');
  return {
    async execute(messages) {
      const replies: Buffer[] = [];
      await database.execProtocolRawStream(messages, {
        onRawData: (bytes) => replies.push(Buffer.from(bytes)),
      });
      return Buffer.concat(replies);
    },
    close: () => database.close(),
  };
}
