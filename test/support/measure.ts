// Runs the built command against a mock server, and gathers all that it left.
import { join } from 'node:path';
import { exportRecords, startCli, tempFolder } from './cli.js';

type Flags = Record<string, string | number | boolean | undefined>;

/** Small requests, nothing but the load, and a lag limit that a busy machine cannot pass. */
const USUAL_FLAGS: Flags = {
  model: 'mock',
  'no-preflight': true,
  'prompt-tokens': 20,
  'output-tokens': 4,
  warmup: 0,
  'max-lag': '1m',
  json: true,
};

function argsOf(flags: Flags) {
  return Object.entries(flags).flatMap(([name, value]) => {
    if (value === undefined) return [];
    return value === true ? [`--${name}`] : [`--${name}`, String(value)];
  });
}

/** A flag set to `undefined` drops its usual value. `command` is `run` unless it says otherwise. */
export function startMeasuring(server, flags: Flags, { command = ['run'], ...options } = {}) {
  const folder = join(tempFolder(), 'run');
  const args = argsOf({ ...USUAL_FLAGS, url: server.url, out: folder, ...flags });
  const cli = startCli([...command, ...args], options);

  async function result() {
    const ended = await cli.ended;
    if (!ended.stdout) throw new Error(`no report, exit ${ended.code}:\n${ended.stderr}`);
    const report = JSON.parse(ended.stdout);
    const codesOf = (problems) => problems.map((problem) => problem.code);
    return {
      ...ended,
      server,
      folder,
      report,
      step: report.steps[0],
      problems: codesOf(report.validity.problems),
      warnings: codesOf(report.validity.warnings),
      records: () => exportRecords(folder),
    };
  }

  return { ...cli, folder, result };
}

export function measure(server, flags: Flags, options?) {
  return startMeasuring(server, flags, options).result();
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
