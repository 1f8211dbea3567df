// The ways in which the control plane, and not the run's own loop, ends a run.
import type { RunEnding } from '@plimsoll/metrics';

const COVERS = 'These figures cover what had been stored. Run it again for a whole result.';

function incomplete(code: string, message: string, remedy: string): RunEnding {
  return { how: 'incomplete', problem: { code, message, remedy } };
}

export const CANCELLED: RunEnding = { how: 'interrupted', problem: null };

export const ABANDONED = incomplete(
  'control_plane_lost',
  'The control plane died, or lost its database, during the run.',
  COVERS,
);

export const SHUT_DOWN = incomplete(
  'control_plane_stopped',
  'The control plane was stopped during the run.',
  COVERS,
);

export const FAULT = incomplete(
  'control_plane_failed',
  'The control plane failed during the run.',
  'Its log has the cause. These figures cover what had been stored.',
);

export const UNREPORTABLE = incomplete(
  'report_failed',
  "The control plane could not make a report of the run's records.",
  'Its log has the cause. The records are still stored.',
);

export const EXPIRED = incomplete(
  'max_time',
  'The run reached its time limit while it waited for the runs before it.',
  'Raise --max-time, or cancel those runs.',
);
