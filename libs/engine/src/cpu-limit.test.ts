import { expect, test } from 'vitest';
import { defaultThreads, quotaCores } from './cpu-limit.js';

const ROOT = '/sys/fs/cgroup';

test.each([
  [{}, Infinity],
  [{ [`${ROOT}/cpu.max`]: 'max 100000\n' }, Infinity],
  [{ [`${ROOT}/cpu.max`]: '250000 100000\n' }, 2.5],
  [
    { [`${ROOT}/cpu/cpu.cfs_quota_us`]: '-1\n', [`${ROOT}/cpu/cpu.cfs_period_us`]: '100000\n' },
    Infinity,
  ],
  [
    { [`${ROOT}/cpu/cpu.cfs_quota_us`]: '50000\n', [`${ROOT}/cpu/cpu.cfs_period_us`]: '100000\n' },
    0.5,
  ],
  [
    {
      '/proc/self/cgroup': '0::/pod/box\n',
      [`${ROOT}/pod/box/cpu.max`]: 'max 100000\n',
      [`${ROOT}/pod/cpu.max`]: '300000 100000\n',
    },
    3,
  ],
])('%o allows %f cores', (files, cores) => {
  expect(quotaCores((path) => files[path] ?? '')).toBe(cores);
});

test('threads never outnumber whole cores, and leave one over when there are three', () => {
  expect([0.5, 1, 1.9, 2, 2.5, 3, 8].map((cores) => defaultThreads(cores))).toEqual([
    1, 1, 1, 2, 2, 2, 7,
  ]);
});
