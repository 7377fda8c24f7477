import type { IncomingMessage, ServerResponse } from 'node:http';
import type { FastifyInstance, onRequestHookHandler } from 'fastify';
import { Gauge } from 'prom-client';
import { LIMITS } from '../core/limits.js';
import { Problem } from '../core/problem.js';
import { wasBehindWithin } from '../runtime/time-slices.js';
import { sendProblem } from './problems.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Null off the bid path. */
    admission: Admission | null;
  }
}

/** Only bodies this large are counted by the byte, so that stalled uploads cannot shut out single auctions. */
const LARGE_BODY_BYTES = 32 * 1024;

/**
 * The limit on bytes leaves room for bursts and slow senders. While refusals keep coming and this thread is behind,
 * a queue that long would only add delay and outlive the young generation, so a shorter one is kept.
 */
const SHEDDING = { lastsMs: 200, bytesInProgressMax: 2 * 1024 * 1024 };

const OVERLOADED = new Problem(
  'overloaded',
  'too many auctions are in progress; send the same request again later',
);

const inProgress = { requests: 0, largeBodyBytes: 0 };
let shedsUntilMs = 0;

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
    const nowMs = performance.now();
    const { bytesInProgressMax } =
      nowMs < shedsUntilMs && wasBehindWithin(SHEDDING.lastsMs) ? SHEDDING : LIMITS;
    if (inProgress.largeBodyBytes - this.heldBytes >= bytesInProgressMax) {
      shedsUntilMs = nowMs + SHEDDING.lastsMs;
      throw OVERLOADED;
    }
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
