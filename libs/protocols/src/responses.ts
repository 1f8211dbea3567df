// OpenAI Responses.
import { KIND } from '@plimsoll/metrics';
import type { Answer } from './answer.js';
import { errorMessageIn } from './error-text.js';
import { fieldsOf, itemsOf, type Json, textOf } from './json.js';
import type { Protocol } from './protocol.js';

/** The `.done` events repeat these deltas, so they are not output. */
const DELTA_KINDS = new Map<string, number>([
  ['response.output_text.delta', KIND.text],
  ['response.reasoning.delta', KIND.reasoning],
  ['response.reasoning_text.delta', KIND.reasoning],
  ['response.reasoning_summary_text.delta', KIND.reasoning],
  ['response.refusal.delta', KIND.refusal],
  ['response.function_call_arguments.delta', KIND.tool_call],
  ['response.custom_tool_call_input.delta', KIND.tool_call],
  ['response.mcp_call_arguments.delta', KIND.tool_call],
]);

const LAST_EVENT = /^response\.(completed|incomplete|failed|cancelled)$/;

function readCall(item: Json, answer: Answer): void {
  if (!textOf(item.type).endsWith('_call')) return;
  answer.output(KIND.tool_call, textOf(item.name) + textOf(item.arguments) + textOf(item.input));
}

function readItem(item: Json, answer: Answer): void {
  readCall(item, answer);
  for (const part of [...itemsOf(item.summary), ...itemsOf(item.content)].map(fieldsOf)) {
    answer.output(item.type === 'reasoning' ? KIND.reasoning : KIND.text, textOf(part.text));
    answer.output(KIND.refusal, textOf(part.refusal));
  }
}

function readResponse(response: Json, status: string, answer: Answer): void {
  if (answer.atUs.length === 0) {
    for (const item of itemsOf(response.output)) readItem(fieldsOf(item), answer);
  }
  const usage = fieldsOf(response.usage);
  answer.usage(
    usage.input_tokens,
    usage.output_tokens,
    fieldsOf(usage.input_tokens_details).cached_tokens,
    fieldsOf(usage.output_tokens_details).reasoning_tokens,
  );
  const failure = [status, response.status].find((is) => is === 'failed' || is === 'cancelled');
  if (failure || response.error) {
    answer.error = errorMessageIn(response) ?? `The response's status is "${textOf(failure)}".`;
  }
  // Reaching the cap is `incomplete`, and a success.
  answer.finish(textOf(fieldsOf(response.incomplete_details).reason) || status);
  answer.hasEnded = true;
}

function readEvent(event: Json, answer: Answer, name: string): boolean {
  const type = textOf(event.type) || name;
  const kind = DELTA_KINDS.get(type);
  if (kind !== undefined) answer.output(kind, textOf(event.delta));
  else if (type === 'response.output_item.added') readCall(fieldsOf(event.item), answer);
  else {
    const status = LAST_EVENT.exec(type)?.[1];
    if (status) readResponse(fieldsOf(event.response), status, answer);
  }
  return type.startsWith('response.') || type === 'keepalive';
}

export const responses: Protocol = {
  capFields: ['max_output_tokens'],
  mayForceLength: true,
  asksForUsage: false,
  endsWithDone: false,
  streamsLines: false,
  input: (prompt) => ({ input: prompt }),
  readEvent,
  readBody(body, answer) {
    if (!Array.isArray(body.output) && body.object !== 'response') return false;
    readResponse(body, textOf(body.status), answer);
    return true;
  },
};
