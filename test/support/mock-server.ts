// A chat endpoint that answers as a script says, and logs what it receives.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';

export interface Received {
  /** Its place in order of arrival, from 0. */
  index: number;
  /** Its place in the client's schedule, which ends its id. */
  seq: number;
  id: string;
  atMs: number;
  headers: IncomingHttpHeaders;
  words: string[];
  /** How many requests its socket had carried before. */
  reuses: number;
}

export interface Answer {
  /** Nothing is sent until this resolves. */
  after?: Promise<unknown>;
  ttftMs?: number;
  gapMs?: number;
  /** The default is the request's cap. */
  tokens?: number;
  /** The tokens of each write. */
  perWrite?: number;
  /** Goes silent, with the socket open, after this many tokens. */
  hangAfter?: number;
  text?: string;
  /** Fields that replace the true ones. Null sends no usage. */
  usage?: object | null;
  /** Closes the socket this long after the answer, with no notice. */
  closeAfterMs?: number;
  /** Takes the place of the stream. */
  send?: (response: ServerResponse) => void;
}

export const HANG: Answer = { hangAfter: 0 };

export function refuse(status: number, message: string, headers = {}): Answer {
  return {
    send(response) {
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      response.end(JSON.stringify({ error: { message } }));
    },
  };
}

const event = (data: object) => `data: ${JSON.stringify(data)}\n\n`;

async function stream(response: ServerResponse, answer: Answer, request: Received, cap: number) {
  const { ttftMs = 0, gapMs = 2, tokens = cap, perWrite = 1, text = ' word', usage } = answer;
  const { socket } = response;
  const startMs = performance.now();
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
  for (let sent = 0; sent < tokens && !response.destroyed; sent += perWrite) {
    if (sent === answer.hangAfter) return;
    // Timers can fire a little early, and tests rely on an answer never being so.
    const dueMs = startMs + ttftMs + sent * gapMs;
    do await sleep(Math.max(1, dueMs - performance.now()));
    while (performance.now() < dueMs);
    response.write(event({ choices: [{ index: 0, delta: { content: text } }] }).repeat(perWrite));
  }
  response.write(event({ choices: [{ index: 0, delta: {}, finish_reason: 'length' }] }));
  const counts = { prompt_tokens: request.words.length, completion_tokens: tokens, ...usage };
  if (usage !== null) response.write(event({ choices: [], usage: counts }));
  response.end('data: [DONE]\n\n', () => {
    if (answer.closeAfterMs === 0) socket.destroy();
    else if (answer.closeAfterMs) closeIfIdle(socket, answer.closeAfterMs);
  });
}

function closeIfIdle(socket, afterMs: number) {
  const { bytesRead } = socket;
  setTimeout(() => socket.bytesRead === bytesRead && socket.destroy(), afterMs);
}

/** Starts a server that lives until the test ends. `/metrics` gives vLLM's queue depth. */
export async function startMock(script: (request: Received) => Answer = () => ({})) {
  const received: Received[] = [];
  const state = { open: 0, mostOpen: 0, queueDepth: 0 };
  const uses = new WeakMap<object, number>();

  const server = createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
    if (request.url === '/metrics') {
      return response.end(`vllm:num_requests_waiting{engine="0"} ${state.queueDepth}\n`);
    }
    if (request.method !== 'POST') return response.writeHead(404).end();
    const body = await json(request).catch(() => null);
    if (!body) return;

    const id = String(request.headers['x-request-id']);
    const entry = {
      index: received.length,
      seq: Number(id.split('-').at(-1)),
      id,
      atMs: performance.now(),
      headers: request.headers,
      words: body.messages.at(-1).content.trim().split(/\s+/),
      reuses: uses.get(request.socket) ?? 0,
    };
    received.push(entry);
    uses.set(request.socket, entry.reuses + 1);
    state.mostOpen = Math.max(state.mostOpen, ++state.open);
    response.on('close', () => state.open--);

    const answer = script(entry);
    await answer.after;
    if (answer.send) return answer.send(response);
    await stream(response, answer, entry, body.max_tokens ?? body.max_completion_tokens);
  });

  async function close() {
    if (!server.listening) return;
    const closed = once(server.close(), 'close');
    server.closeAllConnections();
    await closed;
  }

  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }), 'listening');
  onTestFinished(close);
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    received,
    state,
    close,
    untilReceived: (count: number) => until(() => received.length >= count),
  };
}

export async function until(condition: () => boolean | Promise<boolean>) {
  await expect.poll(condition, { interval: 10, timeout: 60_000 }).toBe(true);
}
