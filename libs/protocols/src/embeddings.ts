// OpenAI embeddings, which never stream and generate no tokens.
import { fieldsOf, itemsOf, textOf } from './json.js';
import type { Protocol } from './protocol.js';

export const embeddings: Protocol = {
  capFields: [],
  mayForceLength: false,
  asksForUsage: false,
  endsWithDone: false,
  streamsLines: false,
  input: (prompt) => ({ input: prompt }),
  readEvent: () => false,
  readBody(body, answer) {
    // A list of numbers, or base64 text.
    const { embedding } = fieldsOf(itemsOf(body.data)[0]);
    if (itemsOf(embedding).length > 0 || textOf(embedding)) answer.embedding();
    answer.usage(fieldsOf(body.usage).prompt_tokens, null);
    return Array.isArray(body.data);
  },
};
