import type { Api } from '@plimsoll/spec';
import { chat } from './chat.js';
import { completions } from './completions.js';
import { embeddings } from './embeddings.js';
import { messages } from './messages.js';
import { ollama } from './ollama.js';
import type { Protocol } from './protocol.js';
import { responses } from './responses.js';

export const PROTOCOLS: Record<Api, Protocol> = {
  chat,
  completions,
  responses,
  messages,
  ollama,
  embeddings,
};
