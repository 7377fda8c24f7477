// The processes around Outcry in the OpenRTB benchmark: `bidders` and their count, or a bare proxy that only fans out and takes the highest bid.
import { once } from 'node:events';
import { Agent, createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Agent as UndiciAgent } from 'undici';
import { call } from '../../dist/transports/openrtb/bidders/http-call.js';

const MARKUP = `<a href="https://shop.example/"><img src="https://cdn.example/${'x'.repeat(300)}.png?p=\${AUCTION_PRICE}"></a>`;

function readBody(stream: IncomingMessage, done: (body: string) => void) {
  let body = '';
  stream.on('data', (chunk) => (body += chunk)).on('end', () => done(body));
}

async function serve(handle: (body: string, response: ServerResponse, path: string) => unknown) {
  const server = createServer((incoming, response) =>
    readBody(incoming, (body) => handle(body, response, incoming.url!)),
  );
  server.keepAliveTimeout = 60_000;
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4_096 }), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function startBidder(seat: number) {
  const origin: string = await serve((body, response, path) => {
    if (path === '/hang') return;
    if (body === '') return response.end();
    const { id, imp } = JSON.parse(body);
    // A choosy bidder wants only the top slot, and half of those.
    if (path === '/choosy' && (imp[0].tagid !== 'top' || Math.random() < 0.5))
      return response.writeHead(204).end();
    const notices = path !== '/bid' && {
      nurl: `${origin}/win?p=\${AUCTION_PRICE}`,
      lurl: `${origin}/loss?c=\${AUCTION_LOSS}`,
      burl: path === '/choosy' ? `${origin}/bill?p=\${AUCTION_PRICE}` : undefined,
    };
    const bid = imp.map(({ id: impid }: { id: string }) => ({
      id: `${id}-${impid}`,
      impid,
      price: Math.ceil(Math.random() * 500) / 100,
      adm: MARKUP,
      adomain: [`shop${seat}.example`],
      crid: 'c1',
      w: 300,
      h: 250,
      ...notices,
    }));
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ id, seatbid: [{ seat: `s${seat}`, bid }] }));
  });
  return origin;
}

const headers = { 'content-type': 'application/json' };
const [nodeAgent, undiciAgent] = [new Agent({ keepAlive: true }), new UndiciAgent()];
const CLIENTS: Record<string, (origin: string, body: string) => Promise<string>> = {
  'node:http': (origin, body) =>
    new Promise((resolve) =>
      request(`${origin}/bid`, { method: 'POST', agent: nodeAgent, headers }, (answer) =>
        readBody(answer, resolve),
      ).end(body),
    ),
  undici: async (origin, body) =>
    (await call(undiciAgent, { origin, path: '/bid', method: 'POST', headers, body }).answer)!.text,
};

function startProxy(client: string, origins: string[]) {
  return serve(async (body, response) => {
    const { id, imp } = JSON.parse(body);
    const answers = await Promise.all(origins.map((origin) => CLIENTS[client](origin, body)));
    const bids = answers.map((answer) => JSON.parse(answer).seatbid[0].bid);
    const bid = imp.map((_: unknown, at: number) =>
      bids.map((own) => own[at]).reduce((best, next) => (next.price > best.price ? next : best)),
    );
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ id, seatbid: [{ bid }] }));
  });
}

const [role, ...args] = process.argv.slice(2);
process.on('disconnect', () => process.exit());
process.send!(
  role === 'bidders'
    ? await Promise.all(Array.from({ length: Number(args[0]) }, (_, seat) => startBidder(seat)))
    : [await startProxy(role, args)],
);
