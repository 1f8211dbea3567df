// A real llama.cpp server, with a tiny model of random weights that never ends an answer by itself.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import getPort from 'get-port';
import { CACHE, type Server, startProgram } from './servers.js';

const GENERATOR = fileURLToPath(new URL('./make-gguf.mjs', import.meta.url));
const INSTALLED = join(CACHE, 'tools/llama/bin/llama-server');
export const TOKENS_PER_SLOT = 8192;

function modelFile(micro: boolean): string {
  const [dim, layers] = micro ? ['128', '2'] : ['384', '4'];
  const revision = createHash('sha256').update(readFileSync(GENERATOR)).digest('hex').slice(0, 8);
  const file = join(CACHE, `tiny-${dim}x${layers}-${revision}.gguf`);
  if (existsSync(file)) return file;
  mkdirSync(CACHE, { recursive: true });
  // Renamed once whole, so that a server starting alongside never reads half a file.
  const draft = `${file}.${process.pid}`;
  execFileSync(process.execPath, [GENERATOR, '--out', draft, '--dim', dim, '--layers', layers]);
  renameSync(draft, file);
  return file;
}

/** Serves the model `tiny`. The micro model is about ten times as fast. */
export async function startLlama({
  slots = 4,
  micro = false,
  embeddings = false,
  args = [] as string[],
} = {}): Promise<Server> {
  const port = await getPort({ host: '127.0.0.1' });
  const url = `http://127.0.0.1:${port}`;
  const isHealthy = () =>
    fetch(`${url}/health`).then(
      (response) => response.ok,
      () => false,
    );
  const stop = await startProgram(
    existsSync(INSTALLED) ? INSTALLED : 'llama-server',
    [
      ...['--model', modelFile(micro), '--alias', 'tiny'],
      ...['--host', '127.0.0.1', '--port', String(port)],
      ...['--threads', '1', '--parallel', String(slots)],
      ...['--ctx-size', String(slots * TOKENS_PER_SLOT)],
      ...['--metrics', '--offline', '--no-ui'],
      ...(embeddings ? ['--embeddings', '--pooling', 'mean'] : []),
      ...args,
    ],
    isHealthy,
  );
  return { url, stop };
}
