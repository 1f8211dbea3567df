import { decodeTallies, type EncodedTallies, encodeTallies, mergeTallies } from '@plimsoll/metrics';
import type { Prisma } from './generated/client.js';

export interface HistogramKey {
  runId: string;
  step: number;
  region: string;
  fromUs: number;
}

/** Call it inside the transaction that stores the batch, so that both count once or not at all. */
export async function mergeHistogram(
  client: Prisma.TransactionClient,
  key: HistogramKey,
  tallies: EncodedTallies,
): Promise<void> {
  const where = { runId_step_fromUs_region: key };
  // This locks the row, so two workers' merges cannot overwrite each other.
  const row = await client.histogram.upsert({
    where,
    create: { ...key, batches: 1, tallies: JSON.stringify(tallies) },
    update: { batches: { increment: 1 } },
  });
  if (row.batches === 1) return;
  const parts = [JSON.parse(row.tallies) as EncodedTallies, tallies].map(decodeTallies);
  const merged = JSON.stringify(encodeTallies(mergeTallies(parts)));
  await client.histogram.updateMany({ where: key, data: { tallies: merged } });
}
