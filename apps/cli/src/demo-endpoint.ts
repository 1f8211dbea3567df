// The demo's simulated endpoint. It has a thread of its own, so that the control plane's work
// cannot delay its tokens.
import { parentPort } from 'node:worker_threads';
import { resolveProfile, startSimulator } from '@plimsoll/simulator';

const { url } = await startSimulator({ port: 0, profile: resolveProfile('demo'), seed: 1 });
parentPort!.postMessage(url);
