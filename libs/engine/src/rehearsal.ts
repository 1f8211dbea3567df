// Cold code adds milliseconds to the first stamps. So a thread first sends a short load to a server
// of its own on loopback, through all the code that the real load will use.
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { type Api, US_PER_S } from '@plimsoll/spec';
import { clockSince } from './clock.js';
import type { Part } from './parts.js';
import { createSender, type SenderOptions } from './sender.js';

const USERS = 4;
const EVENTS = 50;

const sse = (json: object): string => `data: ${JSON.stringify(json)}\n\n`;

const EVENT: Record<Api, (text: string) => string> = {
  chat: (content) => sse({ choices: [{ index: 0, delta: { content }, finish_reason: null }] }),
  completions: (text) => sse({ choices: [{ index: 0, text, finish_reason: null }] }),
  responses: (delta) => sse({ type: 'response.output_text.delta', delta }),
  messages: (text) => sse({ type: 'content_block_delta', delta: { type: 'text_delta', text } }),
  ollama: (content) => `${JSON.stringify({ message: { content }, done: false })}\n`,
  embeddings: () => ' ',
};

/** It is sent in two pieces, so that a response that spans reads is rehearsed too. */
function answerOf(api: Api): string[] {
  const type = api === 'ollama' ? 'application/x-ndjson' : 'text/event-stream';
  const events = Array.from({ length: EVENTS }, (_, i) => EVENT[api](i % 9 ? ' tide' : ' é\n'));
  if (api === 'chat' || api === 'completions') {
    events.push(sse({ choices: [{ index: 0, delta: {}, finish_reason: 'length' }] }));
  }
  const chunks = events.map((event) => `${Buffer.byteLength(event).toString(16)}\r\n${event}\r\n`);
  const head = `HTTP/1.1 200 OK\r\ncontent-type: ${type}\r\ntransfer-encoding: chunked\r\n\r\n`;
  return [head + chunks[0], `${chunks.slice(1).join('')}0\r\n\r\n`];
}

export async function rehearse(
  { setup, createTransport }: Pick<SenderOptions, 'setup' | 'createTransport'>,
  requests: number,
): Promise<void> {
  const [opening, rest] = answerOf(setup.target.api).map((text) => Buffer.from(text));
  const server = createServer({ noDelay: true }, (socket: Socket) => {
    socket.on('error', () => socket.destroy());
    socket.on('data', () => socket.write(opening!, () => setImmediate(() => socket.write(rest!))));
  });
  try {
    await once(server.listen(0, '127.0.0.1'), 'listening');
  } catch {
    // A sandbox may forbid listening. Cold code then shows as lag and stalls.
    return;
  }

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const load = { concurrency: USERS };
  const quota = { requests, afterUs: 0 };
  const order = { id: 0, step: 0, load, staggerUs: 0, quota, maxLengthUs: US_PER_S };
  const part: Part = { order, share: { index: 0, count: 1 }, maxInFlight: Infinity, answerUs: 1 };
  const request = { id: 'rehearsal', body: Buffer.from('{}'), inputTokens: 1, outputTokens: 1 };
  await new Promise<void>((resolve) => {
    const sender = createSender({
      setup: { ...setup, access: { ...setup.access, url, headers: {}, proxy: null } },
      part,
      createTransport,
      nextRequest: () => request,
      post: (result) => result.type === 'report' && result.report.ending && resolve(),
    });
    sender.start(clockSince(setup.originNs)());
  });
  server.close();
}
