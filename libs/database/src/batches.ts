// Batches as rows: one for the batch, and one for each of its requests.
import {
  type Batch,
  decodeBatch,
  encodeBatch,
  makeRecord,
  packEvents,
  type RequestRecord,
  unpackEvents,
} from '@plimsoll/metrics';
import { Prisma, type Request } from './generated/client.js';

type Client = Prisma.TransactionClient;
type Bytes = Uint8Array<ArrayBuffer>;

const BATCHES_PER_READ = 50;

/** PostgreSQL's text cannot hold a zero byte, and a target may send one. */
export function storableText(text: string | null): string | null {
  return text && text.replaceAll('\0', '\ufffd');
}

function requestRows(runId: string, batch: Batch): Prisma.RequestCreateManyInput[] {
  const { order, share, sequence } = batch;
  return batch.records.map((record, position) => ({
    ...record,
    runId,
    order,
    share,
    sequence,
    position,
    error: storableText(record.error),
    errorCode: storableText(record.errorCode),
    finishReason: storableText(record.finishReason),
    events: packEvents(record.events) as Bytes,
  }));
}

function recordOf(row: Request): RequestRecord {
  return makeRecord({ ...row, events: unpackEvents(row.events) } as RequestRecord);
}

type BatchKey = Pick<Batch, 'order' | 'share' | 'sequence'>;

const nameOf = ({ order, share, sequence }: BatchKey): string => `${order}/${share}/${sequence}`;

/** Call it inside a transaction. Gives the batches that were new; the rest change nothing. */
export async function insertBatches(
  client: Client,
  runId: string,
  batches: Batch[],
): Promise<Batch[]> {
  const byName = new Map(batches.map((batch) => [nameOf(batch), batch]));
  const data = [...byName.values()].map((batch) => {
    const { order, share, sequence, step, region, atUs } = batch;
    const envelope = encodeBatch({ ...batch, records: [] }) as Bytes;
    return { runId, order, share, sequence, step, region, atUs, envelope };
  });
  const select = { order: true, share: true, sequence: true };
  const keys = await client.batch.createManyAndReturn({ data, select, skipDuplicates: true });
  const fresh = keys.map((key) => byName.get(nameOf(key))!);
  const requests = fresh.flatMap((batch) => requestRows(runId, batch));
  if (requests.length > 0) await client.request.createMany({ data: requests });
  return fresh;
}

async function withRecords(client: Client, runId: string, batches: Batch[]): Promise<Batch[]> {
  if (batches.length === 0) return [];
  const rows = await client.request.findMany({
    where: { OR: batches.map(({ order, share, sequence }) => ({ runId, order, share, sequence })) },
    orderBy: { position: 'asc' },
  });
  const byName = new Map(batches.map((batch) => [nameOf(batch), batch]));
  for (const row of rows) byName.get(nameOf(row))!.records.push(recordOf(row));
  return batches;
}

/** A step's batches in the order that they were cut, which does not depend on how they arrived. */
export async function* readBatches(
  client: Client,
  runId: string,
  step: number,
): AsyncGenerator<Batch> {
  for (let after = Prisma.empty; ;) {
    const rows = await client.$queryRaw<{ envelope: Uint8Array }[]>`
      SELECT envelope FROM batches WHERE run_id = ${runId} AND step = ${step} ${after}
      ORDER BY order_id, at_us, share, sequence LIMIT ${BATCHES_PER_READ}`;
    const batches = rows.map(({ envelope }) => decodeBatch(envelope));
    yield* await withRecords(client, runId, batches);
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
    const wanted = next.map((from, share) => ({
      runId,
      order,
      share,
      sequence: { gte: from, lt: from + BATCHES_PER_READ },
    }));
    const rows = await client.batch.findMany({
      where: { OR: wanted },
      orderBy: [{ atUs: 'asc' }, { sequence: 'asc' }],
      select: { share: true, sequence: true, envelope: true },
    });
    const reached = [...next];
    const inSequence: Batch[] = [];
    for (const { share, sequence, envelope } of rows) {
      if (sequence !== reached[share] || inSequence.length === BATCHES_PER_READ) continue;
      reached[share]++;
      inSequence.push(decodeBatch(envelope));
    }
    const batches = await withRecords(client, runId, inSequence);
    // Only now, so that a call which failed can be made again.
    Object.assign(next, reached);
    return batches;
  };
}
