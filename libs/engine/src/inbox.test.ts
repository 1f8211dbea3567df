import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createInbox, HOLD_US, NONE } from './inbox.js';

/** Keeps each read as its length, its one repeated byte and its stamp. */
function addressee() {
  const got: number[][] = [];
  function receive(bytes: Buffer, start: number, end: number, atUs: number) {
    const isWhole = bytes.subarray(start, end).equals(Buffer.alloc(end - start, bytes[start]));
    got.push([end - start, isWhole ? bytes[start] : NaN, atUs]);
  }
  return { firstHeld: NONE, lastHeld: NONE, got, receive };
}

test('a read waits until it is old, or until an urgent one follows it', () => {
  const inbox = createInbox();
  const [a, b] = [addressee(), addressee()];
  inbox.hold(a, 1, 10, false);
  inbox.hold(b, 1, 20, false);
  inbox.hold(b, 1, 30, true);
  inbox.deliverDue(40);
  expect([a.got.length, b.got.length]).toEqual([0, 2]);
  inbox.deliverDue(10 + HOLD_US);
  expect([a.got.length, b.got.length]).toEqual([1, 2]);
});

test('every read arrives once, whole, in order and with its stamp, as the ring goes round', () => {
  const burst = fc.oneof(
    fc.record({ length: fc.integer({ min: 1, max: 65_536 }), reads: fc.nat(100) }),
    fc.record({ length: fc.integer({ min: 1, max: 300 }), reads: fc.nat(9000) }),
  );
  const steps = fc.array(fc.tuple(burst, fc.nat(HOLD_US), fc.boolean()), { minLength: 6 });
  const property = fc.property(steps, (script) => {
    const inbox = createInbox();
    const all = Array.from({ length: 7 }, () => ({ to: addressee(), sent: [] as number[][] }));
    let atUs = 0;
    for (const [{ length, reads }, pauseUs, isUrgent] of script) {
      for (let i = 0; i < reads; i++) {
        const { to, sent } = all[++atUs % all.length];
        inbox.readBuffer.fill(atUs % 251, 0, length);
        inbox.hold(to, length, atUs, isUrgent && i === 0);
        sent.push([length, atUs % 251, atUs]);
      }
      inbox.deliverDue((atUs += pauseUs));
    }
    for (const { to } of all) inbox.deliver(to);
    return all.every(({ to, sent }) => to.got.join() === sent.join());
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});
