// Throwaway PostgreSQL and Redis servers.
import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import getPort from 'get-port';
import { type Server, startProgram } from './servers.js';

/** Debian keeps these programs off the PATH, in a folder for each version. */
function postgresProgram(name: string): string {
  const root = '/usr/lib/postgresql';
  const version = existsSync(root) && readdirSync(root).sort().at(-1);
  return version ? join(root, version, 'bin', name) : name;
}

/** PostgreSQL refuses to run as root. */
function postgresUser() {
  if (process.getuid?.() !== 0) return null;
  const id = (flag: string) => Number(execFileSync('id', [flag, 'postgres']));
  return { uid: id('-u'), gid: id('-g') };
}

export async function startPostgres(): Promise<Server> {
  const port = await getPort({ host: '127.0.0.1' });
  const folder = mkdtempSync(join(tmpdir(), 'plimsoll-postgres-'));
  const user = postgresUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  const initArgs = ['-D', folder, '-A', 'trust', '-U', 'postgres', '-E', 'UTF8', '--no-sync'];
  execFileSync(postgresProgram('initdb'), initArgs, options);
  const stop = await startProgram(
    postgresProgram('postgres'),
    ['-D', folder, '-h', '127.0.0.1', '-p', String(port), '-k', folder, '-F'],
    (output) => output.includes('ready to accept connections'),
    { ...options, env: { ...process.env, LC_ALL: 'C' } },
  );
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    stop: () => stop().then(() => rmSync(folder, { recursive: true })),
  };
}

export async function startRedis(): Promise<Server> {
  const port = await getPort({ host: '127.0.0.1' });
  const stop = await startProgram(
    'redis-server',
    ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--dir', tmpdir()],
    (output) => output.includes('Ready to accept connections'),
  );
  return { url: `redis://127.0.0.1:${port}`, stop };
}
