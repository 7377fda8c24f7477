import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';
import { Counter } from 'prom-client';
import type { Access, Caller } from '../auth/caller.js';
import type { KeysService } from '../auth/keys.service.js';
import { Admission } from './admission.js';
import { readJson } from './bodies.js';
import type { JsonSize } from './json-sizes.js';
import { JSON_TYPE, type ParsedJson } from './json.js';
import { refusalOf } from './problems.js';

const served = new Counter({
  name: 'outcry_shortcut_requests_total',
  help: 'Requests that were served without the framework',
});

/** What a POST to one of the busiest routes does. */
export interface BusyRoute {
  access: Access;
  market: string;
  size: JsonSize;
  /** Sent with each answer that is no refusal: a name, its value, and so on. */
  headers?: string[];
  /** Null is sent as 204. */
  answer(json: ParsedJson | undefined, caller: Caller): Promise<string | null>;
}

/**
 * Takes the usual request to a busy route through the same steps as Fastify would, without Fastify and Nest, which
 * saves a fifth of a single auction's CPU. A new token, another content type and a server that is stopping go the long way.
 */
export function addShortcut(
  server: Server,
  keys: KeysService,
  routeOf: (url: string, request: IncomingMessage) => BusyRoute | undefined,
): void {
  const [longWay] = server.listeners('request') as RequestListener[];
  server.off('request', longWay).on('request', (request, response) => {
    const { authorization = '', 'content-type': type } = request.headers;
    const isUsual = request.method === 'POST' && isJson(type) && server.listening;
    const route = isUsual ? routeOf(request.url!, request) : undefined;
    const caller = route && keys.knownCaller(authorization);
    if (caller) serve(route, caller, request, response);
    else longWay(request, response);
  });
}

function isJson(type: string | undefined): boolean {
  return type === 'application/json' || type?.toLowerCase() === JSON_TYPE;
}

function serve(route: BusyRoute, caller: Caller, request: IncomingMessage, response: ServerResponse): void {
  const refuse = (error: unknown): void => {
    const { status, headers, body } = refusalOf(error);
    response.writeHead(status, { ...headers, 'content-length': Buffer.byteLength(body) }).end(body);
  };
  const send = (body: string | null): void => {
    const { headers = [] } = route;
    if (body === null) return void response.writeHead(204, headers).end();
    response
      .writeHead(200, ['content-type', JSON_TYPE, 'content-length', Buffer.byteLength(body), ...headers])
      .end(body);
  };
  served.inc();
  try {
    caller.admit(route.access, route.market);
    readJson(request, new Admission(request, response, true), route.size, (error, json) => {
      if (!error) return void route.answer(json, caller).then(send, refuse);
      // The rest of the body may never end.
      response.setHeader('connection', 'close');
      refuse(error);
    });
  } catch (error) {
    refuse(error);
  }
}
