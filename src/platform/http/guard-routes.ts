import type { FastifyInstance, FastifyRequest, onRequestHookHandler } from 'fastify';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { type Access, type Caller, KEYLESS } from '../auth/caller.js';
import type { KeysService } from '../auth/keys.service.js';
import { sendProblem } from './problems.js';

/** Checks the token before a body is read. A route under /v1 that names no right needs the admin's. */
export function guardRoutes(fastify: FastifyInstance, keys: KeysService, servesApi: boolean): void {
  fastify.decorateRequest('caller');
  fastify.addHook('onRoute', (route) => {
    const isApi = route.url.startsWith('/v1/');
    const access = route.config?.access ?? { right: isApi ? 'admin' : 'public' };
    if (isApi && !servesApi) route.onRequest = refuseApi;
    else if (access.right !== 'public') route.onRequest = guard(keys, access);
  });
}

const refuseApi: onRequestHookHandler = (_request, reply) => {
  sendProblem(reply, new Problem('not-found', 'this process does not have the api role'));
};

function guard(keys: KeysService, access: Access): onRequestHookHandler {
  const admit = (request: FastifyRequest, caller: Caller): void => {
    caller.admit(access, (request.params as { market?: string }).market);
    request.caller = caller;
  };
  return (request, reply, proceed) => {
    if (access.admitsAnyOrigin) reply.header('access-control-allow-origin', '*');
    const header = request.headers.authorization ?? '';
    if (header === '' && access.admitsKeyless) {
      request.caller = KEYLESS;
      // Anyone may send it, so it must be small, and say so.
      const isSmall =
        Number(request.headers['content-length']) <= LIMITS.keylessBodyBytesMax &&
        !request.headers['content-encoding'];
      if (isSmall) return proceed();
    }
    const known = keys.knownCaller(header);
    if (!known) {
      keys
        .authenticate(header)
        .then((caller) => admit(request, caller))
        .then(
          () => proceed(),
          (error: unknown) => sendProblem(reply, error),
        );
      return;
    }
    try {
      admit(request, known);
    } catch (error) {
      return sendProblem(reply, error);
    }
    proceed();
  };
}
