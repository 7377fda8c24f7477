import { once } from 'node:events';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TWO_BIDS as bids } from '../../support/bids.js';
import { clientFor, type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const GZIP = { 'content-encoding': 'gzip' };
const CASES: [string, number, unknown, Record<string, string>?][] = [
  ['auctions', 200, { id: 'a', bids }],
  ['auctions', 200, gzipSync(JSON.stringify({ id: 'b', bids })), GZIP],
  ['auctions', 200, JSON.stringify({ id: 'é', bids }).padEnd(300_000)],
  ['auctions', 422, { id: 'a', bids: [] }],
  ['auctions', 400, { id: 'c', bids: [{ bidder: 'é', price: -1 }] }],
  ['auctions', 400, ''],
  ['auctions', 400, '{"id":'],
  ['auctions', 400, 'not gzip', GZIP],
  ['auctions', 413, '['.repeat(40)],
  ['auctions', 415, '{}', { 'content-encoding': 'br' }],
  ['auctions/batch', 200, { auctions: [{ id: 'd', bids }, { id: 'a', bids: [] }, 7] }],
  ['auctions/batch', 400, { auctions: {} }],
  ['events/batch', 200, { events: [{ id: 'e', auction: 'a', bidder: 'acme', type: 'void' }, {}] }],
  ['openrtb', 204, { id: 'f', imp: [{ id: '1' }] }],
  ['openrtb', 422, { id: 'f', imp: [{ id: '1', bidfloor: 1 }] }],
  ['openrtb', 400, ''],
];

async function seenBy(
  client: ReturnType<typeof clientFor>,
  ...call: [string, unknown, Record<string, string>?]
) {
  const { status, headers, body } = await client.send('POST', ...call);
  return { status, body, headers: [...headers].filter(([name]) => name !== 'date') };
}

const shortcutCount = async () =>
  Number(/^outcry_shortcut_requests_total (\d+)/m.exec(await server.call('GET', '/metrics'))![1]);

// A query sends a request through Fastify and Nest.
test('the shortcut answers as the long way does', async () => {
  const [one, other] = [await server.createMarket(), await server.createMarket()];
  for (const [route, status, body, headers] of CASES) {
    const countBefore = await shortcutCount();
    const short = await seenBy(server, `${one}/${route}`, body, headers);
    expect(short).toEqual(await seenBy(server, `${other}/${route}?dryRun=false`, body, headers));
    expect(short.status).toBe(status);
    expect(await shortcutCount()).toBe(countBefore + 1);
  }
  expect(await server.call('GET', '/metrics')).toContain('\noutcry_requests_in_progress 0\n');
});

test.each([
  [403, { rights: ['read'] }],
  [403, { rights: ['auction'], markets: ['elsewhere'] }],
  [429, { rights: ['auction'], requestsPerSecond: 1 }],
])('a key that is known already still gets %i for %j', async (status, key) => {
  const market = await server.createMarket();
  const client = clientFor(server.url, (await server.call('POST', '/v1/keys', { name: 'k', ...key })).token);
  const sell = () => client.send('POST', `${market}/auctions`, { id: 'a', bids });
  await sell();
  expect((await Promise.all([sell(), sell()])).map((answer) => answer.status)).toContain(status);
});

test.each(['', '?dryRun=false'])(
  'a caller that pipelines requests to auctions%s and leaves holds no place',
  async (query) => {
    const market = await server.createMarket();
    const request = (body: string, length = body.length) =>
      `POST ${market}/auctions${query} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${server.token}\r\n` +
      `Content-Type: application/json\r\nContent-Length: ${length}\r\n\r\n${body}`;
    const sales = Array.from({ length: 20 }, (_, n) => request(JSON.stringify({ id: `${n}`, bids })));
    const socket = connect(Number(new URL(server.url).port), '127.0.0.1');
    socket.end([...sales, request('{', 9_000_000)].join('')).resume();
    await once(socket, 'close');
    await expect.poll(() => server.call('GET', '/metrics')).toContain('\noutcry_requests_in_progress 0\n');
    await server.call('POST', `${market}/auctions`, JSON.stringify({ id: 'large', bids }).padEnd(100_000));
  },
);
