// The embedded database has one session. This lets any number of `pg` clients take turns at it, so
// that Prisma and BullMQ run the same code as on a server.
import { Duplex } from 'node:stream';

/** Runs whole messages of the PostgreSQL wire protocol, and gives the server's replies. */
export type Execute = (messages: Buffer) => Promise<Buffer>;

/** AuthenticationOk, then ReadyForQuery. */
const WELCOME = Buffer.from('5200000008000000005a0000000549', 'hex');
const ROLLBACK = Buffer.from('Q\0\0\0\x0dROLLBACK\0', 'latin1');
const HEADER_BYTES = 5;

const typeOf = (message: Buffer): string => message.toString('latin1', 0, 1);

/** The whole messages at the start of `bytes`. Each is a type, a length and a body. */
function* messagesIn(bytes: Buffer): Generator<Buffer> {
  for (let at = 0; at + HEADER_BYTES <= bytes.length;) {
    const end = at + 1 + bytes.readInt32BE(at + 1);
    if (end > bytes.length) return;
    yield bytes.subarray(at, end);
    at = end;
  }
}

/** What `pg` calls on a socket, beyond reading and writing. */
function asSocket(stream: Duplex): Duplex {
  const ignore = (): Duplex => stream;
  const connect = (): void => void setImmediate(() => stream.emit('connect'));
  const options = { setNoDelay: ignore, setKeepAlive: ignore, ref: ignore, unref: ignore };
  return Object.assign(stream, options, { connect });
}

/** Gives the `stream` option of a `pg` client or pool. */
export function shareSession(execute: Execute): () => Duplex {
  const listeners = new Set<Duplex>();
  let lastTurn = Promise.resolve();

  /** Resolves, when the session is free, with the function that frees it again. */
  function takeTurn(): Promise<() => void> {
    return new Promise((begin) => {
      lastTurn = lastTurn.then(() => new Promise((end) => begin(end)));
    });
  }

  return function connect() {
    let hasStarted = false;
    let unread: Buffer = Buffer.alloc(0);
    let statement: Buffer[] = [];
    let endTurn: (() => void) | null = null;
    let work = Promise.resolve();

    async function run(messages: Buffer): Promise<void> {
      endTurn ??= await takeTurn();
      const replies: Buffer[] = [];
      let isIdle = false;
      for (const reply of messagesIn(await execute(messages))) {
        const type = typeOf(reply);
        if (type === 'A') listeners.forEach((listener) => listener.push(reply));
        else replies.push(reply);
        if (type === 'C' && reply.includes('LISTEN') && !stream.destroyed) listeners.add(stream);
        if (type === 'Z') isIdle = reply.toString('latin1', HEADER_BYTES) === 'I';
      }
      // A turn lasts until the session is idle, and so for the whole of a transaction.
      if (isIdle) {
        endTurn();
        endTurn = null;
      }
      if (!stream.destroyed) stream.push(Buffer.concat(replies));
    }

    function receive(message: Buffer): void {
      const type = typeOf(message);
      if (type === 'X') return void stream.destroy();
      statement.push(message);
      // Parse, Bind and Execute share the unnamed statement, so they go in together, at the Sync.
      if (type !== 'S' && type !== 'Q') return;
      const messages = Buffer.concat(statement);
      statement = [];
      work = work.then(() => run(messages)).catch((error: Error) => void stream.destroy(error));
    }

    const stream = new Duplex({
      read() {},
      write(chunk: Buffer, _encoding, done) {
        if (hasStarted) unread = Buffer.concat([unread, chunk]);
        else stream.push(WELCOME);
        hasStarted = true;
        for (const message of messagesIn(unread)) {
          unread = unread.subarray(message.length);
          receive(message);
        }
        done();
      },
      destroy(error, done) {
        listeners.delete(stream);
        void work
          .then(() => (endTurn ? run(ROLLBACK) : undefined))
          .catch(() => endTurn?.())
          .finally(() => done(error));
      },
    });
    return asSocket(stream);
  };
}
