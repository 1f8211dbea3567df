// Ollama's own `/api/chat`.
import { KIND } from '@plimsoll/metrics';
import type { Answer } from './answer.js';
import { fieldsOf, itemsOf, type Json, textOf } from './json.js';
import { asUserMessage, type Protocol } from './protocol.js';

function read(line: Json, answer: Answer): boolean {
  const message = fieldsOf(line.message);
  answer.output(KIND.reasoning, textOf(message.thinking));
  answer.output(KIND.text, textOf(message.content));
  for (const call of itemsOf(message.tool_calls)) {
    answer.output(KIND.tool_call, textOf(fieldsOf(fieldsOf(call).function).name));
  }
  if (line.done === true) {
    answer.usage(line.prompt_eval_count, line.eval_count);
    answer.finish(textOf(line.done_reason));
    answer.hasEnded = true;
  }
  return typeof line.done === 'boolean' || 'content' in message;
}

export const ollama: Protocol = {
  capFields: ['options.num_predict'],
  mayForceLength: false,
  asksForUsage: false,
  endsWithDone: false,
  streamsLines: true,
  input: asUserMessage,
  readEvent: read,
  readBody: read,
};
