import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { type OutcryClient, unwrap } from '../client/index.js';
import type { Random } from '../../core/base/random.js';
import { VALUE_SHAPES } from '../../core/analysis/simulation/shapes.js';

const TYPICAL_CPM = 18;
const BILLING_PATH = '/billed';

/** The slow one is now and then too late. */
const BIDDERS: Record<string, { bidShare: number; meanDelayMs: number }> = {
  'simulated-steady': { bidShare: 0.9, meanDelayMs: 15 },
  'simulated-choosy': { bidShare: 0.35, meanDelayMs: 30 },
  'simulated-slow': { bidShare: 0.7, meanDelayMs: 100 },
};

async function answer(request: IncomingMessage, response: ServerResponse, random: Random): Promise<void> {
  if (request.url === BILLING_PATH) return void response.writeHead(204).end();
  const { bidShare, meanDelayMs } = BIDDERS[request.url!.slice(1)];
  const { id, imp } = (await json(request)) as { id: string; imp: { id: string }[] };
  await sleep(meanDelayMs * VALUE_SHAPES.exponential(random));
  if (random() > bidShare) return void response.writeHead(204).end();
  const price = Math.round(100 * TYPICAL_CPM * VALUE_SHAPES.lognormal(random)) / 100;
  const burl = `http://${request.headers.host}${BILLING_PATH}`;
  const bid = { id: '1', impid: imp[0].id, price, burl, adm: '<VAST version="4.0"><Ad></Ad></VAST>' };
  response
    .setHeader('content-type', 'application/json')
    .end(JSON.stringify({ id, seatbid: [{ bid: [bid] }] }));
}

/** Serves simulated OpenRTB bidders on the loopback address, and registers them with a market. */
export async function registerBidders(client: OutcryClient, market: string, random: Random): Promise<void> {
  const server = createServer(
    (request, response) => void answer(request, response, random).catch(() => response.destroy()),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const { port } = server.address() as AddressInfo;
  for (const bidder of Object.keys(BIDDERS)) {
    const body = { url: `http://127.0.0.1:${port}/${bidder}` };
    await unwrap(
      client.PUT('/v1/markets/{market}/bidders/{bidder}', { params: { path: { market, bidder } }, body }),
    );
  }
}
