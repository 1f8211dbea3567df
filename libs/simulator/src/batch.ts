// Continuous batching: who is in each iteration, and what each gets from it. It knows no durations.
//
// All decoding sequences gain the same number of tokens in an iteration, so one token clock stands
// for their progress, and an iteration in which none joins or leaves touches none of them.
import Denque from 'denque';
import { IterationLog } from './iteration-log.js';
import { createPrefixCache, type PrefixCache } from './prefix-cache.js';
import type { Profile } from './profile.js';
import type { Sequence } from './request.js';

export class Batch {
  /** Both in order of admission. */
  readonly decoding: Sequence[] = [];
  readonly prefilling: Sequence[] = [];
  waitingCount = 0;
  kvTokens = 0;
  readonly totals = {
    promptTokens: 0,
    cachedTokens: 0,
    outputTokens: 0,
    preemptions: 0,
    draftTokens: 0,
    acceptedDraftTokens: 0,
  };

  /** Cancelled sequences stay in it until they reach the front. */
  private readonly queue = new Denque<Sequence>();
  private readonly log = new IterationLog();
  private readonly cache: PrefixCache;
  private tokenClock = 0;
  /** No sequence stops before the token clock reaches this. */
  private nextStopClock = Infinity;
  private hasOutputListeners = false;

  constructor(private readonly profile: Profile) {
    this.cache = createPrefixCache(profile.prefix_cache_tokens);
  }

  get runningCount(): number {
    return this.decoding.length + this.prefilling.length;
  }

  enqueue(sequence: Sequence): void {
    sequence.place = 'waiting';
    this.queue.push(sequence);
    this.waitingCount++;
    if (sequence.onOutput) this.hasOutputListeners = true;
  }

  remove(sequence: Sequence): void {
    if (sequence.place === 'waiting') {
      this.waitingCount--;
    } else if (sequence.place === 'prefilling') {
      this.prefilling.splice(this.prefilling.indexOf(sequence), 1);
      this.kvTokens -= kvAfterPrefill(sequence);
    } else if (sequence.place === 'decoding') {
      this.decoding.splice(this.decoding.indexOf(sequence), 1);
      this.stopDecoding(sequence);
    }
  }

  /** Plans an iteration that gives each decoding sequence `tokens`. Returns its prefill tokens. */
  begin(nowUs: number, tokens: number): number {
    const { kv_tokens, max_batch_tokens, max_sequences, chunked_prefill } = this.profile;
    while (this.kvTokens + this.decoding.length * tokens > kv_tokens) this.preemptNewest();
    const kvLimit = kv_tokens - this.decoding.length * tokens;
    // Decoding comes first, and prompts share what it leaves of the iteration's tokens.
    const budget = max_batch_tokens - this.decoding.length;

    let prefillTokens = 0;
    for (const sequence of this.prefilling) {
      prefillTokens += takeChunk(sequence, budget - prefillTokens);
    }
    while (this.waitingCount > 0 && this.runningCount < max_sequences) {
      const next = this.nextWaiting();
      if (this.kvTokens + kvAfterPrefill(next) > kvLimit) break;
      const cachedTokens = this.cache.cachedTokens(next.ask);
      const work = next.ask.promptTokens + next.outputTokens - cachedTokens;
      const room = budget - prefillTokens;
      // Unchunked, a prompt over the budget would never run, so the first always goes whole.
      if (chunked_prefill ? room <= 0 : prefillTokens > 0 && work > room) break;
      this.admit(next, nowUs, cachedTokens);
      next.prefillLeft = work;
      prefillTokens += takeChunk(next, chunked_prefill ? room : work);
    }
    return prefillTokens;
  }

  /** Ends the iteration, and adds the sequences that it finished to `finished`. */
  end(nowUs: number, tokens: number, finished: Sequence[]): void {
    const { decoding, prefilling, log, totals } = this;
    log.add(nowUs, tokens, decoding[0]?.firstIteration ?? log.count);
    this.tokenClock += tokens;
    this.kvTokens += decoding.length * tokens;
    totals.outputTokens += decoding.length * tokens;
    totals.draftTokens += decoding.length * this.profile.draft_tokens;
    totals.acceptedDraftTokens += decoding.length * (tokens - 1);
    if (this.hasOutputListeners) for (const sequence of decoding) this.announce(sequence, tokens);

    while (prefilling[0]?.prefillLeft === 0) this.startDecoding(prefilling.shift()!, nowUs);
    if (this.tokenClock >= this.nextStopClock) this.takeFinished(finished);
  }

  private nextWaiting(): Sequence {
    while (this.queue.peekFront()!.ending !== null) this.queue.shift();
    return this.queue.peekFront()!;
  }

  private admit(sequence: Sequence, nowUs: number, cachedTokens: number): void {
    this.queue.shift();
    this.waitingCount--;
    sequence.place = 'prefilling';
    this.prefilling.push(sequence);
    this.kvTokens += kvAfterPrefill(sequence);
    if (sequence.admittedUs !== null) return;
    sequence.admittedUs = nowUs;
    sequence.cachedTokens = cachedTokens;
  }

  /** Its KV entries are dropped, so its prompt and its output so far must be computed again. */
  private preemptNewest(): void {
    const sequence = (this.prefilling.at(-1) ?? this.decoding.at(-1))!;
    this.remove(sequence);
    sequence.place = 'waiting';
    sequence.preemptions++;
    this.queue.unshift(sequence);
    this.waitingCount++;
    this.totals.preemptions++;
  }

  /** The iteration that ends a prefill also yields one token. */
  private startDecoding(sequence: Sequence, nowUs: number): void {
    if (sequence.firstOutputUs === null) {
      sequence.firstOutputUs = nowUs;
      this.totals.promptTokens += sequence.ask.promptTokens;
      this.totals.cachedTokens += sequence.cachedTokens;
    }
    this.cache.store(sequence.ask);
    this.totals.outputTokens++;
    sequence.place = 'decoding';
    sequence.firstIteration = this.log.count - 1;
    sequence.stopClock = this.tokenClock + sequence.stopTokens - sequence.outputTokens - 1;
    this.nextStopClock = Math.min(this.nextStopClock, sequence.stopClock);
    this.decoding.push(sequence);
    this.announce(sequence, 1);
  }

  private announce(sequence: Sequence, tokens: number): void {
    const tokensLeft = sequence.stopClock - this.tokenClock;
    const isLast = tokensLeft <= 0 && sequence.fate === 'ok';
    sequence.onOutput?.(tokens + Math.min(0, tokensLeft), isLast, sequence);
  }

  private takeFinished(finished: Sequence[]): void {
    const { decoding, tokenClock } = this;
    let nextStopClock = Infinity;
    let kept = 0;
    for (const sequence of decoding) {
      if (sequence.stopClock > tokenClock) {
        decoding[kept++] = sequence;
        if (sequence.stopClock < nextStopClock) nextStopClock = sequence.stopClock;
      } else {
        this.stopDecoding(sequence);
        finished.push(sequence);
      }
    }
    while (decoding.length > kept) decoding.pop();
    this.nextStopClock = nextStopClock;
  }

  /** Frees the sequence's KV entries and gives it its events. */
  private stopDecoding(sequence: Sequence): void {
    const generated = sequence.stopTokens - (sequence.stopClock - this.tokenClock);
    // Speculation can run past the last token wanted.
    const surplus = Math.max(0, generated - sequence.stopTokens);
    this.kvTokens -= sequence.ask.promptTokens + generated;
    this.totals.outputTokens -= surplus;
    sequence.outputTokens = generated - surplus;

    const eventsUs = this.log.endsUsFrom(sequence.firstIteration);
    sequence.eventsUs = sequence.preemptions === 0 ? eventsUs : joined(sequence.eventsUs, eventsUs);
    if (this.profile.draft_tokens === 0) return;
    const tokens = [1, ...this.log.tokensFrom(sequence.firstIteration + 1)];
    tokens.push(tokens.pop()! - surplus);
    sequence.eventTokens = sequence.eventTokens?.concat(tokens) ?? tokens;
  }
}

function kvAfterPrefill(sequence: Sequence): number {
  return sequence.ask.promptTokens + sequence.outputTokens + 1;
}

function takeChunk(sequence: Sequence, room: number): number {
  const chunk = Math.min(sequence.prefillLeft, Math.max(0, room));
  sequence.prefillLeft -= chunk;
  return chunk;
}

function joined(earlier: Float64Array, later: Float64Array): Float64Array {
  const both = new Float64Array(earlier.length + later.length);
  both.set(earlier);
  both.set(later, earlier.length);
  return both;
}
