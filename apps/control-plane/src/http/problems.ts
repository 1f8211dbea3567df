// Every error leaves as an RFC 9457 problem document.
import { STATUS_CODES } from 'node:http';
import {
  type ArgumentsHost,
  Catch,
  type ExceptionFilter,
  HttpException,
  HttpStatus,
} from '@nestjs/common';
import type { ProblemDocument } from '@plimsoll/api';
import { InputError, messageOf } from '@plimsoll/spec';
import type { FastifyReply } from 'fastify';
import type { Logger } from 'pino';

function statusOf(error: unknown): number | undefined {
  if (error instanceof InputError) return HttpStatus.BAD_REQUEST;
  if (error instanceof HttpException) return error.getStatus();
  // Fastify's own refusals, such as of a body that is too large.
  const { statusCode } = Object(error) as { statusCode?: number };
  return statusCode && statusCode < 500 ? statusCode : undefined;
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Logger) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const knownStatus = statusOf(error);
    if (!knownStatus) this.log.error({ err: error, url: reply.request.url }, 'a request failed');

    const status = knownStatus ?? 500;
    const problem: ProblemDocument = {
      type: 'about:blank',
      title: STATUS_CODES[status] ?? 'Error',
      status,
      detail: knownStatus ? messageOf(error) : 'The control plane failed. Its log has the cause.',
    };
    if (error instanceof InputError) {
      problem.errors = error.mistakes.map(({ key, message }) => ({ field: key, detail: message }));
    }
    if (status === 401) reply.header('www-authenticate', 'Bearer');
    reply.status(status).type('application/problem+json').send(problem);
  }
}
