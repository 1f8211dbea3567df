// Left to the collector, long prompts force a full collection about once a second, and each stalls
// the stamps. Memory that is transferred to a closed port is freed at once.
import { MessageChannel } from 'node:worker_threads';

/** A body this long is not copied, and is freed as soon as it has been sent. */
export const LARGE_BODY_BYTES = 2048;

const { port1: nowhere } = new MessageChannel();
nowhere.close();

/** Nothing may use `body` afterwards, and no write of it may be pending. */
export function release(body: Uint8Array): void {
  const isLarge = body.length >= LARGE_BODY_BYTES && body.length === body.buffer.byteLength;
  if (isLarge) nowhere.postMessage(null, [body.buffer as ArrayBuffer]);
}
