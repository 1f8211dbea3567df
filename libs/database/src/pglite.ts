import { PGlite } from '@electric-sql/pglite';
import type { Execute } from './shared-session.js';

/** Opens PGlite in this thread: in a folder or, with none, in memory. */
export async function openPglite(
  folder?: string,
): Promise<{ execute: Execute; close: () => Promise<void> }> {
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
