// OpenAI's legacy completions.
import type { Answer } from './answer.js';
import { hasChoices, readEnvelope } from './choices.js';
import type { Json } from './json.js';
import type { Protocol } from './protocol.js';

function read(chunk: Json, answer: Answer): boolean {
  readEnvelope(chunk, answer);
  return hasChoices(chunk);
}

export const completions: Protocol = {
  capFields: ['max_tokens'],
  mayForceLength: true,
  asksForUsage: true,
  endsWithDone: true,
  streamsLines: false,
  input: (prompt) => ({ prompt }),
  readEvent: read,
  readBody: read,
};
