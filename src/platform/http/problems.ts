import { Catch, type ArgumentsHost, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Counter } from 'prom-client';
import { Problem, PROBLEM_STATUS, type ProblemCode } from '../../core/base/problem.js';
import { log } from '../runtime/log.js';

const refusals = new Counter({
  name: 'outcry_refusals_total',
  help: 'Refused requests',
  labelNames: ['code'],
});

// An alert on a rise would miss the first event of a series that starts with it.
for (const code of Object.keys(PROBLEM_STATUS)) refusals.inc({ code }, 0);

const FRAMEWORK_CODES: Record<number, ProblemCode> = {
  404: 'not-found',
  413: 'too-large',
  415: 'unsupported-media-type',
};

/** Anything but a known refusal is a fault of ours: it is logged, and the caller learns nothing of it. */
export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  const status =
    error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number }).statusCode;
  if (status && status < 500)
    return new Problem(FRAMEWORK_CODES[status] ?? 'invalid-input', (error as Error).message);
  log.error({ err: error }, 'a request failed');
  return new Problem('internal', 'the service failed; its log has the cause');
}

/** Counts a refusal, and gives its answer. */
export function refusalOf(error: unknown): { status: number; headers: Record<string, string>; body: string } {
  const problem = asProblem(error);
  const { code, status } = problem;
  refusals.inc({ code });
  const headers = {
    'content-type': 'application/problem+json; charset=utf-8',
    ...((status === 503 || status === 429) && { 'retry-after': '1' }),
    ...(status === 401 && { 'www-authenticate': 'Bearer' }),
  };
  return { status, headers, body: JSON.stringify(problem) };
}

export function sendProblem(reply: FastifyReply, error: unknown): void {
  const { status, headers, body } = refusalOf(error);
  reply.code(status).headers(headers).send(body);
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse(), error);
  }
}
