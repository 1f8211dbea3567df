import { join } from 'node:path';
import getPort from 'get-port';
import { expect, onTestFinished, test } from 'vitest';
import { runCli, startCli, tempFolder } from '../support/cli.js';
import { apiAt, eventually, startServe, startTarget, startWorker } from '../support/fleet.js';

test('with no settings, serve keeps its runs through a stop and through kill -9', async () => {
  const target = await startTarget();
  onTestFinished(target.close);
  const cwd = tempFolder();
  const port = String(await getPort({ host: '127.0.0.1' }));
  const start = () => startServe(['--port', port], { cwd });

  const first = await start();
  const [, adminToken, workerToken] = await first.waitFor(
    /Admin token.*: (\S+)\nWorker token.*: (\S+)\n/,
  );
  const api = apiAt(first.url, adminToken);
  const rival = runCli(['serve', '--port', '0'], { cwd });
  const done = await api.submit(target.spec({ requests: 20 }, { slo: 'ttft p50 <= 1m' }));
  await api.ended(done);
  const report = await api.text(`runs/${done}/report`);
  expect(JSON.parse(report)).toMatchObject({ exit_code: 0, workers: [{ region: 'local' }] });
  expect(await rival).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Another plimsoll serve'),
  });

  // Stopped in the middle of one run, with another waiting.
  const stopped = await api.submit(target.spec({ duration: '2m' }));
  const waiting = await api.submit(target.spec({ requests: 1 }));
  await eventually(() => expect(target.requests.length).toBeGreaterThan(30));
  first.child.kill('SIGTERM');
  expect((await first.ended).code).toBe(0);

  const second = await start();
  expect(second.output.stdout).not.toContain('token');
  expect(await api.text(`runs/${done}/report`)).toBe(report);
  expect(await api.text(`runs/${done}/report?deadline=50ms`)).toBe(report);
  expect(await api.json(`runs/${stopped}`)).toMatchObject({ status: 'incomplete', exit_code: 3 });
  expect(await api.ended(waiting)).toMatchObject({ status: 'completed' });

  // Killed in the middle of a run, which a command follows and a worker elsewhere carries out.
  await startWorker(api.url, 'far', { env: { PLIMSOLL_TOKEN: workerToken } });
  const flags =
    '--model mock --no-preflight --regions far --duration 5m --warmup 0 --max-lag 1m --json';
  const follower = startCli(
    [
      'run',
      '--server',
      api.url,
      '--url',
      target.url,
      '--out',
      join(cwd, 'run'),
      ...flags.split(' '),
    ],
    { env: { PLIMSOLL_TOKEN: adminToken } },
  );
  const [, killed] = await follower.waitFor(/Submitted as run ([\w-]+)/);
  const acknowledged = await eventually(async () => {
    const records = await api.lines(`runs/${killed}/records`);
    expect(records.length).toBeGreaterThan(10);
    return records.map(({ id }) => id);
  });
  second.child.kill('SIGKILL');
  await second.ended;

  await start();
  const { code, stdout } = await follower.ended;
  expect(code).toBe(3);
  expect(JSON.parse(stdout).validity.problems[0].code).toBe('control_plane_lost');
  expect(await api.json(`runs/${killed}`)).toMatchObject({ status: 'incomplete' });
  const kept = (await api.lines(`runs/${killed}/records`)).map(({ id }) => id);
  expect(kept).toEqual(expect.arrayContaining(acknowledged));
  expect(await api.text(`runs/${done}/report`)).toBe(report);
  await target.goesQuiet();

  const next = await api.submit(target.spec({ requests: 1 }, { regions: { far: 1 } }));
  expect(await api.ended(next)).toMatchObject({ status: 'completed' });
});

test.each([
  ['serve --port 70000', {}, '--port: 70000 is too large'],
  [
    'serve --port 0',
    { DATABASE_URL: 'mysql://user:hunter2@127.0.0.1/x' },
    'DATABASE_URL: write it like',
  ],
  [
    'worker --server 127.0.0.1 --region east',
    { PLIMSOLL_TOKEN: 't' },
    "give the control plane's URL",
  ],
])('%s explains its mistake', async (command, env, message) => {
  const { code, stderr } = await runCli(command.split(' '), { env });
  expect(code).toBe(2);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain('hunter2');
});
