import type { Outcome, RequestRecord } from '@plimsoll/metrics';
import type { Api } from '@plimsoll/spec';
import type { TokenCounts } from './answer.js';
import { BodyParser } from './body.js';
import { gistOf, keptText, type Redact } from './error-text.js';
import { headerOf, type ResponseHeaders, retryAfterUsIn } from './headers.js';
import { createInflater } from './inflate.js';
import {
  inMib,
  LARGE_EVENT_CHARS,
  MAX_ERROR_BODY_BYTES,
  MAX_HELD_CHARS,
  MAX_RESPONSE_BYTES,
} from './limits.js';
import { PROTOCOLS } from './protocols.js';

const MAX_FINISH_REASON_CHARS = 64;

export interface ResponseStart {
  api: Api;
  /** Whether a stream was asked for. */
  streamed: boolean;
  status: number;
  headers: ResponseHeaders;
  keepText?: boolean;
  redact: Redact;
}

/** How the body stopped coming. After `read` has returned false, any of them will do. */
export type Ending = 'end' | 'reset' | 'timeout' | 'cancelled';

/** The response's part of a record, and each output event's text if that was kept. */
export type ResponseFields = TokenCounts &
  Pick<RequestRecord, 'outcome' | 'httpStatus' | 'error' | 'retryAfterUs' | 'finishReason'> & {
    texts?: string[];
  };

export interface ResponseReader {
  /** Takes the body's next bytes, and keeps no hold on them. False: the request is lost, so stop. */
  read(chunk: Uint8Array, atUs: number): boolean;
  readonly outputEvents: number;
  /** Nothing more can change the result. Reading on to the body's end only saves the connection. */
  readonly isOver: boolean;
  /** A finish reason has come. Usage and the end marker may still follow. */
  readonly hasFinishReason: boolean;
  /** Must be called once for every reader. */
  finish(how: Ending): ResponseFields;
}

const CUT_OFF: Record<Ending, [Outcome, string | null]> = {
  end: ['truncated', 'The response ended with no finish reason or end marker.'],
  reset: ['truncated', 'The connection closed before the answer was finished.'],
  timeout: ['timeout', 'The answer was not finished in time.'],
  cancelled: ['cancelled', null],
};

/** Over all of this thread's readers, so that many endless lines cannot fill its heap. */
let heldCharsInThread = 0;

class Reader implements ResponseReader {
  private readonly body: BodyParser;
  /** Null for a 2xx status. */
  private readonly errorBody: Buffer[] | null;
  private readonly inflate: ((chunk: Uint8Array) => void) | null = null;
  private bytes = 0;
  private atUs = 0;
  private heldChars = 0;

  constructor(private readonly start: ResponseStart) {
    this.body = new BodyParser(PROTOCOLS[start.api], start.keepText ?? false);
    this.errorBody = start.status >= 200 && start.status < 300 ? null : [];
    const encoding = headerOf(start.headers, 'content-encoding').toLowerCase();
    if (/^(gzip|x-gzip|deflate)$/.test(encoding)) {
      this.inflate = createInflater((data) => this.take(data));
    } else if (/^(br|zstd|compress)$/.test(encoding)) {
      this.body.fault = `The response is compressed with ${encoding}. Only gzip and deflate are read.`;
    }
  }

  get outputEvents(): number {
    return this.body.answer.atUs.length;
  }

  get isOver(): boolean {
    return this.body.isOver;
  }

  get hasFinishReason(): boolean {
    return this.body.answer.finishReason !== null;
  }

  read(chunk: Uint8Array, atUs: number): boolean {
    if (this.body.isLost) return false;
    this.atUs = atUs;
    if (!this.inflate) return this.take(chunk);
    try {
      this.inflate(chunk);
    } catch {
      this.lose('The response says that it is compressed, but cannot be decompressed.');
    }
    return !this.body.isLost;
  }

  finish(how: Ending): ResponseFields {
    this.hold(0);
    if (!this.errorBody) this.body.end(how === 'end');
    const { status, headers, redact } = this.start;
    const { answer } = this.body;
    const [outcome, error] = this.judge(how);
    return {
      outcome,
      httpStatus: status,
      error: error === null ? null : keptText(error, redact) || 'The server gave no reason.',
      retryAfterUs: outcome === 'ok' ? null : retryAfterUsIn(headers),
      finishReason: this.finishReason(),
      ...answer.counts(),
      ...(answer.texts && { texts: answer.texts }),
    };
  }

  private take(chunk: Uint8Array): boolean {
    const limit = this.errorBody ? MAX_ERROR_BODY_BYTES : MAX_RESPONSE_BYTES;
    const room = Math.max(0, limit - this.bytes);
    const allowed = chunk.length > room ? chunk.subarray(0, room) : chunk;
    this.bytes += chunk.length;
    if (this.errorBody) this.errorBody.push(Buffer.from(allowed));
    else this.body.push(allowed, this.atUs);

    if (allowed !== chunk) {
      this.lose(`The response is longer than the limit of ${inMib(MAX_RESPONSE_BYTES)}.`);
      return false;
    }
    this.hold(this.body.heldChars > LARGE_EVENT_CHARS ? this.body.heldChars : 0);
    if (this.heldChars > 0 && heldCharsInThread > MAX_HELD_CHARS) {
      this.lose(`Unfinished events together passed the limit of ${inMib(MAX_HELD_CHARS)}.`);
    }
    return !this.body.isLost;
  }

  private hold(chars: number): void {
    heldCharsInThread += chars - this.heldChars;
    this.heldChars = chars;
  }

  private lose(fault: string): void {
    if (!this.body.isOver) this.body.fault = fault;
  }

  private finishReason(): string | null {
    const reason = this.body.answer.finishReason;
    if (reason === null || reason === 'stop' || reason === 'length') return reason;
    return keptText(reason, this.start.redact, MAX_FINISH_REASON_CHARS);
  }

  private judge(how: Ending): [Outcome, string | null] {
    const { status, headers, streamed } = this.start;
    const { answer, fault } = this.body;
    if (this.errorBody) {
      const location = status < 400 && headerOf(headers, 'location');
      const gist = gistOf(new TextDecoder().decode(Buffer.concat(this.errorBody))).trim();
      return ['http_error', location ? `Redirects to ${location}` : gist || `HTTP ${status}`];
    }
    if (answer.error !== null) return ['stream_error', answer.error];
    if (fault !== null) return ['malformed', fault];
    // Once the answer is whole, what becomes of the connection does not matter.
    if (answer.hasEnded || answer.finishReason !== null) {
      return this.outputEvents > 0 ? ['ok', null] : ['empty', 'The answer has no output.'];
    }
    if (how === 'end' && !streamed && this.bytes === 0) return ['malformed', 'The body is empty.'];
    return CUT_OFF[how];
  }
}

/** Reads one response, from its status and headers on. */
export function createResponseReader(start: ResponseStart): ResponseReader {
  return new Reader(start);
}
