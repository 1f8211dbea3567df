// The ways to a target: TLS, client certificates and proxies.
import dns from 'node:dns';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { setupFor } from '../test/setup.js';
import { inTurn, send, serve, STREAM, TRANSPORTS, urlOf } from '../test/sockets.js';
import { clockSince } from './clock.js';
import type { Failure, Listener } from './transport.js';

const [cert, key] = ['crt', 'key'].map((type) =>
  fileURLToPath(new URL(`../test/pems/localhost.${type}`, import.meta.url)),
);
const pems = { cert: readFileSync(cert), key: readFileSync(key), ca: readFileSync(cert) };
const answering: RequestListener = (_, response) => response.end(STREAM);
const threeOk = Array(3).fill({ outcome: 'ok', outputTokens: 2 });
const QUIET = {
  canWait: false,
  onWrite() {},
  onHead() {},
  onBody() {},
  onEnd() {},
  onFailure() {},
};

async function secureUrl(options = {}, handler = answering) {
  return `https://localhost:${await serve(createSecureServer({ ...pems, ...options }, handler))}`;
}

describe.each(['direct', 'undici'] as const)('%s transport', (transport) => {
  test('trusts a private CA, and names the server in the handshake', async () => {
    const names = new Set();
    const url = await secureUrl({}, (request, response) => {
      names.add((request.socket as TLSSocket).servername);
      // Long enough to take many TLS records and reads.
      response.end(`: ${'x'.repeat(3_000_000)}\n\n${STREAM}`);
    });
    const setup = setupFor(url, { target: { tls: { ca: cert } } });
    expect(await send(transport, setup, inTurn(3))).toMatchObject(threeOk);
    expect(names).toEqual(new Set(['localhost']));
  });

  test('checks the certificate against the name in a Host header', async () => {
    const names = new Set();
    const url = await secureUrl({}, (request, response) => {
      names.add((request.socket as TLSSocket).servername);
      answering(request, response);
    });
    const sendAs = (Host: string) => {
      const target = { tls: { ca: cert }, headers: { Host } };
      return send(transport, setupFor(url.replace('localhost', '127.0.0.1'), { target }));
    };
    expect(await sendAs('localhost:8443')).toMatchObject([{ outcome: 'ok' }]);
    expect(names).toEqual(new Set(['localhost']));
    expect(await sendAs('other.test')).toMatchObject([
      { errorCode: 'ERR_TLS_CERT_ALTNAME_INVALID', sentUs: null },
    ]);
  });

  test('sends nothing to a server that it does not trust', async () => {
    expect(await send(transport, setupFor(await secureUrl()))).toMatchObject([
      { outcome: 'network_error', errorCode: 'DEPTH_ZERO_SELF_SIGNED_CERT', sentUs: null },
    ]);
  });

  test('looks a name up once for connections that open together, and again for later ones', async () => {
    const url = await secureUrl();
    const lookups = vi.spyOn(dns, 'lookup');
    onTestFinished(() => lookups.mockRestore());
    const options = { url, tls: { ca: pems.ca.toString() }, headers: {}, nowUs: clockSince(0n) };
    const sockets = TRANSPORTS[transport]({ ...options, wake() {} });
    const openOne = () =>
      new Promise((onWrite) => {
        const connection = sockets.connect({ onReady() {}, onLost() {} });
        onTestFinished(() => connection.close());
        connection.send({ id: 'a', body: Buffer.from('{}') }, { ...QUIET, onWrite });
      });
    await Promise.all([openOne(), openOne(), openOne()]);
    expect(lookups).toHaveBeenCalledTimes(1);
    await openOne();
    expect(lookups).toHaveBeenCalledTimes(2);
  });

  test('presents a client certificate', async () => {
    const url = await secureUrl({ requestCert: true });
    const sendWith = (tls: object) =>
      send(transport, setupFor(url, { target: { tls } }), inTurn(3));
    expect(await sendWith({ ca: cert, cert, key })).toMatchObject(threeOk);
    expect(await sendWith({ ca: cert })).toMatchObject(Array(3).fill({ outcome: 'network_error' }));
  });
});

test('tunnels through HTTPS_PROXY, which sees no key', async () => {
  const url = await secureUrl();
  const heads: object[] = [];
  const proxy = createServer().on('connect', (request, socket) => {
    heads.push(request.headers);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    const upstream = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
    socket.pipe(upstream).pipe(socket);
  });
  const env = { HTTPS_PROXY: await urlOf(proxy), KEY: 'sk-12345678' };
  const setup = setupFor(url, { target: { tls: { ca: cert }, api_key_env: 'KEY' } }, env);
  expect(await send('undici', setup, inTurn(3))).toMatchObject(threeOk);
  expect(heads[0]).toMatchObject({ host: new URL(url).host });
  expect(JSON.stringify(heads)).not.toContain(env.KEY);
});

test('asks HTTP_PROXY for the whole URL', async () => {
  const asked: unknown[] = [];
  const url = await urlOf(createServer((_, response) => response.writeHead(500).end()));
  const proxy = createServer((request, response) => {
    asked.push(request.url);
    answering(request, response);
  });
  const setup = setupFor(url, {}, { HTTP_PROXY: await urlOf(proxy) });
  expect(await send('undici', setup, inTurn(3))).toMatchObject(threeOk);
  expect(asked).toEqual(Array(3).fill(`${url}/v1/chat/completions`));
});

describe.each(['http', 'https'])('over %s, the direct transport tells', (scheme) => {
  /** Sends one request, and then a second whose failure is returned. */
  async function secondFailure(closes: 'before the write' | 'after reading it') {
    let requests = 0;
    const handler: RequestListener = (request, response) => {
      request.resume().on('end', () => (requests++ ? request.socket.destroy() : response.end()));
    };
    const server = scheme === 'http' ? createServer(handler) : createSecureServer(pems, handler);
    const transport = TRANSPORTS.direct({
      url: `${scheme}://localhost:${await serve(server)}/`,
      tls: { ca: pems.ca.toString() },
      headers: {},
      nowUs: clockSince(0n),
      wake: () => setImmediate(transport.flush),
    });
    const connection = transport.connect({ onReady() {}, onLost() {} });
    const ask = (listener: Partial<Listener>) => {
      connection.send({ id: 'a', body: Buffer.from('{}') }, { ...QUIET, ...listener });
    };
    await new Promise((onEnd) => ask({ onEnd }));
    await new Promise((resolve) => setTimeout(resolve, 1));
    // Both happen in one turn of the event loop, so the client cannot have seen the close.
    if (closes === 'before the write') server.closeAllConnections();
    const { kind } = await new Promise<Failure>((onFailure) => ask({ onFailure }));
    return { kind, requests };
  }

  test('a socket that was closed already', async () => {
    expect(await secondFailure('before the write')).toEqual({ kind: 'reset', requests: 1 });
  });

  test('from a server that read the request and hung up', async () => {
    expect(await secondFailure('after reading it')).toEqual({ kind: 'other', requests: 2 });
  });
});
