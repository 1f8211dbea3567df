// `npm run bench:sweep`: bundles the benchmark's TypeScript into bench/build and runs it.
import { build } from 'rolldown';

await build({
  input: 'bench/sweep/main.ts',
  platform: 'node',
  external: ['hdr-histogram-js'],
  transform: { target: 'node20' },
  output: { file: 'bench/build/sweep.js', format: 'esm' },
});
await import('../build/sweep.js');
