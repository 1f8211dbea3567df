// OpenAI chat completions.
import { KIND } from '@plimsoll/metrics';
import type { Answer } from './answer.js';
import { hasChoices, readEnvelope } from './choices.js';
import { fieldsOf, itemsOf, type Json, textOf } from './json.js';
import { asUserMessage, type Protocol } from './protocol.js';

function textIn(parts: unknown): string {
  const texts = itemsOf(parts).map(fieldsOf);
  return textOf(parts) + texts.map((part) => textOf(part.text) || textOf(part.summary)).join('');
}

function readParts(parts: readonly unknown[], answer: Answer): void {
  for (const item of parts) {
    const part = fieldsOf(item);
    const isReasoning = part.type === 'thinking' || part.type === 'reasoning';
    answer.output(KIND.reasoning, textIn(part.thinking));
    answer.output(isReasoning ? KIND.reasoning : KIND.text, textOf(part.text) || textOf(item));
    answer.output(KIND.refusal, textOf(part.refusal));
  }
}

function readCall(call: unknown, answer: Answer): void {
  const { name, arguments: fragment, input } = fieldsOf(call);
  answer.output(KIND.tool_call, textOf(name) + textOf(fragment) + textOf(input));
}

/** A delta and a whole message have the same fields. */
function readMessage(message: Json, answer: Answer): void {
  // Some servers send the same reasoning under two or three of these names.
  const reasoning = textOf(message.reasoning_content) || textOf(message.reasoning);
  if (reasoning) answer.output(KIND.reasoning, reasoning);
  else if (message.reasoning_details) {
    answer.output(KIND.reasoning, textIn(message.reasoning_details));
  }

  if (Array.isArray(message.content)) readParts(message.content, answer);
  else answer.output(KIND.text, textOf(message.content));
  answer.output(KIND.refusal, textOf(message.refusal));

  if (message.function_call) readCall(message.function_call, answer);
  if (!message.tool_calls) return;
  for (const call of itemsOf(message.tool_calls).map(fieldsOf)) {
    readCall(call.function ?? call.custom, answer);
  }
}

function read(chunk: Json, answer: Answer): boolean {
  const choice = readEnvelope(chunk, answer);
  // After deltas, a whole message only repeats them.
  const message = choice.delta ?? (answer.atUs.length === 0 ? choice.message : null);
  readMessage(fieldsOf(message), answer);
  return hasChoices(chunk);
}

export const chat: Protocol = {
  // A server that will not take `max_tokens` says so. Ollama ignores the newer name in silence.
  capFields: ['max_tokens', 'max_completion_tokens'],
  mayForceLength: true,
  asksForUsage: true,
  endsWithDone: true,
  streamsLines: false,
  input: asUserMessage,
  readEvent: read,
  readBody: read,
};
