// A batch as bytes, between threads, on the wire and in a run folder: MessagePack, with the records
// as rows. docs/formats.md describes the layout.
import { Decoder, Encoder } from '@msgpack/msgpack';
import { z } from 'zod';
import type { Batch } from './batch.js';
import { packEvents, unpackEvents } from './pack-events.js';
import { makeRecord, OUTCOMES, PHASES, type RequestRecord, TOKEN_SOURCES } from './record.js';

export const BATCH_FORMAT = 1;

const count = z.number().min(0);
const maybeCount = count.nullable();
const maybeText = z.string().nullable();

/** A row holds these fields in this order, so new ones go at the end. */
const FIELDS = {
  id: maybeText,
  dueUs: z.number(),
  sentUs: maybeCount,
  endUs: count,
  lagUs: count,
  queuedUs: count,
  connectUs: maybeCount,
  resends: count,
  outcome: z.enum(OUTCOMES),
  httpStatus: maybeCount,
  error: maybeText,
  errorCode: maybeText,
  retryAfterUs: maybeCount,
  finishReason: maybeText,
  streamed: z.boolean(),
  askedInputTokens: maybeCount,
  askedOutputTokens: maybeCount,
  inputTokens: maybeCount,
  outputTokens: count,
  reasoningTokens: maybeCount,
  cachedTokens: maybeCount,
  tokenSource: z.enum(TOKEN_SOURCES),
  eventTokensInferred: z.boolean(),
  events: z.instanceof(Uint8Array).transform(unpackEvents),
  phase: z.enum(PHASES).nullable(),
} satisfies { [K in keyof RequestRecord]: z.ZodType<RequestRecord[K]> };

const FIELD_NAMES = Object.keys(FIELDS) as (keyof RequestRecord)[];

function toRow(record: RequestRecord): unknown[] {
  return FIELD_NAMES.map((name) => (name === 'events' ? packEvents(record.events) : record[name]));
}

function fromRow(row: unknown[]): RequestRecord {
  const record: Record<keyof RequestRecord, unknown> = makeRecord({});
  FIELD_NAMES.forEach((name, column) => (record[name] = row[column]));
  return record as RequestRecord;
}

const index = z.int().min(0);
const batchSchema = z.object({
  step: index,
  order: index,
  share: index,
  sequence: index,
  region: z.string(),
  atUs: z.number(),
  settledUs: z.number(),
  last: z.boolean(),
  records: z.array(z.tuple(Object.values<z.ZodType>(FIELDS) as [z.ZodType]).transform(fromRow)),
  inFlight: index,
  waitingSinceUs: z.array(z.number()),
  threads: index,
  stalls: z.array(z.object({ atUs: z.number(), lengthUs: count })),
  serverSamples: z.array(
    z.object({ atUs: z.number(), source: index, queueDepth: maybeCount, error: maybeText }),
  ),
}) satisfies z.ZodType<Batch>;

const encoder = new Encoder();
const decoder = new Decoder();

export function encodeBatch(batch: Batch): Uint8Array {
  return encoder.encode([BATCH_FORMAT, { ...batch, records: batch.records.map(toRow) }]);
}

/** Throws if the bytes are not a whole batch of a known format. */
export function decodeBatch(bytes: Uint8Array): Batch {
  const [format, body] = z.tuple([z.int(), z.unknown()]).parse(decoder.decode(bytes));
  if (format !== BATCH_FORMAT) {
    throw new Error(`the batch has format ${format}, and this release reads ${BATCH_FORMAT}`);
  }
  return batchSchema.parse(body);
}
