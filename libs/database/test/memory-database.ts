import { fileURLToPath } from 'node:url';
import { connectDatabase } from '../src/database.js';
import { openPglite } from '../src/pglite.js';
import { shareSession } from '../src/shared-session.js';

export const MIGRATIONS = new URL('../../../prisma/migrations/', import.meta.url);
export const SCHEMA = fileURLToPath(new URL('../schema.prisma', MIGRATIONS));

export function rethrow(error: Error) {
  throw error;
}

/** A migrated database in memory, reached as the embedded one is. */
export async function openMemoryDatabase() {
  const pglite = await openPglite();
  const connection = { stream: shareSession(pglite.execute), user: 'postgres' };
  const database = await connectDatabase(connection, rethrow, MIGRATIONS);
  return { ...database, close: () => database.close().then(pglite.close) };
}
