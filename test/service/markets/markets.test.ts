import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { TWO_BIDS as bids } from '../../support/bids.js';
import { clientFor, type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

describe('a market', () => {
  test('has defaults, and takes back what a GET gave', async () => {
    const created = await server.call('PUT', '/v1/markets/plain', {});
    expect(created).toMatchObject({
      format: 'myerson',
      currency: 'USD',
      priceUnit: 'sale',
      floor: 0,
      holdout: 0.05,
      promote: 'auto',
      samples: 0,
      activeModel: null,
    });
    expect(await server.call('PUT', '/v1/markets/plain', created)).toEqual(created);
  });

  test('keeps other settings on PATCH, resets them on PUT, and records who changed what', async () => {
    const market = await server.createMarket({ floor: 2, maxReserve: 9 });
    expect(await server.call('PATCH', market, { holdout: 0.5, floor: null })).toMatchObject({
      floor: 0,
      holdout: 0.5,
      maxReserve: 9,
    });
    expect(await server.call('PUT', market, {})).not.toHaveProperty('maxReserve');
    expect((await server.call('GET', `${market}/changes`)).changes[1]).toMatchObject({
      actor: 'admin',
      detail: { holdout: 0.5, floor: 0 },
    });
  });

  test('refuses a cap on reserves under the floor, whichever of the two moves', async () => {
    const market = await server.createMarket({ floor: 2, maxReserve: 2 });
    for (const patch of [{ floor: 2.01 }, { maxReserve: 1.99 }])
      expect((await server.send('PATCH', market, patch)).status).toBe(400);
    expect(await server.call('GET', market)).toMatchObject({ floor: 2, maxReserve: 2 });
  });

  test('lets one of two racing changes with the same If-Match through', async () => {
    const market = await server.createMarket();
    const headers = { 'if-match': (await server.send('GET', market)).headers.get('etag')! };
    const answers = await Promise.all(
      [1, 2].map((floor) => server.send('PATCH', market, { floor }, headers)),
    );
    expect(answers.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 412]);
    expect((await server.send('PUT', '/v1/markets/absent', {}, headers)).status).toBe(412);
    expect((await server.send('GET', '/v1/markets/absent')).status).toBe(404);
  });

  test('is made once by ten calls at once, and counts each of their first auctions', async () => {
    const firstUse = async (n: number) => {
      await server.call('PUT', '/v1/markets/raced', {});
      await server.call('POST', '/v1/markets/raced/auctions', { id: `a${n}`, bids: bids.slice(1) });
    };
    await Promise.all(Array.from({ length: 10 }, (_, n) => firstUse(n)));
    expect((await server.call('GET', '/v1/markets/raced')).samples).toBe(10);
    expect((await server.call('GET', '/v1/markets/raced/changes')).changes).toHaveLength(1);
  });

  test('keeps its currency and format once it has data', async () => {
    const market = await server.createMarket();
    await server.call('PATCH', market, { currency: 'EUR', format: 'first-price' });
    await server.call('POST', `${market}/auctions`, { id: 'a', bids: [] });
    for (const change of [{ currency: 'USD' }, { format: 'myerson' }]) {
      expect(await server.send('PATCH', market, change)).toMatchObject({
        status: 409,
        body: { code: 'wrong-state' },
      });
    }
  });

  test.each([
    ['{"floor":"1"}', 'floor must be a number'],
    ['{"floor":-1}', 'floor must be >= 0'],
    ['{"holdout":2}', 'holdout must be <= 1'],
    ['{"currency":"usd"}', 'currency must be'],
    ['{"refit":true}', 'refit must be false or'],
    ['{"format":"dutch"}', 'format must be one of'],
    ['{"flor":1}', 'flor is not a known field'],
    ['{"__proto__":{"floor":1}}', '__proto__ is not a known field'],
    ['{"format":"bundles","items":["\\u0000"]}', 'items must not hold'],
    ['[]', 'must be a JSON object'],
  ])('refuses %s and is not made', async (body, detail) => {
    expect(await server.send('PUT', '/v1/markets/refused', body)).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining(detail) },
    });
    expect((await server.send('GET', '/v1/markets/refused')).status).toBe(404);
  });
});

describe('a key', () => {
  const keyed = async (key: object) => {
    const { id, token } = await server.call('POST', '/v1/keys', { name: 'test', ...key });
    return { id, ...clientFor(server.url, token) };
  };

  test('is needed everywhere under /v1', async () => {
    const { paths } = await server.call('GET', '/openapi.json');
    const guarded = Object.entries<any>(paths).flatMap(([path, operations]) =>
      Object.entries<any>(operations)
        .filter(([, { security }]) => security.length > 0)
        .map(([method]) => [method.toUpperCase(), path.replace(/{\w+}/g, '1')]),
    );
    expect(guarded.length).toBeGreaterThan(25);
    for (const [method, path] of guarded) {
      for (const token of [null, 'wrong', 'outcry_wrong']) {
        expect([path, (await clientFor(server.url, token).send(method, path)).status]).toEqual([path, 401]);
      }
    }
  });

  test('reaches only its markets and rights', async () => {
    const [own, other] = [await server.createMarket({}, 'own'), await server.createMarket()];
    const bidder = await keyed({ rights: ['auction'], markets: ['own'] });
    const manager = await keyed({ rights: ['admin'], markets: ['own'] });
    const auction = { id: 'a', bids };
    const answers = await Promise.all([
      bidder.send('POST', `${own}/auctions`, auction),
      manager.send('PATCH', own, { floor: 1 }),
      bidder.send('POST', `${other}/auctions`, auction),
      bidder.send('GET', own),
      bidder.send('PATCH', own, {}),
      manager.send('POST', '/v1/keys', { name: 'wider', rights: ['admin'] }),
      manager.send('GET', '/metrics'),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 403, 403, 403, 403, 403]);
    expect((await manager.call('GET', '/v1/markets')).markets).toMatchObject([{ name: 'own' }]);
  });

  test('stops working when revoked, and is never shown again or logged', async () => {
    const reader = await keyed({ rights: ['read'] });
    await reader.call('GET', '/v1/markets');
    await server.call('DELETE', `/v1/keys/${reader.id}`);
    expect((await reader.send('GET', '/v1/markets')).status).toBe(401);
    expect(JSON.stringify([await server.call('GET', '/v1/keys'), server.output])).not.toMatch(
      /outcry_[0-9a-f]|tokenHash|test-admin-token/,
    );
  });

  test('is held to its rate', async () => {
    const slow = await keyed({ rights: ['read'], requestsPerSecond: 1 });
    const answers = await Promise.all(Array.from({ length: 20 }, () => slow.send('GET', '/v1/markets/none')));
    expect(answers.some(({ status }) => status === 404)).toBe(true);
    expect(answers.find(({ status }) => status === 429)?.headers.get('retry-after')).toBe('1');
  });
});

test('the API reference is a page that needs no token', async () => {
  expect((await clientFor(server.url, null).call('GET', '/docs')) as string).toContain('Outcry API');
});
