import { emptyEvents, type Events, makeRecord, type RequestRecord } from '@plimsoll/metrics';
import type { Ending, SimulatedRequest } from '@plimsoll/simulator';

const OUTCOMES: Record<Ending, Pick<RequestRecord, 'outcome' | 'httpStatus'>> = {
  ok: { outcome: 'ok', httpStatus: 200 },
  stream_error: { outcome: 'stream_error', httpStatus: 200 },
  cancelled: { outcome: 'cancelled', httpStatus: null },
  too_long: { outcome: 'http_error', httpStatus: 400 },
  rate_limited: { outcome: 'http_error', httpStatus: 429 },
  server_error: { outcome: 'http_error', httpStatus: 500 },
};

// Three new typed arrays would be most of a request's cost, so times are cut from a slab and the
// counts and kinds of plain streams are shared.
const SLAB_LENGTH = 1 << 16;
let slab = new Float64Array(0);
let slabUsed = 0;
const plainEvents: Events[] = [];

function eventsOf({ eventsUs, eventTokens, submittedUs }: SimulatedRequest): Events {
  const count = eventsUs.length;
  if (slabUsed + count > slab.length) {
    slab = new Float64Array(Math.max(count, SLAB_LENGTH));
    slabUsed = 0;
  }
  const atUs = slab.subarray(slabUsed, (slabUsed += count));
  for (let i = 0; i < count; i++) atUs[i] = eventsUs[i]! - submittedUs;
  const { tokens, kinds } = (plainEvents[count] ??= {
    ...emptyEvents(count),
    tokens: new Uint32Array(count).fill(1),
  });
  return { atUs, tokens: eventTokens ? Uint32Array.from(eventTokens) : tokens, kinds };
}

/** What a perfect client would have recorded of a request that has ended. */
export function recordOf(request: SimulatedRequest): RequestRecord {
  const { ask, submittedUs, endedUs, ending, outputTokens } = request;
  const { outcome, httpStatus } = OUTCOMES[ending!];
  return makeRecord({
    dueUs: submittedUs,
    sentUs: 0,
    endUs: endedUs! - submittedUs,
    outcome,
    httpStatus,
    askedInputTokens: ask.promptTokens,
    askedOutputTokens: ask.outputTokens,
    inputTokens: ask.promptTokens,
    outputTokens,
    events: eventsOf(request),
  });
}
