// Every decoding sequence gets an event from every iteration, so one log serves them all:
// a sequence's events are the slice from the end of its prefill to when it left the batch.

const MIN_ENTRIES = 4096;

export class IterationLog {
  /** Iterations logged so far, which is also the number of the next. */
  count = 0;
  private first = 0;
  private endsUs = new Float64Array(MIN_ENTRIES);
  private tokens = new Uint8Array(MIN_ENTRIES);

  /** Entries before `oldestNeeded` may be dropped. */
  add(endUs: number, tokens: number, oldestNeeded: number): void {
    if (this.count - this.first === this.endsUs.length) this.moveOn(oldestNeeded);
    this.endsUs[this.count - this.first] = endUs;
    this.tokens[this.count - this.first] = tokens;
    this.count++;
  }

  endsUsFrom(iteration: number): Float64Array {
    return this.endsUs.subarray(iteration - this.first, this.count - this.first);
  }

  tokensFrom(iteration: number): Uint8Array {
    return this.tokens.subarray(iteration - this.first, this.count - this.first);
  }

  /** Takes new memory, because finished requests still hold views of the old. */
  private moveOn(oldestNeeded: number): void {
    const keptEndsUs = this.endsUsFrom(oldestNeeded);
    const keptTokens = this.tokensFrom(oldestNeeded);
    const size = Math.max(MIN_ENTRIES, 2 * keptTokens.length);
    this.endsUs = new Float64Array(size);
    this.endsUs.set(keptEndsUs);
    this.tokens = new Uint8Array(size);
    this.tokens.set(keptTokens);
    this.first = oldestNeeded;
  }
}
