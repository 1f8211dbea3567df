// Writes one answer in vLLM's formats, streamed or whole.
import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { OnEnd, OnOutput, SimulatedRequest } from '../request.js';
import { ApiError } from './api-error.js';
import type { Order } from './order.js';

export const MODEL_NAME = 'plimsoll-simulator';

const WORDS = 'the ship sits low in calm water with her cargo well under the line'.split(' ');

export interface Reply {
  /** The request was accepted. */
  begin: () => void;
  onOutput: OnOutput;
  onEnd: OnEnd;
}

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.statusCode = status;
  response.setHeader('content-type', 'application/json');
  if (status === 429) response.setHeader('retry-after', '1');
  response.end(JSON.stringify(body));
}

function textOf(firstToken: number, tokens: number): string {
  let text = '';
  for (let i = firstToken; i < firstToken + tokens; i++) text += ` ${WORDS[i % WORDS.length]}`;
  return text;
}

function headOf({ api, stream }: Order): object {
  const chatObject = stream ? 'chat.completion.chunk' : 'chat.completion';
  return {
    id: `${api === 'chat' ? 'chatcmpl' : 'cmpl'}-${randomUUID()}`,
    object: api === 'chat' ? chatObject : 'text_completion',
    created: Math.floor(Date.now() / 1000),
    model: MODEL_NAME,
  };
}

function usageOf({ ask, cachedTokens }: SimulatedRequest, outputTokens: number): object {
  return {
    prompt_tokens: ask.promptTokens,
    completion_tokens: outputTokens,
    total_tokens: ask.promptTokens + outputTokens,
    prompt_tokens_details: { cached_tokens: cachedTokens },
  };
}

function errorOf({ ending }: SimulatedRequest): ApiError {
  return ending === 'rate_limited'
    ? new ApiError(429, 'Too many requests (simulated).')
    : new ApiError(500, 'The engine failed (simulated).');
}

function wholeReply(order: Order, response: ServerResponse): Reply {
  return {
    begin() {},
    onOutput() {},
    onEnd(request) {
      if (request.ending === 'cancelled') return;
      if (request.ending !== 'ok') {
        const error = errorOf(request);
        return sendJson(response, error.status, error);
      }
      const text = textOf(0, request.outputTokens);
      const output =
        order.api === 'chat' ? { message: { role: 'assistant', content: text } } : { text };
      sendJson(response, 200, {
        ...headOf(order),
        choices: [{ index: 0, ...output, finish_reason: order.finishReason }],
        usage: usageOf(request, request.outputTokens),
      });
    },
  };
}

function streamedReply(order: Order, response: ServerResponse): Reply {
  // Events are put together as text, since serializing each would be most of the server's work.
  const opening = `data: ${JSON.stringify(headOf(order)).slice(0, -1)},"choices":`;
  let sentTokens = 0;

  function event(choices: string, request: SimulatedRequest, withUsage: boolean): string {
    const usage = withUsage ? `,"usage":${JSON.stringify(usageOf(request, sentTokens))}` : '';
    return `${opening}[${choices}]${usage}}\n\n`;
  }

  function choiceEvent(output: string, isLast: boolean, request: SimulatedRequest): string {
    const finish = isLast ? `"${order.finishReason}"` : 'null';
    return event(`{"index":0,${output},"finish_reason":${finish}}`, request, order.continuousUsage);
  }

  return {
    begin() {
      response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' });
      response.flushHeaders();
    },
    onOutput(tokens, isLast, request) {
      const isChat = order.api === 'chat';
      if (isChat && sentTokens === 0) {
        response.write(choiceEvent('"delta":{"role":"assistant","content":""}', false, request));
      }
      const text = textOf(sentTokens, tokens);
      sentTokens += tokens;
      const output = isChat ? `"delta":{"content":"${text}"}` : `"text":"${text}"`;
      response.write(choiceEvent(output, isLast, request));
    },
    onEnd(request) {
      if (request.ending === 'cancelled') return;
      if (request.ending !== 'ok') {
        const error = errorOf(request);
        if (!response.headersSent) return sendJson(response, error.status, error);
        response.write(`data: ${JSON.stringify(error)}\n\n`);
      } else if (order.includeUsage) {
        response.write(event('', request, true));
      }
      response.end('data: [DONE]\n\n');
    },
  };
}

export function createReply(order: Order, response: ServerResponse): Reply {
  return order.stream ? streamedReply(order, response) : wholeReply(order, response);
}
