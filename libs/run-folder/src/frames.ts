// A file of batches: each is its length, its CRC-32, then its bytes. The numbers are 32-bit, little-endian.
import { open } from 'node:fs/promises';
import { crc32 } from 'node:zlib';

const HEADER_BYTES = 8;
const READ_BYTES = 1 << 20;

export function frameOf(payload: Uint8Array): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(payload.length, 0);
  header.writeUInt32LE(crc32(payload), 4);
  return Buffer.concat([header, payload]);
}

/**
 * Yields each whole frame's payload, which stays good only until the next is asked for. A last
 * frame that is cut short is left out: that is how a killed process leaves its file.
 */
export async function* readFrames(path: string): AsyncGenerator<Uint8Array> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    let buffer = Buffer.allocUnsafe(READ_BYTES);
    for (let position = 0; position + HEADER_BYTES <= size;) {
      const { bytesRead } = await file.read(buffer, 0, buffer.length, position);
      if (bytesRead < HEADER_BYTES) return;
      const firstFrameBytes = HEADER_BYTES + buffer.readUInt32LE(0);
      if (position + firstFrameBytes > size) return;
      if (firstFrameBytes > buffer.length) {
        buffer = Buffer.allocUnsafe(firstFrameBytes);
        continue;
      }

      let at = 0;
      while (at + HEADER_BYTES <= bytesRead) {
        const end = at + HEADER_BYTES + buffer.readUInt32LE(at);
        if (end > bytesRead) break;
        const payload = buffer.subarray(at + HEADER_BYTES, end);
        if (crc32(payload) !== buffer.readUInt32LE(at + 4)) {
          throw new Error(`the checksum at byte ${position + at} is wrong`);
        }
        yield payload;
        at = end;
      }
      position += at;
    }
  } finally {
    await file.close();
  }
}
