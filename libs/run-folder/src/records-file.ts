// A JSON Lines file of records, opened as if it were a stored run.
import { basename } from 'node:path';
import { pipeline } from 'node:stream/promises';
import {
  type Batch,
  decodeBatch,
  encodeBatch,
  LOG_FORMAT,
  makeBatch,
  type RequestRecord,
  type StepLog,
  type StoredRun,
} from '@plimsoll/metrics';
import { type ImportedRecord, parseRecordLine } from '@plimsoll/report';
import { InputError, printable, VERSION } from '@plimsoll/spec';
import split from 'split2';
import { readText } from './text-file.js';

const MAX_LINE_CHARACTERS = 32_000_000;
/** Each step's region gets histograms of its own. */
const MAX_GROUPS = 1000;
const RECORDS_PER_BATCH = 256;

/** A pipe can be read only once, so a step's records are held, packed to a few bytes an event. */
interface HeldStep {
  log: StepLog;
  packed: Uint8Array[];
  unpackedByRegion: Map<string, RequestRecord[]>;
}

function createStep({ step, load, record }: ImportedRecord): HeldStep {
  const log: StepLog = {
    index: step,
    load,
    purpose: 'fixed',
    order: 0,
    shares: 1,
    startUs: record.dueUs,
    window: null,
    recoveryFromUs: null,
    endUs: record.dueUs,
    ending: 'planned',
    problems: [],
  };
  return { log, packed: [], unpackedByRegion: new Map() };
}

/** The window runs from the first measured request to the last response to one. */
function stretch(log: StepLog, { dueUs, endUs, phase }: RequestRecord): void {
  log.startUs = Math.min(log.startUs, dueUs);
  log.endUs = Math.max(log.endUs, dueUs + endUs);
  if (phase !== 'steady') return;
  log.window = {
    fromUs: Math.min(log.window?.fromUs ?? Infinity, dueUs),
    toUs: Math.max(log.window?.toUs ?? -Infinity, dueUs + endUs),
  };
}

function pack(step: HeldStep, region: string, records: RequestRecord[], last: boolean): void {
  const batch = makeBatch({
    step: step.log.index,
    sequence: step.packed.length,
    region,
    records,
    last,
  });
  // Lines may come in any order, so nothing is settled before the end.
  step.packed.push(encodeBatch({ ...batch, settledUs: -Number.MAX_SAFE_INTEGER }));
}

async function readSteps(path: string): Promise<Map<number, HeldStep>> {
  const steps = new Map<number, HeldStep>();
  let groups = 0;
  let lineNumber = 0;

  function hold(imported: ImportedRecord): void {
    const step = steps.get(imported.step) ?? createStep(imported);
    steps.set(imported.step, step);
    stretch(step.log, imported.record);
    if (!step.unpackedByRegion.has(imported.region) && ++groups > MAX_GROUPS) {
      throw new InputError(`steps times regions pass the limit of ${MAX_GROUPS}. Split the file.`);
    }
    const records = step.unpackedByRegion.get(imported.region) ?? [];
    step.unpackedByRegion.set(imported.region, records);
    if (records.push(imported.record) === RECORDS_PER_BATCH) {
      pack(step, imported.region, records.splice(0), false);
    }
  }

  const atLine = (line: number, cause: string): InputError =>
    new InputError(`${printable(path)} line ${line}: ${cause}`);

  function readLine(line: string): undefined {
    lineNumber++;
    // Joining files leaves each one's byte order mark, which `trim` takes for a space.
    const json = line.trim();
    try {
      if (json) hold(parseRecordLine(json));
    } catch (error) {
      throw error instanceof InputError ? atLine(lineNumber, error.message) : error;
    }
  }

  try {
    const lines = split(/\r\n|\n|\r(?!$)/, readLine, { maxLength: MAX_LINE_CHARACTERS });
    await pipeline(readText(path), lines.resume());
  } catch (error) {
    if (!(error instanceof Error) || error.message !== 'maximum buffer reached') throw error;
    const cause = `this is past the limit of ${MAX_LINE_CHARACTERS / 1e6} million characters. Put one record on each line.`;
    throw atLine(lineNumber + 1, cause);
  }
  return steps;
}

export async function openRecordsFile(path: string): Promise<StoredRun> {
  const steps = await readSteps(path);
  if (steps.size === 0) {
    throw new InputError(`${printable(path)} holds no records. Write some with plimsoll export.`);
  }
  for (const step of steps.values()) {
    [...step.unpackedByRegion].forEach(([region, records], i, all) =>
      pack(step, region, records.splice(0), i === all.length - 1),
    );
  }

  return {
    log: {
      format: LOG_FORMAT,
      id: basename(path),
      version: VERSION,
      startedAt: null,
      spec: null,
      target: null,
      workers: [],
      steps: [...steps.values()].map(({ log }) => log).sort((a, b) => a.index - b.index),
      ending: { how: 'completed', problem: null },
    },
    *readBatches(index): Generator<Batch> {
      for (const bytes of steps.get(index)?.packed ?? []) yield decodeBatch(bytes);
    },
  };
}
