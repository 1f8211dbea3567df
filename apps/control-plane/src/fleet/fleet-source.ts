// The fleet as a run's source of load.
import type { Directive } from '@plimsoll/api';
import { followOrder, type PrismaClient } from '@plimsoll/database';
import type { LoadSource, RunningOrder, WorkerLog } from '@plimsoll/metrics';
import { type LoadOrder, RunError, type TargetProfile, US_PER_MS } from '@plimsoll/spec';
import { clockUs } from '../core/clock.js';
import { type Crew, lossOf, type Seat } from './crew.js';
import { gather } from './gather.js';
import { runningOrder } from './running-order.js';

const PREPARE_WITHIN_MS = 120_000;
/** Time for the start to reach every worker, beside the network's own delay. */
const START_LEAD_US = 400 * US_PER_MS;

type Sending = Omit<Extract<Directive, { task: 'send' }>, 'task' | 'target' | 'share'>;

function workerLog({ worker, status }: Seat): WorkerLog {
  const { name, region, version } = worker!;
  const { offsetUs, errorUs } = status.clock!;
  return {
    name,
    region,
    version,
    threads: status.prepared!.threads,
    clockOffsetUs: offsetUs,
    clockErrorUs: errorUs,
  };
}

export function createFleetSource(
  prisma: PrismaClient,
  crew: Crew,
  onNote: (message: string) => void,
): LoadSource {
  const { runId, originUs } = crew.assignment;
  const nowUs = (): number => clockUs() - originUs;
  /** Those that the run still has, by share. */
  let seats: Seat[] = [];
  let target: TargetProfile;

  /** Reads the seats again, and drops the lost. Throws if that leaves a region with none. */
  async function refresh(): Promise<void> {
    const ids = new Set(seats.map(({ id }) => id));
    const now = (await crew.read()).filter(({ id }) => ids.has(id));
    seats = now.filter((seat) => !lossOf(seat));
    const regionsLeft = new Set(seats.map(({ region }) => region));
    const last = now.find(({ region }) => !regionsLeft.has(region));
    if (last) throw new RunError(lossOf(last)!);
  }

  /** The worker's own timeouts bound this wait, and its lease does if the worker is gone. */
  async function preflight(seat: Seat, signal: AbortSignal): Promise<TargetProfile> {
    await crew.direct([seat], () => ({ task: 'preflight' }));
    for (let notesSaid = 0; ;) {
      signal.throwIfAborted();
      const changed = crew.changed();
      const now = (await crew.read()).find(({ id }) => id === seat.id)!;
      now.status.notes.slice(notesSaid).forEach((note) => onNote(note));
      notesSaid = now.status.notes.length;
      if (now.status.target) return now.status.target;
      const loss = lossOf(now);
      if (loss) throw new RunError(loss);
      await changed;
    }
  }

  function tell(to: Seat[], sending: Sending): Promise<void> {
    const count = to.length;
    return crew.direct(to, (index) => ({
      task: 'send',
      target,
      share: { index, count },
      ...sending,
    }));
  }

  /** Resolves once every worker is ready. If one is lost meanwhile, its share is dealt to the rest. */
  async function prepare(order: LoadOrder | null, signal: AbortSignal): Promise<void> {
    for (let told = 0, deadlineMs = 0; ;) {
      signal.throwIfAborted();
      const changed = crew.changed();
      await refresh();
      if (told !== seats.length) {
        await tell(seats, { order, startUs: null, stop: false });
        told = seats.length;
        deadlineMs = performance.now() + PREPARE_WITHIN_MS;
      }
      const unready = seats.filter(
        ({ status: { prepared } }) =>
          prepared?.shares !== told || prepared.order !== (order?.id ?? null),
      );
      if (unready.length === 0) return;
      if (performance.now() > deadlineMs) await crew.dismiss(unready);
      await changed;
    }
  }

  return {
    nowUs,

    async open(signal) {
      seats = await gather(crew, signal, onNote);
      target = await preflight(seats[0]!, signal);
      await prepare(null, signal);
      return { target, workers: seats.map(workerLog) };
    },

    async start(order, signal): Promise<RunningOrder> {
      await prepare(order, signal);
      const senders = seats;
      // A clock's error is half a round trip, and a directive may take a trip and a half.
      const delayUs = 4 * Math.max(...senders.map(({ status }) => status.clock!.errorUs));
      const startUs = Math.round(nowUs() + START_LEAD_US + delayUs);
      await tell(senders, { order, startUs, stop: false });
      return runningOrder({
        crew,
        seats: senders,
        startUs,
        readNewBatches: followOrder(prisma, runId, order.id, senders.length),
        tellAllToStop: () => tell(senders, { order, startUs, stop: true }),
      });
    },

    close: async () => crew.dismiss(await crew.read()),
  };
}
