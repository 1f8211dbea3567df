import { Decompress } from 'fflate';

/** Deflate can grow a thousandfold, so it is fed in pieces and can be stopped between them. */
const PIECE_BYTES = 1024;
/** Input that gives no output, such as a header without end, is kept and searched again each time. */
const MAX_BARREN_BYTES = 256 * 1024;

/**
 * Undoes gzip or deflate at once, so that each event keeps the time of the read that brought it.
 * It throws on damaged data, and stops when `onData` returns false.
 */
export function createInflater(onData: (data: Uint8Array) => boolean): (chunk: Uint8Array) => void {
  let isWanted = true;
  let barrenBytes = 0;
  const stream = new Decompress((data) => {
    if (data.length > 0) barrenBytes = 0;
    isWanted &&= onData(data);
  });
  return (chunk) => {
    for (let at = 0; isWanted && at < chunk.length; at += PIECE_BYTES) {
      // A copy, because the stream keeps what it cannot use yet.
      const piece = new Uint8Array(chunk.subarray(at, at + PIECE_BYTES));
      barrenBytes += piece.length;
      if (barrenBytes > MAX_BARREN_BYTES) throw new Error('the compressed data gives no output');
      stream.push(piece);
    }
  };
}
