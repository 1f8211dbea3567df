import { Decompress } from 'fflate';

/** Deflate can grow a thousandfold, so it is fed in pieces and can be stopped between them. */
const PIECE_BYTES = 1024;

/**
 * Undoes gzip or deflate at once, so that each event keeps the time of the read that brought it.
 * It throws on damaged data, and stops when `onData` returns false.
 */
export function createInflater(onData: (data: Uint8Array) => boolean): (chunk: Uint8Array) => void {
  let isWanted = true;
  const stream = new Decompress((data) => {
    isWanted &&= onData(data);
  });
  return (chunk) => {
    for (let at = 0; isWanted && at < chunk.length; at += PIECE_BYTES) {
      // A copy, because the stream keeps what it cannot use yet.
      stream.push(new Uint8Array(chunk.subarray(at, at + PIECE_BYTES)));
    }
  };
}
