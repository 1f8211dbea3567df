import { expect, onTestFinished, test } from 'vitest';
import { eventually, startServe, startTarget, startWorker, TOKENS } from '../support/fleet.js';
import { startPostgres } from './support/stores.js';

test('on PostgreSQL with no Redis, a killed worker or control plane leaves no run stuck', async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const target = await startTarget();
  onTestFinished(target.close);
  const env = { ...TOKENS, DATABASE_URL: postgres.url };
  const serve = await startServe([], { env });

  async function startLongRun(regions) {
    const id = await serve.api.submit(target.spec({ concurrency: 2, duration: '5m' }, { regions }));
    await eventually(async () =>
      expect((await serve.api.lines(`runs/${id}/records`)).length).toBeGreaterThan(10),
    );
    return id;
  }
  async function expectIncomplete(api, id, code) {
    expect(await api.ended(id)).toMatchObject({ status: 'incomplete', exit_code: 3 });
    expect((await api.json(`runs/${id}/report`)).validity.problems[0].code).toBe(code);
    await target.goesQuiet();
  }

  const worker = await startWorker(serve.url, 'east');
  const first = await startLongRun({ east: 1, local: 1 });
  worker.child.kill('SIGKILL');
  await expectIncomplete(serve.api, first, 'worker_lost');

  // With nobody to renew its lease, a worker stops by itself.
  const orphan = await startWorker(serve.url, 'west');
  const second = await startLongRun({ west: 1 });
  serve.child.kill('SIGKILL');
  await orphan.waitFor(/lease lost, so the load stopped/);
  await target.goesQuiet();
  await expectIncomplete((await startServe([], { env })).api, second, 'control_plane_lost');
});
