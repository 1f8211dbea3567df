import type { Batch, LoadSource, RunLog, RunStore } from '@plimsoll/metrics';
import { driveAndScore, type RunOptions } from '@plimsoll/run';
import { parseSpec, type SeededSpec, withSeed } from '@plimsoll/spec';
import { type JudgedRun, judgeRun } from '@plimsoll/sweep';

export interface MemoryStore extends RunStore {
  readBatches(step: number): Batch[];
}

export function memoryStore(onSave: (log: RunLog) => void = () => {}): MemoryStore {
  const batchesByStep: Batch[][] = [];
  return {
    saveLog: (log) => Promise.resolve(onSave(log)),
    addBatch: (batch) => Promise.resolve(void (batchesByStep[batch.step] ??= []).push(batch)),
    readBatches: (step) => batchesByStep[step] ?? [],
  };
}

/** Nothing is sent anywhere, so the URL only has to be one. */
export function virtualSpec(settings: object, seed: number): SeededSpec {
  return withSeed(parseSpec({ target: { url: 'http://virtual.invalid' }, ...settings, seed }));
}

export async function runVirtually(
  spec: SeededSpec,
  source: LoadSource,
  options: Partial<RunOptions> & { store?: MemoryStore } = {},
): Promise<JudgedRun & { log: RunLog }> {
  const { store = memoryStore(), signal = new AbortController().signal } = options;
  const identity = { id: 'virtual', startedAt: new Date(0).toISOString() };
  const { log, scores, rules } = await driveAndScore({
    ...identity,
    ...options,
    spec,
    source,
    store,
    signal,
  });
  return { log, ...judgeRun(scores, rules) };
}
