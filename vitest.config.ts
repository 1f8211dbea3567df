import { defineConfig } from 'vitest/config';

// These suites start processes. One file at a time keeps them from starving each other.
const withProcesses = { fileParallelism: false, testTimeout: 300_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['{libs,apps}/**/*.test.ts'], testTimeout: 120_000 } },
      { test: { name: 'cli', include: ['test/cli/**/*.test.ts'], ...withProcesses } },
      { test: { name: 'real', include: ['test/real/**/*.test.ts'], ...withProcesses } },
      { test: { name: 'verify', include: ['test/verify/**/*.test.ts'], ...withProcesses } },
    ],
  },
});
