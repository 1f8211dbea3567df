import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { messageOf } from '@plimsoll/spec';
import getRawBody from 'raw-body';
import type { Model } from '../model.js';
import { contextLimit } from '../profile.js';
import { isRefusal } from '../request.js';
import { ApiError } from './api-error.js';
import { createMetrics } from './metrics.js';
import { type Api, readOrder } from './order.js';
import type { RealTimeModel } from './real-time.js';
import { createReply, MODEL_NAME, sendJson } from './reply.js';

/** Room for a prompt of two million words. */
const MAX_BODY_BYTES = 32 * 1024 * 1024;

type Route = (request: IncomingMessage, response: ServerResponse) => unknown;

async function readJson(request: IncomingMessage): Promise<unknown> {
  try {
    const length = request.headers['content-length'];
    return JSON.parse(
      await getRawBody(request, { length, limit: MAX_BODY_BYTES, encoding: 'utf8' }),
    );
  } catch (error) {
    // Read on and discard, or a client that is still sending would never see the answer.
    request.resume();
    if ((error as getRawBody.RawBodyError).status === 413) {
      throw new ApiError(413, `The body is past the limit of ${MAX_BODY_BYTES} bytes.`);
    }
    throw new ApiError(400, `The body is not JSON: ${messageOf(error)}`);
  }
}

export function createRoutes(model: Model, realTime: RealTimeModel): RequestListener {
  const metrics = createMetrics(model);
  const listing = {
    id: MODEL_NAME,
    object: 'model',
    created: Math.floor(Date.now() / 1000),
    owned_by: 'plimsoll',
    max_model_len: contextLimit(model.profile),
  };

  function generate(api: Api): Route {
    return async (request, response) => {
      const order = readOrder(api, await readJson(request), model.profile);
      const reply = createReply(order, response);
      let previousUs: number | null = null;
      const job = realTime.submit(order.ask, reply.onEnd, (tokens, isLast, job) => {
        reply.onOutput(tokens, isLast, job);
        metrics.countOutput(job, previousUs);
        previousUs = model.nowUs;
      });
      response.on('close', () => realTime.cancel(job));
      if (!isRefusal(job.fate)) reply.begin();
    };
  }

  const routes: Record<string, Route> = {
    'POST /v1/chat/completions': generate('chat'),
    'POST /v1/completions': generate('completions'),
    'GET /v1/models': (_, response) => sendJson(response, 200, { object: 'list', data: [listing] }),
    'GET /health': (_, response) => response.end(),
    'GET /metrics': async (_, response) => {
      response.setHeader('content-type', metrics.registry.contentType);
      response.end(await metrics.registry.metrics());
    },
  };

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const route = routes[`${request.method} ${request.url?.split('?')[0]}`];
    if (!route) throw new ApiError(404, `The simulator serves ${Object.keys(routes).join(', ')}.`);
    await route(request, response);
  }

  return (request, response) => {
    response.setHeader('x-plimsoll-simulated', 'true');
    answer(request, response).catch((cause: unknown) => {
      const error = cause instanceof ApiError ? cause : new ApiError(500, messageOf(cause));
      sendJson(response, error.status, error);
    });
  };
}
