import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';

type Behaviour = (request: any, response: ServerResponse, origin: string) => unknown;

/** A bidder on a local port. What `behave` returns is sent as JSON; if it returns nothing, the response is its own to end. */
export async function mockBidder(
  behave: Behaviour,
  answerNotice = (_path: string, response: ServerResponse): unknown => response.end(),
) {
  const seen = {
    requests: [] as any[],
    texts: [] as string[],
    headers: [] as IncomingHttpHeaders[],
    notices: [] as string[],
    connectionCount: 0,
    origin: '',
  };
  const handle = async (incoming, response: ServerResponse) => {
    if (incoming.method === 'GET') {
      seen.notices.push(incoming.url);
      return answerNotice(incoming.url, response);
    }
    const bytes = await buffer(incoming);
    const text = String(incoming.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes);
    const request = JSON.parse(text);
    seen.texts.push(text);
    seen.requests.push(request);
    seen.headers.push(incoming.headers);
    const answer = await behave(request, response, seen.origin);
    if (answer !== undefined) response.end(JSON.stringify(answer));
  };
  const server = createServer((incoming, response) => void handle(incoming, response));
  server.on('connection', () => seen.connectionCount++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  seen.origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  onTestFinished(() => server.close().closeAllConnections());
  return seen;
}

/** Bids one price on every imp, with all three notices. */
export function bids(price: number, bidFields = {}, responseFields = {}): Behaviour {
  return (request, _response, origin) => ({
    id: request.id,
    seatbid: [
      {
        seat: 'seat',
        bid: request.imp.map(({ id }) => ({
          id: `bid-${id}`,
          impid: id,
          price,
          adm: 'paid ${AUCTION_PRICE}',
          nurl: `${origin}/win/\${AUCTION_ID}/${id}?price=\${AUCTION_PRICE}`,
          lurl: `${origin}/loss/\${AUCTION_ID}/${id}?code=\${AUCTION_LOSS}`,
          burl: `${origin}/bill/\${AUCTION_ID}/${id}?price=\${AUCTION_PRICE}`,
          ...bidFields,
        })),
      },
    ],
    ...responseFields,
  });
}
