// The embedded database's thread. It answers each message in turn, and closes on null.
import { existsSync, renameSync, rmSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { openPglite } from './pglite.js';

const folder = workerData as string | undefined;
const port = parentPort!;

if (folder && !existsSync(folder)) {
  // Made aside, so that a kill during the first start leaves no half of a database.
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  await (await openPglite(draft)).close();
  renameSync(draft, folder);
}

const { execute, close } = await openPglite(folder);
port.on('message', (messages: Uint8Array | null) => {
  if (messages) void execute(Buffer.from(messages)).then((replies) => port.postMessage(replies));
  else void close().then(() => port.close());
});
port.postMessage('ready');
