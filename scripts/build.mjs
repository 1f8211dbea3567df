// Bundles the workspace into dist/. Packages from npm stay outside the bundle.
import { rmSync } from 'node:fs';
import { build } from 'rolldown';

const ENTRIES = {
  cli: 'apps/cli/src/index.ts',
  'send-thread': 'libs/engine/src/send-thread.ts',
};

const isOwnCode = (id) => /^(\.|\/|\0|[A-Z]:|apps\/|libs\/|@plimsoll\/|@oxc-project\/)/.test(id);

rmSync('dist', { recursive: true, force: true });
await build({
  input: ENTRIES,
  platform: 'node',
  tsconfig: 'tsconfig.json',
  external: (id) => !isOwnCode(id),
  transform: { target: 'node20' },
  // Chunks stay beside the entries, so any of them finds a thread's file by a relative URL.
  output: { dir: 'dist', format: 'esm', sourcemap: true, keepNames: true },
});
