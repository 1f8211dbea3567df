import { once } from 'node:events';
import { createServer, type RequestListener, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StreamCase } from './fixtures.js';

export interface TestServer {
  url: string;
  port: number;
  close(): Promise<void>;
}

/** Starts a server, or a plain one for a handler, on a free loopback port. */
export async function listen(
  serverOrHandler: Server | RequestListener,
  host = '127.0.0.1',
): Promise<TestServer> {
  const server =
    typeof serverOrHandler === 'function' ? createServer(serverOrHandler) : serverOrHandler;
  await once(server.listen(0, host), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${port}`,
    port,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

/** Plays a case as the answer to a request that has just arrived. */
export async function replay(script: StreamCase, response: ServerResponse, timeScale = 1) {
  const startMs = performance.now();
  const until = (atMs: number) =>
    sleep(Math.max(0, startMs + atMs * timeScale - performance.now()));
  await until(script.headers_at_ms);
  response.writeHead(script.status, script.headers).flushHeaders();
  for (const { at_ms, bytes } of script.writes) {
    await until(at_ms);
    if (response.destroyed) return;
    response.write(bytes);
  }
  await until(script.end.at_ms);
  if (script.end.how === 'finish') response.end();
  if (script.end.how === 'reset') response.destroy();
}

/** Answers every request with the case. A `timeScale` of 0 keeps its order and drops its waits. */
export function startReplayServer(script: StreamCase, timeScale = 1): Promise<TestServer> {
  return listen((request, response) => {
    request.resume();
    void replay(script, response, timeScale);
  });
}
