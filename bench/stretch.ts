// A long run's folder without the wait: a measured run's batches, repeated end to end in time.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { createRunFolder, openRunFolder } from '@plimsoll/run-folder';
import { scratch } from './processes.js';

export async function stretch(
  source: string,
  times: number,
): Promise<{ folder: string; events: number }> {
  const run = openRunFolder(source);
  const step = run.log.steps[0]!;
  const lengthUs = step.endUs - step.startUs;
  const addedUs = (times - 1) * lengthUs;
  const window = { ...step.window!, toUs: step.window!.toUs + addedUs };
  const folder = mkdtempSync(join(scratch, 'stretched-'));
  const store = createRunFolder(folder);
  await store.saveLog({ ...run.log, steps: [{ ...step, window, endUs: step.endUs + addedUs }] });

  let sequence = 0;
  let events = 0;
  for (let copy = 0; copy < times; copy++) {
    const shiftUs = copy * lengthUs;
    for await (const batch of run.readBatches(0)) {
      for (const record of batch.records) {
        record.dueUs += shiftUs;
        events += record.events.atUs.length;
      }
      batch.atUs += shiftUs;
      batch.settledUs += shiftUs;
      batch.sequence = sequence++;
      batch.last &&= copy === times - 1;
      await store.addBatch(batch);
    }
  }
  return { folder, events };
}
