// Applies prisma/migrations as `prisma migrate deploy` would, and notes them in Prisma's own table.
// That command needs a native engine, which a package from npm does not bring.
import { createHash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { RunError } from '@plimsoll/spec';
import type { ClientBase } from 'pg';

/** The key that Prisma locks while it migrates. */
const LOCK_KEY = 72707369;

const CREATE_LEDGER = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id varchar(36) PRIMARY KEY,
  checksum varchar(64) NOT NULL,
  finished_at timestamptz,
  migration_name varchar(255) NOT NULL,
  logs text,
  rolled_back_at timestamptz,
  started_at timestamptz NOT NULL DEFAULT now(),
  applied_steps_count integer NOT NULL DEFAULT 0
)`;

interface Migration {
  name: string;
  sql: string;
  checksum: string;
}

function readMigrations(folder: URL): Migration[] {
  const names = readdirSync(folder).filter((name) => /^\d/.test(name));
  return names.sort().map((name) => {
    // Git may have changed the line ends, which must not change the checksum.
    const text = readFileSync(new URL(`${name}/migration.sql`, folder), 'utf8');
    const sql = text.replaceAll('\r\n', '\n');
    return { name, sql, checksum: createHash('sha256').update(sql).digest('hex') };
  });
}

async function applyMissing(client: ClientBase, migrations: Migration[]): Promise<void> {
  await client.query('SELECT pg_advisory_xact_lock($1)', [LOCK_KEY]);
  await client.query(CREATE_LEDGER);
  const { rows: applied } = await client.query<Omit<Migration, 'sql'>>(
    'SELECT migration_name AS name, checksum FROM _prisma_migrations WHERE finished_at IS NOT NULL',
  );
  for (const { name, checksum } of applied) {
    if (migrations.some((known) => known.name === name && known.checksum === checksum)) continue;
    throw new RunError({
      code: 'unknown_migration',
      message: `The database has the migration ${name}, which this release does not know.`,
      remedy: 'Run the release that last used it, or use an empty database.',
    });
  }

  for (const { name, sql, checksum } of migrations) {
    if (applied.some((done) => done.name === name)) continue;
    await client.query(sql);
    await client.query(
      `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
       VALUES ($1, $2, $3, now(), 1)`,
      [randomUUID(), checksum, name],
    );
  }
}

/** Applies all that are missing, or none. */
export async function migrate(client: ClientBase, folder: URL): Promise<void> {
  await client.query('BEGIN');
  try {
    await applyMissing(client, readMigrations(folder));
    await client.query('COMMIT');
  } catch (error) {
    await client.query('ROLLBACK');
    throw error;
  }
}
