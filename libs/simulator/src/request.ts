/** What a caller asks for. */
export interface Ask {
  promptTokens: number;
  /** At least 1. */
  outputTokens: number;
  /** An id for each `BLOCK_TOKENS` of the prompt. Equal ids mean equal text from the start to there. */
  promptBlocks?: readonly (number | string)[];
}

/** `too_long`, `rate_limited` and `server_error` are refusals: HTTP 400, 429 and 500. */
export type Ending =
  'ok' | 'stream_error' | 'cancelled' | 'too_long' | 'rate_limited' | 'server_error';

export function isRefusal(ending: Ending): boolean {
  return ending === 'too_long' || ending === 'rate_limited' || ending === 'server_error';
}

/** A request in the model. All times are the model's, in microseconds. */
export interface SimulatedRequest {
  readonly ask: Ask;
  readonly submittedUs: number;
  /** How it will end unless it is cancelled. */
  readonly fate: Ending;
  /** When it first left the queue. */
  readonly admittedUs: number | null;
  /** Null until it has had output. */
  readonly firstOutputUs: number | null;
  readonly cachedTokens: number;
  readonly preemptions: number;
  /** Null while it is unfinished. The fields below are complete only once this is set. */
  readonly ending: Ending | null;
  readonly endedUs: number | null;
  readonly outputTokens: number;
  /** The time of each output event. Requests share this memory, so never write to it. */
  readonly eventsUs: Float64Array;
  /** The tokens in each event; null without speculation, when each has one. */
  readonly eventTokens: readonly number[] | null;
}

/** Called once, at the instant the request ends. It may submit or cancel at that same instant. */
export type OnEnd = (request: SimulatedRequest) => void;

/** Called at each output event, and must not call the model. It costs time for every token. */
export type OnOutput = (tokens: number, isLast: boolean, request: SimulatedRequest) => void;

type Writable<T> = { -readonly [Key in keyof T]: T[Key] };

/** The model's own view of a request. */
export interface Sequence extends Writable<SimulatedRequest> {
  readonly onEnd: OnEnd;
  readonly onOutput: OnOutput | undefined;
  place: 'refused' | 'waiting' | 'prefilling' | 'decoding';
  /** Fewer than asked if its stream will break. */
  stopTokens: number;
  /** Prefilling: the tokens still to compute. */
  prefillLeft: number;
  /** Decoding: the iteration that ended its prefill, and the token clock at which it stops. */
  firstIteration: number;
  stopClock: number;
}

const NO_EVENTS = new Float64Array(0);

export function newSequence(ask: Ask, atUs: number, onEnd: OnEnd, onOutput?: OnOutput): Sequence {
  return {
    ask,
    submittedUs: atUs,
    admittedUs: null,
    firstOutputUs: null,
    cachedTokens: 0,
    preemptions: 0,
    ending: null,
    endedUs: null,
    outputTokens: 0,
    eventsUs: NO_EVENTS,
    eventTokens: null,
    onEnd,
    onOutput,
    place: 'refused',
    fate: 'ok',
    stopTokens: ask.outputTokens,
    prefillLeft: 0,
    firstIteration: 0,
    stopClock: 0,
  };
}
