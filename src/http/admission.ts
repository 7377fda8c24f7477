import type { FastifyInstance, onRequestHookHandler } from 'fastify';
import { Gauge } from 'prom-client';
import { LIMITS } from '../core/limits.js';
import { Problem } from '../core/problem.js';
import { sendProblem } from './problems.js';

/** Only bodies this large are counted by the byte, so that stalled uploads cannot shut out single auctions. */
const LARGE_BODY_BYTES = 32 * 1024;

const OVERLOADED = new Problem('overloaded', 'too many auctions are in progress; send the same request again later');

const inProgress = { requests: 0, largeBodyBytes: 0 };

new Gauge({
  name: 'outcry_requests_in_progress',
  help: 'Requests on the bid path that are not yet answered',
  collect(): void {
    this.set(inProgress.requests);
  },
});

/** Refuses work past a bound before its body is read. That keeps memory flat, and the cost of refusing small. */
export function shedOverload(fastify: FastifyInstance): void {
  fastify.addHook('onRoute', (route) => {
    if (route.config?.access?.right === 'auction') route.onRequest = [route.onRequest ?? [], admit].flat();
  });
}

const admit: onRequestHookHandler = (request, reply, proceed) => {
  const declaredBytes = Math.min(Number(request.headers['content-length']), LIMITS.jsonBodyBytesMax);
  const bytes = declaredBytes > LARGE_BODY_BYTES ? declaredBytes : 0;
  const isFull = bytes > 0 && inProgress.largeBodyBytes >= LIMITS.bytesInProgressMax;
  if (isFull || inProgress.requests >= LIMITS.requestsInProgressMax) return sendProblem(reply, OVERLOADED);
  // A caller that left while its token was being checked will not close again.
  if (reply.raw.destroyed) return;
  inProgress.requests++;
  inProgress.largeBodyBytes += bytes;
  reply.raw.on('close', () => {
    inProgress.requests--;
    inProgress.largeBodyBytes -= bytes;
  });
  proceed();
};
