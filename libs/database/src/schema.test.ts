import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { PrismaPg } from '@prisma/adapter-pg';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import * as bindings from '@prisma/schema-engine-wasm/schema_engine_bg';
import { afterAll, expect, test } from 'vitest';
import { MIGRATIONS, openMemoryDatabase, rethrow, SCHEMA } from '../test/memory-database.js';
import { connectDatabase, createPool } from './database.js';

const database = await openMemoryDatabase();
const pool = createPool(database.connection, rethrow);
afterAll(() => pool.end().then(database.close));

/** The SQL with which Prisma itself would make schema.prisma's tables. */
async function sqlOfSchema() {
  const folder = dirname(createRequire(import.meta.url).resolve('@prisma/schema-engine-wasm'));
  const wasm = readFileSync(join(folder, 'schema_engine_bg.wasm'));
  const { instance } = await WebAssembly.instantiate(wasm, { './schema_engine_bg.js': bindings });
  bindings.__wbg_set_wasm(instance.exports);
  instance.exports.__wbindgen_start();

  const content = readFileSync(SCHEMA, 'utf8');
  const adapter = bindMigrationAwareSqlAdapterFactory(new PrismaPg(pool));
  const engine = await bindings.SchemaEngine.new(
    { datamodels: [[SCHEMA, content]] },
    () => {},
    adapter,
  );
  const { stdout } = await engine.diff({
    from: { tag: 'empty' },
    to: { tag: 'schemaDatamodel', files: [{ path: SCHEMA, content }] },
    script: true,
    exitCode: null,
    filters: { externalTables: [], externalEnums: [] },
  });
  return stdout;
}

const DESCRIBE = `
  SELECT concat_ws(' ', table_name, column_name, udt_name, datetime_precision, is_nullable, column_default) AS line
    FROM information_schema.columns WHERE table_schema = 'public'
  UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
  UNION SELECT concat_ws(' ', conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE connamespace = 'public'::regnamespace
  UNION SELECT concat_ws(' ', enumtypid::regtype, enumlabel) FROM pg_enum
  ORDER BY line`;

test('the migrations make the database that schema.prisma describes', async () => {
  const sql = await sqlOfSchema();
  const client = await pool.connect();
  await client.query('BEGIN; DROP TABLE _prisma_migrations');
  const migrated = await client.query(DESCRIBE);
  await client.query(`DROP SCHEMA public CASCADE; CREATE SCHEMA public; ${sql}`);
  const described = await client.query(DESCRIBE);
  await client.query('ROLLBACK');
  client.release();

  expect(described.rows).toContainEqual({ line: 'requests events bytea NO' });
  expect(migrated.rows).toEqual(described.rows);
});

test('migrating again does nothing, and the database of a newer release is refused', async () => {
  const again = await connectDatabase(database.connection, rethrow, MIGRATIONS);
  await again.prisma.$executeRaw`
    INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at)
    VALUES ('a', 'b', '9999_future', now())`;
  await again.close();
  await expect(connectDatabase(database.connection, rethrow, MIGRATIONS)).rejects.toThrow(
    /9999_future, which this release does not know/,
  );
});
