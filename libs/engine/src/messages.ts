// What the main thread and a sending thread say to each other.
import type { Stall } from '@plimsoll/metrics';
import type { SeededSpec, TargetProfile } from '@plimsoll/spec';
import type { Access } from './access.js';
import type { Finished, PreparedRequest } from './exchange.js';
import type { Part } from './parts.js';
import type { LoopEnding, Progress } from './send-loop.js';

export interface ThreadSetup {
  runId: string;
  spec: SeededSpec;
  target: TargetProfile;
  access: Access;
  originNs: bigint;
  transport: 'direct' | 'undici';
}

export type ToThread =
  | { type: 'prepare'; part: Part; maxSockets: number }
  | { type: 'requests'; order: number; requests: PreparedRequest[] }
  | { type: 'start'; startUs: number }
  | { type: 'stop'; order: number };

/** Covers every record that the thread has sent before it. */
export interface ThreadReport extends Progress {
  stalls: Stall[];
  /** Set in the thread's last report on the order. */
  ending: LoopEnding | null;
}

export type Result =
  { type: 'finished'; finished: Finished[] } | { type: 'report'; report: ThreadReport };

export type FromThread = { order: number } & (
  { type: 'ready' } | { type: 'want'; count: number } | Result
);
