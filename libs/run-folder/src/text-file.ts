// Users' text files.
import { createReadStream } from 'node:fs';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { InputError, messageOf, printable } from '@plimsoll/spec';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file or folder. Check the path.',
  ENOTDIR: 'part of the path is a file, not a folder. Check the path.',
  EEXIST: 'this is a file, not a folder. Name another.',
  EISDIR: 'this is a folder. Name a file.',
  EACCES: 'permission was denied. Change its mode, or name another.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'this is not UTF-8 text. Unpack it, or save it as UTF-8.',
};

export function fileError(path: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
  return new InputError(printable(`${path}: ${cause}`));
}

/** A file's text in pieces. The path `-` is standard input. */
export async function* readText(path: string): AsyncGenerator<string> {
  const source = path === '-' ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 });
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  try {
    for await (const bytes of source as AsyncIterable<Buffer>) {
      decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true });
      yield decoder.decode(bytes, { stream: true });
    }
    if (decoder) yield decoder.decode();
  } catch (error) {
    throw fileError(path, error);
  }
}
