import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';

/**
 * Sends items as fast as the client takes them. An error before the first becomes a problem
 * document. A later one breaks the connection, so that a part is never taken for the whole.
 */
export async function sendStream(
  reply: FastifyReply,
  type: string,
  items: AsyncIterable<string | Uint8Array>,
): Promise<void> {
  const iterator = items[Symbol.asyncIterator]();
  const first = await iterator.next();
  async function* all(): AsyncGenerator<string | Uint8Array> {
    if (first.done) return;
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  await reply.type(type).send(Readable.from(all(), { objectMode: false }));
}

/** Aborts when the client has gone, or has been answered. */
export function signalOf(reply: FastifyReply): AbortSignal {
  const controller = new AbortController();
  if (reply.raw.destroyed) controller.abort();
  reply.raw.once('close', () => controller.abort());
  return controller.signal;
}
