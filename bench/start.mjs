// `npm run bench`: bundles the benchmark's TypeScript into bench/build and runs it.
import { build } from 'rolldown';

await build({
  input: ['bench/main.ts', 'bench/fetch-client.ts'],
  platform: 'node',
  external: (id) => /^(?!@plimsoll\/|bench\/)[\w@]/.test(id),
  transform: { target: 'node20' },
  output: { dir: 'bench/build', format: 'esm' },
});
await import('./build/main.js');
