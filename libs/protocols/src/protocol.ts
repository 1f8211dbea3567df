import type { Answer } from './answer.js';
import type { Json } from './json.js';

/** All that sets one API apart. */
export interface Protocol {
  /** Body fields that cap the answer, the most widely accepted first. A dot leads into an object. */
  capFields: readonly string[];
  /** Whether some servers of this API take `ignore_eos`. */
  mayForceLength: boolean;
  /** Whether a stream has usage only if `stream_options.include_usage` asks for it. */
  asksForUsage: boolean;
  /** Whether `data: [DONE]` is the API's end marker. */
  endsWithDone: boolean;
  /** Whether its streams are JSON Lines and not server-sent events. */
  streamsLines: boolean;
  input(prompt: string): Json;
  /** Reads one stream event, given its SSE name if any. False if it is not of this API. */
  readEvent(event: Json, answer: Answer, name: string): boolean;
  /** Reads an answer that came whole. False if it is not of this API. */
  readBody(body: Json, answer: Answer): boolean;
}

export function asUserMessage(prompt: string): Json {
  return { messages: [{ role: 'user', content: prompt }] };
}
