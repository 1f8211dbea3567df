import type { Model } from '../model.js';
import type { Ask, OnEnd, OnOutput, SimulatedRequest } from '../request.js';

/** The longest delay that `setTimeout` takes. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface RealTimeModel {
  submit(ask: Ask, onEnd: OnEnd, onOutput: OnOutput): SimulatedRequest;
  cancel(request: SimulatedRequest): void;
}

/**
 * Ties the model to the monotonic clock. Each iteration starts when the last was due to end, not
 * when its timer fired, so a late timer delays one write and never the schedule.
 */
export function inRealTime(model: Model): RealTimeModel {
  const originMs = performance.now();
  const nowUs = (): number => Math.floor((performance.now() - originMs) * 1000);
  let timer: NodeJS.Timeout | undefined;
  let timerDueUs = Infinity;

  function setTimer(): void {
    const dueUs = model.nextEventUs();
    if (dueUs === timerDueUs) return;
    clearTimeout(timer);
    timerDueUs = dueUs;
    if (dueUs === Infinity) return;
    timer = setTimeout(onTimer, Math.min(Math.ceil((dueUs - nowUs()) / 1000), MAX_TIMER_MS));
    // Open sockets keep the process alive while anyone waits for an answer.
    timer.unref();
  }

  function onTimer(): void {
    timerDueUs = Infinity;
    model.advanceTo(nowUs());
    setTimer();
  }

  return {
    submit(ask, onEnd, onOutput) {
      const request = model.submit(ask, nowUs(), onEnd, onOutput);
      setTimer();
      return request;
    },
    cancel(request) {
      if (request.ending !== null) return;
      model.advanceTo(nowUs());
      model.cancel(request);
      setTimer();
    },
  };
}
