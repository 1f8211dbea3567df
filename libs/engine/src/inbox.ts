// Reads are stamped and set aside, and parsed only once every ready socket has been read. So the
// parsing of one stream does not delay the stamp of the next.

/** The most that one read takes. */
const READ_BYTES = 64 * 1024;
const HELD_BYTES = 1024 * 1024;
const MAX_HELD_READS = 4096;

export interface Addressee {
  /** The bytes are overwritten after the call. */
  receive(bytes: Buffer<ArrayBuffer>, start: number, end: number, atUs: number): void;
}

export interface Inbox {
  /** Where every socket reads to. */
  readBuffer: Buffer;
  /** Keeps the first `length` bytes of `readBuffer`. */
  hold(addressee: Addressee, length: number, atUs: number): void;
  /** Delivers what is held, in the order it was read. */
  flush(): void;
}

export function createInbox(): Inbox {
  const bytes = Buffer.alloc(READ_BYTES + HELD_BYTES);
  const addressees = new Array<Addressee | null>(MAX_HELD_READS).fill(null);
  const ends = new Uint32Array(MAX_HELD_READS);
  const stampsUs = new Float64Array(MAX_HELD_READS);
  let count = 0;
  let freeAt = READ_BYTES;

  function flush(): void {
    for (let i = 0, start = READ_BYTES; i < count; start = ends[i++]!) {
      addressees[i]!.receive(bytes, start, ends[i]!, stampsUs[i]!);
      addressees[i] = null;
    }
    count = 0;
    freeAt = READ_BYTES;
  }

  return {
    readBuffer: bytes.subarray(0, READ_BYTES),
    hold(addressee, length, atUs) {
      if (count === MAX_HELD_READS || freeAt + length > bytes.length) flush();
      bytes.copyWithin(freeAt, 0, length);
      freeAt += length;
      addressees[count] = addressee;
      ends[count] = freeAt;
      stampsUs[count++] = atUs;
    },
    flush,
  };
}
