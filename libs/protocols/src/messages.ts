// Anthropic Messages.
import { KIND } from '@plimsoll/metrics';
import type { Answer } from './answer.js';
import { countOf, fieldsOf, itemsOf, type Json, textOf } from './json.js';
import { asUserMessage, type Protocol } from './protocol.js';

/** `input_tokens` leaves out what was read from the cache or written to it. */
const PROMPT_PARTS = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'];

function readUsage(usage: Json, outputTokens: unknown, answer: Answer): void {
  const parts = (answer.promptParts ??= {});
  let inputTokens = 0;
  for (const name of PROMPT_PARTS) {
    inputTokens += parts[name] = countOf(usage[name]) ?? parts[name] ?? 0;
  }
  const thinkingTokens = fieldsOf(usage.output_tokens_details).thinking_tokens;
  answer.usage(inputTokens, outputTokens, usage.cache_read_input_tokens, thinkingTokens);
}

/** Reads a block or a delta of one. Signatures and citations have none of these fields. */
function readBlock(block: Json, answer: Answer): void {
  answer.output(KIND.reasoning, textOf(block.thinking));
  answer.output(KIND.text, textOf(block.text));
  answer.output(KIND.tool_call, textOf(block.name) + textOf(block.partial_json));
}

function readEvent(event: Json, answer: Answer, name: string): boolean {
  switch (textOf(event.type) || name) {
    case 'content_block_delta':
      readBlock(fieldsOf(event.delta), answer);
      return true;
    case 'content_block_start':
      readBlock(fieldsOf(event.content_block), answer);
      return true;
    case 'message_start':
      // Its output count is a placeholder, which would be wrong for an answer that is cut off.
      readUsage(fieldsOf(fieldsOf(event.message).usage), null, answer);
      return true;
    case 'message_delta':
      readUsage(fieldsOf(event.usage), fieldsOf(event.usage).output_tokens, answer);
      answer.finish(textOf(fieldsOf(event.delta).stop_reason));
      return true;
    case 'message_stop':
      answer.hasEnded = true;
      return true;
    case 'content_block_stop':
    case 'ping':
      return true;
    default:
      return false;
  }
}

function readBody(body: Json, answer: Answer): boolean {
  for (const block of itemsOf(body.content).map(fieldsOf)) {
    readBlock(block, answer);
  }
  readUsage(fieldsOf(body.usage), fieldsOf(body.usage).output_tokens, answer);
  answer.finish(textOf(body.stop_reason));
  return Array.isArray(body.content);
}

export const messages: Protocol = {
  capFields: ['max_tokens'],
  mayForceLength: false,
  asksForUsage: false,
  endsWithDone: false,
  streamsLines: false,
  input: asUserMessage,
  readEvent,
  readBody,
};
