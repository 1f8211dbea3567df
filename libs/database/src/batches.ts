// Batches as rows: one for the batch, and one for each of its requests.
import { type Batch, decodeBatch, encodeBatch } from '@plimsoll/metrics';
import { Prisma } from './generated/client.js';
import { byteaText, recordOf, type RequestRow, rowOf } from './request-rows.js';

type Client = Prisma.TransactionClient;
type BatchKey = Pick<Batch, 'order' | 'share' | 'sequence'>;

const BATCHES_PER_READ = 50;

const nameOf = ({ order, share, sequence }: BatchKey): string => `${order}/${share}/${sequence}`;

/** Gives the batches that were new. The rest change nothing. */
export async function insertBatches(
  client: Client,
  runId: string,
  batches: Batch[],
): Promise<Batch[]> {
  const byName = new Map(batches.map((batch) => [nameOf(batch), batch]));
  const batchRows = [];
  const requestRows = [];
  for (const batch of byName.values()) {
    const { order, share, sequence, step, region, atUs, records } = batch;
    const key = { run_id: runId, order_id: order, share, sequence };
    const envelope = byteaText(encodeBatch({ ...batch, records: [] }));
    batchRows.push({ ...key, step, region, at_us: atUs, envelope });
    for (const [position, record] of records.entries()) {
      requestRows.push(rowOf(record, { ...key, position }));
    }
  }

  const fresh = await client.$queryRaw<BatchKey[]>`
    WITH fresh AS (
      INSERT INTO batches
      SELECT * FROM json_populate_recordset(NULL::batches, ${JSON.stringify(batchRows)}::json)
      ON CONFLICT DO NOTHING RETURNING order_id, share, sequence
    ), added AS (
      INSERT INTO requests
      SELECT r.* FROM json_populate_recordset(NULL::requests, ${JSON.stringify(requestRows)}::json) r
      JOIN fresh USING (order_id, share, sequence)
    )
    SELECT order_id AS "order", share, sequence FROM fresh`;
  return fresh.map((key) => byName.get(nameOf(key))!);
}

/** The first batches that fit, in the order that they were cut, whatever order they arrived in. */
async function selectBatches(client: Client, where: Prisma.Sql): Promise<Batch[]> {
  const rows = await client.$queryRaw<{ envelope: Uint8Array; requests: string | null }[]>`
    SELECT envelope, (
      SELECT json_agg(r ORDER BY position)::text FROM requests r
      WHERE (r.run_id, r.order_id, r.share, r.sequence) = (b.run_id, b.order_id, b.share, b.sequence)
    ) AS requests
    FROM batches b WHERE ${where}
    ORDER BY order_id, at_us, share, sequence LIMIT ${BATCHES_PER_READ}`;
  return rows.map(({ envelope, requests }) => ({
    ...decodeBatch(envelope),
    records: (JSON.parse(requests ?? '[]') as RequestRow[]).map(recordOf),
  }));
}

export async function* readBatches(
  client: Client,
  runId: string,
  step: number,
): AsyncGenerator<Batch> {
  for (let after = Prisma.empty; ;) {
    const batches = await selectBatches(
      client,
      Prisma.sql`run_id = ${runId} AND step = ${step} ${after}`,
    );
    yield* batches;
    if (batches.length < BATCHES_PER_READ) return;
    const { order, atUs, share, sequence } = batches.at(-1)!;
    after = Prisma.sql`AND (order_id, at_us, share, sequence) > (${order}, ${atUs}, ${share}, ${sequence})`;
  }
}

/**
 * Follows an order as it is stored. Each call gives some of the batches that have come since the
 * last, each share's in sequence: one that arrived early waits for those before it.
 */
export function followOrder(
  client: Client,
  runId: string,
  order: number,
  shares: number,
): () => Promise<Batch[]> {
  const next = new Array<number>(shares).fill(0);
  return async () => {
    const wanted = Prisma.sql`(run_id, order_id, share, sequence) IN (
      SELECT ${runId}::text, ${order}::int, (place - 1)::int, generate_series(first, first + ${BATCHES_PER_READ}::int)
      FROM unnest(${next}::int[]) WITH ORDINALITY AS shares (first, place))`;
    const inSequence: Batch[] = [];
    for (const batch of await selectBatches(client, wanted)) {
      if (batch.sequence !== next[batch.share]) continue;
      next[batch.share]!++;
      inSequence.push(batch);
    }
    return inSequence;
  };
}
