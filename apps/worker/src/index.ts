export { boundSecrets } from './secrets.js';
export { runWorker, type WorkerOptions } from './worker.js';
