import { makeRecord } from '@plimsoll/metrics';
import { createResponseReader, type Ending, type ResponseStart } from '../src/index.js';
import type { StreamCase } from './fixtures.js';

export type Options = Partial<ResponseStart> & { how?: Ending };

export function startReader(options: Options = {}) {
  const defaults = { api: 'chat', streamed: true, status: 200, headers: {} } as const;
  return createResponseReader({ ...defaults, redact: (text) => text, ...options });
}

/** Reads chunks as a transport would: from a buffer that is overwritten, and stopping when told. */
export function readTimed(writes: [atUs: number, bytes: Uint8Array][], options: Options = {}) {
  const reader = startReader(options);
  for (const [atUs, bytes] of writes) {
    const buffer = new Uint8Array(bytes);
    const wantsMore = reader.read(buffer, atUs);
    buffer.fill(0);
    if (!wantsMore) break;
  }
  const fields = reader.finish(options.how ?? 'end');
  return { ...makeRecord({ ...fields, streamed: options.streamed }), texts: fields.texts };
}

/** The first chunk arrives at 1 µs, the second at 2, and so on. */
export function readChunks(chunks: (string | Uint8Array)[], options?: Options) {
  return readTimed(
    chunks.map((chunk, i) => [i + 1, Buffer.from(chunk)]),
    options,
  );
}

export function optionsOf({ api, status, headers, end }: StreamCase): Options {
  const how = ({ finish: 'end', reset: 'reset', hang: 'timeout' } as const)[end.how];
  return { api, status, headers, how };
}

export const sse = (event: unknown) => `data: ${JSON.stringify(event)}\n\n`;
export const delta = (fields: unknown, rest = {}) => sse({ choices: [{ delta: fields }], ...rest });
export const finish = (reason: unknown) => sse({ choices: [{ delta: {}, finish_reason: reason }] });
export const DONE = 'data: [DONE]\n\n';
