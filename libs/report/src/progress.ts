import type { Phase } from '@plimsoll/metrics';
import type { Load } from '@plimsoll/spec';
import type { Verdict } from '@plimsoll/sweep';

/** Something to tell whoever is waiting: a setting, a finding of the preflight, a delay. */
export interface NoteProgress {
  type: 'note';
  message: string;
}

/** The running step, about once a second. Counts cover the step so far; the rest, recent requests. */
export interface TickProgress {
  type: 'tick';
  step: number;
  load: Load;
  phase: Phase;
  /** Since the step began. */
  elapsed_s: number;
  requests: number;
  failed: number;
  in_flight: number;
  ttft_p50_ms: number | null;
  output_tokens_per_s: number | null;
}

/** A step has ended. Its verdict may yet change, since later steps add evidence. */
export interface StepProgress {
  type: 'step';
  step: number;
  load: Load;
  verdict: Verdict | null;
  requests: number;
  failed: number;
  ttft_p99_ms: number | null;
  output_tokens_per_s: number | null;
}

/** What a run says while it goes on. The API streams these as they are. */
export type Progress = NoteProgress | TickProgress | StepProgress;
