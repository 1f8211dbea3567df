// The simulated server in virtual time. It has no clock of its own: the caller moves it forward.
import { type Random, seededRandom } from '@plimsoll/spec';
import Denque from 'denque';
import { Batch } from './batch.js';
import { createPace, type Pace } from './pace.js';
import { contextLimit, type Profile } from './profile.js';
import {
  type Ask,
  type Ending,
  isRefusal,
  newSequence,
  type OnEnd,
  type OnOutput,
  type Sequence,
  type SimulatedRequest,
} from './request.js';

/** A refusal takes time, or a closed loop that is refused would spin at one instant for ever. */
const REFUSAL_US = 1000;

/** `running`, `waiting` and `kvTokens` are as of now; the rest are totals since the start. */
export type ModelStats = Batch['totals'] & { running: number; waiting: number; kvTokens: number };

export class Model {
  private clockUs = 0;
  private isAdvancing = false;
  /** Infinity between iterations. */
  private iterationEndUs = Infinity;
  private iterationTokens = 1;
  private readonly batch: Batch;
  private readonly pace: Pace;
  private readonly refused = new Denque<Sequence>();
  private readonly finished: Sequence[] = [];
  private readonly faultRandom: Random;
  private readonly draftRandom: Random;

  constructor(
    readonly profile: Profile,
    seed: number,
  ) {
    this.batch = new Batch(profile);
    this.pace = createPace(profile, seed);
    this.faultRandom = seededRandom(seed, 'simulator', 'faults');
    this.draftRandom = seededRandom(seed, 'simulator', 'drafts');
  }

  get nowUs(): number {
    return this.clockUs;
  }

  /** Advances to `atUs` and adds the request. Those submitted at one instant can share an iteration. */
  submit(ask: Ask, atUs: number, onEnd: OnEnd, onOutput?: OnOutput): SimulatedRequest {
    if (!Number.isInteger(ask.outputTokens) || ask.outputTokens < 1) {
      throw new RangeError(`A request needs 1 or more whole tokens, not ${ask.outputTokens}.`);
    }
    this.advanceTo(atUs);
    const sequence = newSequence(ask, atUs, onEnd, onOutput);
    sequence.fate = this.fateOf(ask);
    if (sequence.fate === 'stream_error') {
      sequence.stopTokens = 1 + Math.floor(this.faultRandom() * (ask.outputTokens - 1));
    }
    if (isRefusal(sequence.fate)) this.refused.push(sequence);
    else this.batch.enqueue(sequence);
    return sequence;
  }

  /** Ends the request now, keeping its output so far. One that has ended is left alone. */
  cancel(request: SimulatedRequest): void {
    if (request.ending !== null) return;
    const sequence = request as Sequence;
    this.batch.remove(sequence);
    this.settle(sequence, 'cancelled');
    sequence.onEnd(sequence);
  }

  /**
   * When something next happens, or Infinity when idle. To know it, the model starts any iteration
   * that is due, so first submit all that arrives at this instant.
   */
  nextEventUs(): number {
    this.beginIteration();
    return Math.min(this.iterationEndUs, this.nextRefusalUs());
  }

  /** Runs all that happens up to and including `us`. Infinity runs until the model is idle. */
  advanceTo(us: number): void {
    if (us === this.clockUs) return;
    if (!(us > this.clockUs) || this.isAdvancing) {
      throw new RangeError(`The model is at ${this.clockUs} µs and cannot move to ${us} µs now.`);
    }
    this.isAdvancing = true;
    // An iteration due at `us` itself is left unplanned, so a request submitted then can join it.
    while (this.clockUs < us) {
      const nextUs = this.nextEventUs();
      if (nextUs > us || nextUs === Infinity) break;
      this.clockUs = nextUs;
      this.endWhatIsDue();
    }
    if (us !== Infinity) this.clockUs = us;
    this.isAdvancing = false;
  }

  stats(): ModelStats {
    const { totals, runningCount, waitingCount, kvTokens } = this.batch;
    return { ...totals, running: runningCount, waiting: waitingCount, kvTokens };
  }

  private fateOf(ask: Ask): Ending {
    const { profile, batch } = this;
    if (ask.promptTokens + ask.outputTokens > contextLimit(profile)) return 'too_long';
    if (batch.runningCount + batch.waitingCount >= profile.max_requests) return 'rate_limited';
    if (this.happens(profile.rate_limit_ratio)) return 'rate_limited';
    if (this.happens(profile.error_ratio)) return 'server_error';
    return this.happens(profile.stream_error_ratio) ? 'stream_error' : 'ok';
  }

  private happens(ratio: number): boolean {
    return ratio > 0 && this.faultRandom() < ratio;
  }

  private nextRefusalUs(): number {
    return this.refused.isEmpty() ? Infinity : this.refused.peekFront()!.submittedUs + REFUSAL_US;
  }

  private beginIteration(): void {
    const { batch, profile } = this;
    if (this.iterationEndUs !== Infinity || batch.runningCount + batch.waitingCount === 0) return;
    // Drafts are accepted in order until one is rejected, and the model adds a token of its own.
    let tokens = 1;
    while (tokens <= profile.draft_tokens && this.draftRandom() < profile.draft_acceptance) {
      tokens++;
    }
    this.iterationTokens = tokens;
    const prefillTokens = batch.begin(this.clockUs, tokens);
    this.iterationEndUs = this.pace(this.clockUs, batch.decoding.length, prefillTokens);
  }

  private endWhatIsDue(): void {
    const { finished, clockUs } = this;
    if (this.iterationEndUs === clockUs) {
      this.iterationEndUs = Infinity;
      this.batch.end(clockUs, this.iterationTokens, finished);
    }
    while (this.nextRefusalUs() === clockUs) {
      const sequence = this.refused.shift()!;
      if (sequence.ending === null) finished.push(sequence);
    }
    if (finished.length === 0) return;
    // All are settled before any listener runs, since a listener may cancel another of them.
    for (const sequence of finished) this.settle(sequence, sequence.fate);
    for (const sequence of finished) sequence.onEnd(sequence);
    while (finished.length > 0) finished.pop();
  }

  private settle(sequence: Sequence, ending: Ending): void {
    sequence.ending = ending;
    sequence.endedUs = this.clockUs;
  }
}

/** The same profile, seed and calls always give the same timeline. It starts at 0 µs. */
export function createModel(profile: Profile, seed: number): Model {
  return new Model(profile, seed);
}
