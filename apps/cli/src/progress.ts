// Progress on standard error: one line that is redrawn on a terminal, plain lines in a pipe.
import {
  counted,
  formatLoad,
  formatNumber,
  type Progress,
  type StepProgress,
  type TickProgress,
} from '@plimsoll/report';
import { printable } from '@plimsoll/spec';
import { createLogUpdate } from 'log-update';

export interface ProgressView {
  show: (progress: Progress) => void;
  close: () => void;
}

/** A log needs to show life, not every second. */
const PIPE_TICK_S = 10;

const PHASE_WORDS = {
  warmup: 'warming up',
  steady: 'measuring',
  cooldown: 'cooling down',
  recovery: 'recovering',
};

function stepLine(progress: TickProgress | StepProgress, facts: (string | false | null)[]): string {
  const { step, load, requests, failed, output_tokens_per_s: tokensPerS } = progress;
  const [state, ...others] = facts;
  const parts = [
    state,
    counted(requests, 'request'),
    failed > 0 && `${formatNumber(failed)} failed`,
    ...others,
    tokensPerS !== null && `${formatNumber(tokensPerS)} tokens/s`,
  ];
  return `Step ${step} at ${formatLoad(load)}: ${parts.filter(Boolean).join(', ')}`;
}

function lineOf(progress: Progress): string {
  if (progress.type === 'note') return printable(progress.message);
  if (progress.type === 'step') {
    const { verdict, ttft_p99_ms: ttftMs } = progress;
    return stepLine(progress, [
      verdict ?? 'done',
      ttftMs !== null && `TTFT p99 ${formatNumber(ttftMs)} ms`,
    ]);
  }
  const { phase, elapsed_s, in_flight, ttft_p50_ms: ttftMs } = progress;
  return stepLine(progress, [
    `${PHASE_WORDS[phase]} (${Math.round(elapsed_s)}s)`,
    `${formatNumber(in_flight)} in flight`,
    ttftMs !== null && `TTFT p50 ${formatNumber(ttftMs)} ms`,
  ]);
}

function terminalView(): ProgressView {
  const live = createLogUpdate(process.stderr, { showCursor: true });
  return {
    show(progress) {
      live(lineOf(progress));
      if (progress.type !== 'tick') live.done();
    },
    close: () => live.clear(),
  };
}

function pipeView(): ProgressView {
  let shown = { step: -1, atS: 0 };
  return {
    show(progress) {
      if (progress.type === 'tick') {
        const sinceS = progress.elapsed_s - (progress.step === shown.step ? shown.atS : 0);
        if (sinceS < PIPE_TICK_S) return;
        shown = { step: progress.step, atS: progress.elapsed_s };
      }
      console.error(lineOf(progress));
    },
    close() {},
  };
}

export function createProgressView(): ProgressView {
  return process.stderr.isTTY ? terminalView() : pipeView();
}
