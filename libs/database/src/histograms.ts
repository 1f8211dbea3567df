import {
  decodeTallies,
  type EncodedTallies,
  encodeTallies,
  mergeTallies,
  type Tallies,
} from '@plimsoll/metrics';
import type { Prisma } from './generated/client.js';

export interface HistogramPart {
  step: number;
  region: string;
  fromUs: number;
  tallies: EncodedTallies;
}

function* decoded(parts: EncodedTallies[]): Generator<Tallies> {
  for (const part of parts) yield decodeTallies(part);
}

/** Call it inside the transaction that stores their batches, so that both count once or not at all. */
export async function mergeHistograms(
  client: Prisma.TransactionClient,
  runId: string,
  parts: HistogramPart[],
): Promise<void> {
  const groups = new Map<string, HistogramPart[]>();
  for (const part of parts) {
    const name = `${part.step} ${part.region} ${part.fromUs}`;
    groups.set(name, [...(groups.get(name) ?? []), part]);
  }

  // In one order for everyone, or two workers could each wait for a row that the other holds.
  for (const name of [...groups.keys()].sort()) {
    const group = groups.get(name)!;
    const { step, region, fromUs } = group[0]!;
    const key = { runId, step, region, fromUs };
    // This locks the row, so two workers' merges cannot overwrite each other.
    const row = await client.histogram.upsert({
      where: { runId_step_fromUs_region: key },
      create: { ...key, batches: group.length, tallies: '' },
      update: { batches: { increment: group.length } },
    });
    const all = group.map(({ tallies }) => tallies);
    if (row.tallies) all.push(JSON.parse(row.tallies) as EncodedTallies);
    const tallies = JSON.stringify(encodeTallies(mergeTallies(decoded(all))));
    await client.histogram.updateMany({ where: key, data: { tallies } });
  }
}
