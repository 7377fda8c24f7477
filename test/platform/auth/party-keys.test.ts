import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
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
      const isOpen = new RegExp(`Open to a key that lists .*${party}`).test(description);
      // The second time the token is known, and a busy route takes the shortcut.
      for (const _ of [1, 2])
        expect(
          isRefused(await key.send(method, url, method === 'GET' ? undefined : {})),
          `${method} ${path}`,
        ).toBe(!isOpen);
      seen.add(isOpen);
      // Nobody may open a route that changes the service, or any writing route to a bidder, without changing this test.
      if (isOpen && method !== 'GET')
        expect(`${party} ${path}`).toMatch(/^publishers .*\/(auctions|events|openrtb)(\/batch|\/clear)?$/);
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

test("a publisher's key sells its own inventory only, and a taken id shows it nothing", async () => {
  const market = await server.createMarket();
  const key = await keyFor({ rights: ['auction'], publishers: ['news'] });
  const auction = (id: string, publisher?: string) => ({
    id,
    publisher,
    bids: [{ bidder: 'acme', price: 2 }],
  });
  await server.call('POST', `${market}/auctions`, auction('theirs', 'blog'));
  const statusOf = async (body: object, query = '') =>
    (await key.send('POST', `${market}/auctions${query}`, body)).status;

  expect(await statusOf(auction('own', 'news'))).toBe(200);
  expect(await statusOf(auction('own', 'news'))).toBe(200);
  expect(await statusOf(auction('nobody'))).toBe(403);
  expect(await statusOf(auction('theirs', 'blog'))).toBe(403);
  expect(await statusOf(auction('dry', 'blog'), '?dryRun=true')).toBe(403);
  expect(await statusOf(auction('theirs', 'news'))).toBe(422);
  const { results } = await key.call('POST', `${market}/auctions/batch`, {
    auctions: [auction('theirs', 'blog'), auction('more', 'news')],
  });
  expect(results.map(({ error }) => error?.status)).toEqual([403, undefined]);

  const voidOf = (id: string) =>
    key.send('POST', `${market}/events`, { id, auction: id, bidder: 'acme', type: 'void' });
  expect([(await voidOf('own')).status, (await voidOf('theirs')).status]).toEqual([200, 404]);
});

test("a publisher's key sells its own OpenRTB requests, and learns payments but no bid", async () => {
  const market = await server.createMarket();
  const key = await keyFor({ rights: ['auction'], publishers: ['news'] });
  const sale = (id: string, publisher?: string) => ({
    request: { id, imp: [{ id: '1', banner: {} }], site: { publisher: { id: publisher } } },
    responses: [7.25, 3].map((price) => ({
      bidder: `dsp${Math.floor(price)}`,
      response: { id, seatbid: [{ bid: [{ id: 'b', impid: '1', price, adm: 'ad' }] }] },
    })),
  });
  const clear = (client, body: object) => client.send('POST', `${market}/openrtb/clear`, body);
  expect((await clear(server, sale('theirs', 'blog'))).body.seatbid[0].bid[0].ext.origbidcpm).toBe(7.25);

  for (const _ of ['first', 'retry']) {
    const { body } = await clear(key, sale('own', 'news'));
    expect(body.seatbid[0].bid[0].price).toBe(3);
    expect(JSON.stringify(body)).not.toContain('7.25');
  }
  expect((await clear(key, sale('theirs', 'blog'))).status).toBe(403);
  expect((await clear(key, sale('nobody'))).status).toBe(403);
  expect((await clear(key, sale('theirs', 'news'))).status).toBe(422);
  expect((await key.send('POST', `${market}/openrtb`, sale('asked', 'blog').request)).status).toBe(403);
});
