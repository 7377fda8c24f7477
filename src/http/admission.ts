import type { IncomingMessage, ServerResponse } from 'node:http';
import type { FastifyInstance, onRequestHookHandler } from 'fastify';
import { Gauge } from 'prom-client';
import { LIMITS } from '../core/limits.js';
import { Problem } from '../core/problem.js';
import { sendProblem } from './problems.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Null off the bid path. */
    admission: Admission | null;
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

/** A request's share of the bounds on work in progress, which it keeps until its answer is out. */
export class Admission {
  private heldBytes = 0;
  private isOver = false;

  /** Throws past a bound, before the body is read. That keeps memory flat, and the cost of refusing small. */
  constructor(request: IncomingMessage, response: ServerResponse) {
    if (inProgress.requests >= LIMITS.requestsInProgressMax) throw OVERLOADED;
    this.holdBody(Math.min(Number(request.headers['content-length']), LIMITS.jsonBodyBytesMax));
    inProgress.requests++;
    response.on('close', () => {
      inProgress.requests--;
      inProgress.largeBodyBytes -= this.heldBytes;
      this.isOver = true;
    });
  }

  /** Counts a body at its true size, which a chunked or compressed one does not declare. Throws if there is no room. */
  holdBody(bytes: number): void {
    if (this.isOver || !(bytes > Math.max(LARGE_BODY_BYTES, this.heldBytes))) return;
    if (inProgress.largeBodyBytes - this.heldBytes >= LIMITS.bytesInProgressMax) throw OVERLOADED;
    inProgress.largeBodyBytes += bytes - this.heldBytes;
    this.heldBytes = bytes;
  }
}

export function shedOverload(fastify: FastifyInstance): void {
  fastify.decorateRequest('admission', null);
  fastify.addHook('onRoute', (route) => {
    if (route.config?.access?.right === 'auction') route.onRequest = [route.onRequest ?? [], admit].flat();
  });
}

const admit: onRequestHookHandler = (request, reply, proceed) => {
  // A caller that left while its token was being checked will not close again.
  if (reply.raw.destroyed) return;
  try {
    request.admission = new Admission(request.raw, reply.raw);
  } catch (error) {
    return sendProblem(reply, error);
  }
  proceed();
};
