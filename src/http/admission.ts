import type { FastifyInstance, FastifyRequest, onRequestHookHandler } from 'fastify';
import { Gauge } from 'prom-client';
import { LIMITS } from '../core/limits.js';
import { Problem } from '../core/problem.js';
import { sendProblem } from './problems.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** What it counts for among the large bodies in progress. Null off the bid path, and once it is over. */
    heldBytes: number | null;
  }
}

/** Only bodies this large are counted by the byte, so that stalled uploads cannot shut out single auctions. */
const LARGE_BODY_BYTES = 32 * 1024;

const OVERLOADED = new Problem(
  'overloaded',
  'too many auctions are in progress; send the same request again later',
);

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
  fastify.decorateRequest('heldBytes', null);
  fastify.addHook('onRoute', (route) => {
    if (route.config?.access?.right === 'auction') route.onRequest = [route.onRequest ?? [], admit].flat();
  });
}

/** Counts a body at its true size, which a chunked or compressed one does not declare. Throws if there is no room. */
export function holdBody(request: FastifyRequest, bytes: number): void {
  const { heldBytes } = request;
  if (heldBytes === null || !(bytes > Math.max(LARGE_BODY_BYTES, heldBytes))) return;
  if (inProgress.largeBodyBytes - heldBytes >= LIMITS.bytesInProgressMax) throw OVERLOADED;
  inProgress.largeBodyBytes += bytes - heldBytes;
  request.heldBytes = bytes;
}

const admit: onRequestHookHandler = (request, reply, proceed) => {
  if (inProgress.requests >= LIMITS.requestsInProgressMax) return sendProblem(reply, OVERLOADED);
  // A caller that left while its token was being checked will not close again.
  if (reply.raw.destroyed) return;
  inProgress.requests++;
  request.heldBytes = 0;
  reply.raw.on('close', () => {
    inProgress.requests--;
    inProgress.largeBodyBytes -= request.heldBytes!;
    request.heldBytes = null;
  });
  try {
    holdBody(request, Math.min(Number(request.headers['content-length']), LIMITS.jsonBodyBytesMax));
  } catch (error) {
    return sendProblem(reply, error);
  }
  proceed();
};
