import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { InputError, messageOf, printable } from '@plimsoll/spec';
import { createModel } from '../model.js';
import type { Profile } from '../profile.js';
import { inRealTime } from './real-time.js';
import { createRoutes } from './routes.js';

/** Past the listen backlog, a burst of connections would wait a second for a retry. */
const BACKLOG = 8192;
const KEEP_ALIVE_MS = 120_000;

export interface SimulatorOptions {
  /** 0 takes any free port. */
  port: number;
  host?: string;
  profile: Profile;
  seed: number;
}

export interface Simulator {
  url: string;
  /** Breaks off any answers under way. */
  close(): Promise<void>;
}

function listenError(error: unknown, host: string, port: number): InputError {
  if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') {
    return new InputError(
      `Port ${port} is in use. Choose another with --port, or any free one with --port 0.`,
    );
  }
  return new InputError(
    printable(`Cannot listen on ${host}, port ${port} (${messageOf(error)}). `) +
      'Check --host and --port.',
  );
}

export async function startSimulator(options: SimulatorOptions): Promise<Simulator> {
  const { port, host = '127.0.0.1', profile, seed } = options;
  const model = createModel(profile, seed);
  const routes = createRoutes(model, inRealTime(model));
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, routes);
  try {
    await once(server.listen({ port, host, backlog: BACKLOG }), 'listening');
  } catch (error) {
    throw listenError(error, host, port);
  }

  const bound = server.address() as AddressInfo;
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${bound.port}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
