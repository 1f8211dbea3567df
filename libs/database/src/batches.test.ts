import { makeBatch, makeRecord } from '@plimsoll/metrics';
import { afterAll, expect, test } from 'vitest';
import { openMemoryDatabase } from '../test/memory-database.js';
import { followOrder, insertBatches, readBatches } from './batches.js';

const { prisma, close } = await openMemoryDatabase();
afterAll(close);
await prisma.project.create({ data: { id: 'p' } });

async function newRun() {
  const { id } = await prisma.run.create({ data: { projectId: 'p', spec: '{}' } });
  const insert = (...batches) =>
    prisma.$transaction((client) => insertBatches(client, id, batches));
  async function readAll() {
    const batches = [];
    for await (const batch of readBatches(prisma, id, 0)) batches.push(batch);
    return batches;
  }
  return { id, insert, readAll };
}

test('a batch comes back as it went in, and is stored once', async () => {
  const { insert, readAll } = await newRun();
  const events = {
    atUs: Float64Array.of(5, 2 ** 33),
    tokens: Uint32Array.of(1, 7),
    kinds: Uint8Array.of(1, 0),
  };
  const records = [
    makeRecord({
      id: 'a',
      dueUs: 604_800_000_001,
      sentUs: 3,
      events,
      inputTokens: 2 ** 40,
      httpStatus: 200,
    }),
    makeRecord({ outcome: 'http_error', error: "it's \u{1F6A2}", retryAfterUs: 1e6 }),
  ];
  const batch = makeBatch({ records, stalls: [{ atUs: 1, lengthUs: 2 }], waitingSinceUs: [9] });
  expect(await Promise.all([insert(batch, { ...batch }), insert(batch)])).toEqual([[batch], []]);
  expect(await readAll()).toEqual([batch]);
});

test("a zero byte or half a character in a target's error does not lose the batch", async () => {
  const { insert, readAll } = await newRun();
  await insert(makeBatch({ records: [makeRecord({ error: 'a\0b\ud83d' })] }));
  expect((await readAll())[0].records[0].error).toBe('a\ufffdb\ufffd');
});

test('a long step is read in the order that it was cut, however it arrived', async () => {
  const { insert, readAll } = await newRun();
  const batches = Array.from({ length: 130 }, (_, i) =>
    makeBatch({ share: i % 3, sequence: Math.floor(i / 3), atUs: Math.floor(i / 3) * 200_000 }),
  );
  await insert(...batches.toReversed());
  expect(await readAll()).toEqual(batches);
});

test('a follower holds a batch back until those before it have come', async () => {
  const { id, insert } = await newRun();
  const readNew = followOrder(prisma, id, 0, 2);
  const names = async () => (await readNew()).map(({ share, sequence }) => `${share}/${sequence}`);
  await insert(makeBatch({ share: 0, sequence: 1, atUs: 2 }));
  await insert(makeBatch({ share: 1, sequence: 0, atUs: 1 }));
  expect(await names()).toEqual(['1/0']);
  await insert(makeBatch({ share: 0, sequence: 0, atUs: 1 }));
  expect(await names()).toEqual(['0/0', '0/1']);
  expect(await names()).toEqual([]);
});

test('one client does not see into, or join, the open transaction of another', async () => {
  let outside;
  const undone = prisma.$transaction(async (client) => {
    await client.project.create({ data: { id: 'undone' } });
    outside = prisma.project.create({ data: { id: 'kept' } }).then(() => {});
    await client.project.count();
    throw new Error('undo');
  });
  await expect(undone).rejects.toThrow('undo');
  await outside;
  expect((await prisma.project.findMany()).map(({ id }) => id).sort()).toEqual(['kept', 'p']);
});
