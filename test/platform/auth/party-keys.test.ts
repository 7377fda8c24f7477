import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { bids, mockBidder } from '../../transports/openrtb/mock-bidder.js';
import { clientFor, type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()), 60_000);
afterAll(() => server.stop());

async function keyFor(grant: object) {
  const { token } = await server.call('POST', '/v1/keys', { name: 'party', rights: ['admin'], ...grant });
  return clientFor(server.url, token);
}

const { paths } = JSON.parse(readFileSync(new URL('../../../openapi.json', import.meta.url), 'utf8'));
const ROUTES = Object.entries<object>(paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, { description }]) => ({
    method: method.toUpperCase(),
    path,
    description,
  })),
);

describe.each(['bidders', 'publishers'])('a key that lists %s', (party) => {
  test('is refused by every route that does not say it is open to it, even with the admin right', async () => {
    const market = await server.createMarket();
    const key = await keyFor({ [party]: ['acme'] });
    const isRefused = ({ status, body }) => status === 403 && body.detail.includes(`lists ${party}`);
    const seen = new Set();
    // The floors file is public only in a market that says so.
    const guarded = ROUTES.filter(
      ({ path, description }) => description !== 'Needs no token.' || path.endsWith('floors.json'),
    );
    for (const { method, path, description } of guarded) {
      const url = path.replace('/v1/markets/{market}', market).replaceAll(/{\w+}/g, 'acme');
      // The floors file checks its own key, and lets a publisher read its own.
      const isOpen =
        new RegExp(`Open to a key that lists .*${party}`).test(description) ||
        (party === 'publishers' && path.endsWith('floors.json'));
      // The second time the token is known, and a busy route takes the shortcut.
      for (const _ of [1, 2])
        expect(
          isRefused(await key.send(method, url, method === 'GET' ? undefined : {})),
          `${method} ${path}`,
        ).toBe(!isOpen);
      seen.add(isOpen);
      // Nobody may open a route that changes the service, or another writing route to a bidder, without changing this test.
      if (isOpen && method !== 'GET')
        expect(`${party} ${path}`).toMatch(
          /^(publishers .*\/(files\/outline|events|events\/batch|openrtb|{publisher}\/imported-floors)|bidders .*\/(files\/outline|campaigns(\/{\w+}(\/ads)?)?|sales\/.*\/bids\/{bidder}))$/,
        );
    }
    expect(seen.size).toBe(2);
    expect(guarded.map(({ path }) => path)).toEqual(
      expect.arrayContaining(['/metrics', '/v1/keys', '/v1/autobidders']),
    );
  });

  test('sees who it is, and the outline of its markets', async () => {
    const name = `outline-${party}`;
    await server.createMarket({ floor: 3 }, name);
    const key = await keyFor({ rights: ['read'], markets: [name], [party]: ['acme'] });
    expect(await key.call('GET', '/v1/session')).toMatchObject({ reachesAll: false, [party]: ['acme'] });
    expect((await key.call('GET', '/v1/markets')).markets).toEqual([
      { name, format: expect.any(String), currency: 'USD', priceUnit: 'sale', timeZone: 'UTC' },
    ]);
    expect((await server.call('GET', '/v1/keys')).keys[0][party]).toEqual(['acme']);
  });
});

test.each([
  [{ bidders: ['a'], publishers: ['b'] }, 'not both'],
  [{ bidders: [] }, 'bidders'],
  [{ bidders: 'acme' }, 'bidders'],
  [{ publishers: [''] }, 'publishers'],
  [{ publishers: ['a\0'] }, 'printable'],
])('no key is made of %j', async (grant, cause) => {
  const { status, body } = await server.send('POST', '/v1/keys', { name: 'bad', rights: ['read'], ...grant });
  expect([status, body.detail]).toEqual([400, expect.stringContaining(cause)]);
});

test("a publisher's key sells its own OpenRTB requests, learns payments but no bid, and cannot bid", async () => {
  const market = await server.createMarket();
  const key = await keyFor({ rights: ['auction'], publishers: ['news'] });
  const bidders = await Promise.all([7.25, 3].map((price) => mockBidder(bids(price))));
  for (const [at, { origin }] of bidders.entries())
    await server.call('PUT', `${market}/bidders/dsp${at}`, { url: `${origin}/bid` });
  const request = (id: string, publisher?: string) => ({
    id,
    tmax: 5000,
    imp: [{ id: '1', banner: {} }],
    site: { publisher: { id: publisher } },
  });
  const sell = (client, body: object) => client.send('POST', `${market}/openrtb`, body);
  expect((await sell(server, request('theirs', 'blog'))).body.seatbid[0].bid[0].ext.origbidcpm).toBe(7.25);

  for (const _ of ['first', 'retry']) {
    const { body } = await sell(key, request('own', 'news'));
    expect(body.seatbid[0].bid[0].price).toBe(3);
    expect(JSON.stringify(body)).not.toContain('7.25');
  }
  expect((await sell(key, request('theirs', 'blog'))).status).toBe(403);
  expect((await sell(key, request('nobody'))).status).toBe(403);
  const invented = { id: 'invented', publisher: 'news', bids: [{ bidder: 'dsp0', price: 900 }] };
  expect((await key.send('POST', `${market}/auctions`, invented)).status).toBe(403);

  // The operator has used the same event id.
  await server.call('POST', `${market}/events`, {
    id: 'own',
    auction: 'theirs',
    bidder: 'dsp0',
    type: 'click',
  });
  const voidOf = (id: string) =>
    key.send('POST', `${market}/events`, { id, auction: id, bidder: 'dsp0', type: 'void' });
  expect([(await voidOf('own')).status, (await voidOf('theirs')).status]).toEqual([200, 404]);
  expect((await sell(key, request('theirs', 'news'))).body.seatbid[0].bid[0].ext.auction).toMatch(/^theirs~/);
});
