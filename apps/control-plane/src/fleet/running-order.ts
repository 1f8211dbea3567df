// An order that the fleet is carrying out, as the batches that reach the database show it.
import type { Batch, RunningOrder } from '@plimsoll/metrics';
import type { Problem } from '@plimsoll/spec';
import { type Crew, lossOf, type Seat } from './crew.js';

/** A worker may keep its lease and still deliver nothing. This is how long it can hold a run up. */
const DELIVER_WITHIN_MS = 60_000;

export interface StartedOrder {
  crew: Pick<Crew, 'changed' | 'read' | 'dismiss'>;
  /** By share. */
  seats: Seat[];
  startUs: number;
  readNewBatches: () => Promise<Batch[]>;
  tellAllToStop: () => Promise<void>;
}

export function runningOrder({
  crew,
  seats,
  startUs,
  readNewBatches,
  tellAllToStop,
}: StartedOrder): RunningOrder {
  /** For each share that has not sent its last batch, when it must next be heard from. */
  const dueByMs = new Map(seats.map((_, share) => [share, performance.now() + DELIVER_WITHIN_MS]));
  let losses: Problem[] = [];
  let stopping: Promise<void> | null = null;

  function stop(): void {
    stopping ??= tellAllToStop();
    // The loop below awaits it, and throws there.
    stopping.catch(() => {});
  }

  async function readSeats(): Promise<Seat[]> {
    const byId = new Map((await crew.read()).map((seat) => [seat.id, seat]));
    const now = seats.map(({ id }) => byId.get(id)!);
    losses = now.map(lossOf).filter((loss) => loss !== null);
    return now;
  }

  async function* batches(): AsyncGenerator<Batch> {
    while (dueByMs.size > 0) {
      const changed = crew.changed();
      // Seats first: a lease that had ended by then has no batch that the next read misses.
      const now = await readSeats();
      // With part of its load gone the step cannot count, so the rest is not worth sending.
      if (losses.length > 0) stop();
      await stopping;

      const fresh = await readNewBatches();
      for (const batch of fresh) {
        if (batch.last) dueByMs.delete(batch.share);
        else if (!stopping) dueByMs.set(batch.share, performance.now() + DELIVER_WITHIN_MS);
        yield batch;
      }
      const overdue = now.filter(
        ({ state }, share) =>
          state === 'held' && performance.now() > (dueByMs.get(share) ?? Infinity),
      );
      if (overdue.length > 0) await crew.dismiss(overdue);
      if (fresh.length === 0)
        now.forEach(({ state }, share) => state === 'ended' && dueByMs.delete(share));
      if (dueByMs.size > 0 && fresh.length <= seats.length) await changed;
    }
    await stopping;
    // A worker that leaves says so before its last batch, so that has been stored by now.
    await readSeats();
  }

  return { startUs, shares: seats.length, batches: batches(), stop, losses: () => losses };
}
