import { insertBatches } from '@plimsoll/database';
import { makeBatch, makeRecord } from '@plimsoll/metrics';
import { parseSpec } from '@plimsoll/spec';
import pino from 'pino';
import { afterAll, expect, test } from 'vitest';
import { openMemoryDatabase } from '../../../../libs/database/test/memory-database.js';
import { Wakeups } from '../core/wakeups.js';
import { DriverService } from './driver.service.js';
import { ABANDONED } from './endings.js';
import { firstLog } from './stored-run.js';

const { prisma, close } = await openMemoryDatabase();
afterAll(close);

test('a run whose report always fails ends after three tries, and keeps its records', async () => {
  await prisma.project.create({ data: { id: 'p' } });
  const spec = parseSpec({ target: { url: 'http://127.0.0.1:1' } });
  const step = {
    index: 0,
    order: 0,
    shares: 1,
    load: { concurrency: 1 },
    purpose: 'measure',
    startUs: 0,
    window: { fromUs: 0, toUs: 1e6 },
    recoveryFromUs: null,
    endUs: 1e6,
    ending: 'cut_short',
    problems: [],
  };
  const id = 'damaged';
  const log = JSON.stringify({ ...firstLog(id, spec, new Date()), steps: [step] });
  await prisma.run.create({
    data: { id, projectId: 'p', spec: JSON.stringify(spec), status: 'running', log },
  });
  await insertBatches(prisma, id, [makeBatch({ records: [makeRecord({})] })]);
  await prisma.batch.updateMany({ data: { envelope: Uint8Array.of(0) } });

  const driver = new DriverService(prisma, new Wakeups(), null, pino({ level: 'silent' }));
  const read = () => prisma.run.findUniqueOrThrow({ where: { id } });
  const statuses = [];
  for (let turn = 0; turn < 4; turn++) {
    await driver.conclude({ id, status: 'running' }, ABANDONED);
    statuses.push((await read()).status);
  }
  expect(statuses).toEqual(['running', 'running', 'running', 'incomplete']);

  const run = await read();
  expect(run.exitCode).toBe(3);
  expect(JSON.parse(run.report).validity.problems[0].code).toBe('report_failed');
  expect(JSON.parse(run.log).steps).toEqual([step]);
  expect(await prisma.request.count()).toBe(1);
});
