import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { posix } from 'node:path';

/** A file's text, or nothing where the system has no such file. */
type Read = (path: string) => string;

function readIfThere(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** No limit is written as `max` or -1. */
function coresOf(quotaAndPeriod: string): number {
  const [quota = NaN, period = NaN] = quotaAndPeriod.split(/\s+/).map(Number);
  return quota > 0 && period > 0 ? quota / period : Infinity;
}

/** The tightest CPU quota of this process's control groups, in cores. Node 20 does not read it. */
export function quotaCores(read: Read = readIfThere): number {
  const v1 = '/sys/fs/cgroup/cpu/cpu.cfs_';
  let cores = coresOf(`${read(`${v1}quota_us`)} ${read(`${v1}period_us`)}`);
  let group = /^0::(\/.*)$/m.exec(read('/proc/self/cgroup'))?.[1] ?? '/';
  for (; ; group = posix.dirname(group)) {
    cores = Math.min(cores, coresOf(read(posix.join('/sys/fs/cgroup', group, 'cpu.max'))));
    if (group === '/') return cores;
  }
}

/** A thread for each whole core, less one for the main thread where there are more than two. */
export function defaultThreads(cores = Math.min(availableParallelism(), quotaCores())): number {
  return Math.max(1, Math.floor(cores > 2 ? Math.max(2, cores - 1) : cores));
}
