import type { IncomingMessage, ServerResponse } from 'node:http';
import type { FastifyInstance, onRequestHookHandler } from 'fastify';
import { Gauge } from 'prom-client';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { KEYLESS } from '../auth/caller.js';
import { sendProblem } from './problems.js';
import { whenOver } from './when-over.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Null for a request whose body is never read. */
    admission: Admission | null;
  }
}

/** Only bodies this large are counted by the byte, so that stalled uploads cannot shut out single auctions. */
const LARGE_BODY_BYTES = 32 * 1024;
/** A body counts for what it declares only up to here, and then as it comes, or one stalled upload could take all the room. */
const RESERVED_BYTES_MAX = 1024 * 1024;
/** How long after a refusal the overload counts as lasting. */
const SHEDDING_MS = 200;

const OVERLOADED = new Problem(
  'overloaded',
  'too many requests are in progress; send the same request again later',
);

const inProgress = { requests: 0, largeBodyBytes: 0, arrivedBytes: 0 };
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
  private arrivedBytes = 0;
  private isOver = false;

  /**
   * On the bid path it throws past a bound, before the body is read. That keeps memory flat, and the cost of refusing
   * small. Elsewhere only bytes that arrive count, so that an overloaded replica can still be managed.
   */
  constructor(request: IncomingMessage, response: ServerResponse, isBidPath: boolean) {
    if (isBidPath) {
      if (inProgress.requests >= LIMITS.requestsInProgressMax) throw OVERLOADED;
      this.holdBody(Math.min(Number(request.headers['content-length']), RESERVED_BYTES_MAX));
      inProgress.requests++;
    }
    whenOver(request, response, () => {
      if (isBidPath) inProgress.requests--;
      inProgress.largeBodyBytes -= this.heldBytes;
      inProgress.arrivedBytes -= this.arrivedBytes;
      this.isOver = true;
    });
  }

  /** Counts a body as it grows, by arriving or by being decompressed. Throws if there is no room. */
  holdBody(bytes: number): void {
    if (this.isOver || !(bytes > Math.max(LARGE_BODY_BYTES, this.heldBytes))) return;
    const nowMs = performance.now();
    if (
      inProgress.largeBodyBytes - this.heldBytes >= LIMITS.bytesInProgressMax ||
      (this.heldBytes === 0 &&
        nowMs < shedsUntilMs &&
        inProgress.arrivedBytes >= LIMITS.bytesArrivedInOverloadMax)
    ) {
      shedsUntilMs = nowMs + SHEDDING_MS;
      // At once, or two large bodies could each be refused for the other.
      inProgress.largeBodyBytes -= this.heldBytes;
      this.heldBytes = 0;
      throw OVERLOADED;
    }
    inProgress.largeBodyBytes += bytes - this.heldBytes;
    this.heldBytes = bytes;
  }

  /** From here on the request waits for this process, and no longer for its sender. */
  noteArrival(): void {
    if (this.isOver) return;
    this.arrivedBytes = this.heldBytes;
    inProgress.arrivedBytes += this.heldBytes;
  }
}

export function shedOverload(fastify: FastifyInstance): void {
  fastify.decorateRequest('admission', null);
  fastify.addHook('onRoute', (route) => {
    const isBidPath = ['auction', 'storefront'].includes(route.config?.access?.right ?? '');
    if (isBidPath || route.method !== 'GET')
      route.onRequest = [route.onRequest ?? [], admitter(isBidPath)].flat();
  });
}

function admitter(isBidPath: boolean): onRequestHookHandler {
  return (request, reply, proceed) => {
    // A caller that left while its token was being checked will not close again.
    if (request.raw.socket.destroyed) return;
    try {
      request.admission = new Admission(request.raw, reply.raw, isBidPath && request.caller !== KEYLESS);
    } catch (error) {
      return sendProblem(reply, error);
    }
    proceed();
  };
}
