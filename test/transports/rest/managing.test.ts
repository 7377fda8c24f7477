import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { clientFor, type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()), 120_000);
afterAll(() => server.stop());

const ONLY_NEW = { 'if-none-match': '*' };
const CSV = { 'content-type': 'text/csv' };
const PLAN = { maxUnits: 2, priceStep: 0.1, maxValue: 3, alpha: 1, rounds: 10, feedback: 'full', budget: 50 };

async function keyFor(grant: object) {
  const { token } = await server.call('POST', '/v1/keys', {
    name: 'party',
    rights: ['bid', 'read'],
    ...grant,
  });
  return clientFor(server.url, token);
}

test('If-None-Match creates, and never replaces', async () => {
  const market = await server.createMarket();
  for (const [path, first, second] of [
    [`${market}/campaigns/boots`, { bidder: 'acme', ads: [], budget: 5 }, { bidder: 'acme', ads: [] }],
    [`${market}/bidders/dsp`, { url: 'http://dsp.invalid/', timeoutMs: 90 }, { url: 'http://dsp.invalid/' }],
    [`${market}/publishers/news`, { revenueShare: 0.8 }, {}],
    ['/v1/autobidders/once', PLAN, { ...PLAN, budget: 1 }],
  ] as const) {
    await server.call('PUT', path, first, ONLY_NEW);
    const { status, body } = await server.send('PUT', path, second, ONLY_NEW);
    expect([status, body.detail], path).toEqual([412, expect.stringContaining('there is already')]);
    expect(await server.call('GET', path)).toMatchObject(first);
  }
});

describe("two sellers' campaigns", () => {
  let market: string;
  let acme: ReturnType<typeof clientFor>;
  const get = (rest: string, client: typeof acme = server) => client.call('GET', `${market}/${rest}`);

  beforeAll(async () => {
    market = await server.createMarket({ priceUnit: 'click', floor: 0.2, clock: '2031-01-15T12:00:00Z' });
    acme = await keyFor({ bidders: ['acme'] });
    const post = (rest: string, body: object) => server.call('POST', `${market}/${rest}`, body);
    for (const [name, bidder, ads] of [
      ['Boots 50%', 'acme', { boot: 1, clog: 0.1 }],
      ['hats', 'acme', { hat: 1 }],
      ['winter', 'Zen', { boot: 0.5, ski: 2 }],
    ] as const) {
      const listed = Object.entries(ads).map(([item, price]) => ({ item, price }));
      await server.call('PUT', `${market}/campaigns/${encodeURIComponent(name)}`, { bidder, ads: listed });
    }
    for (const bidder of ['acme', 'Zen'])
      await post(`balances/${bidder}/top-ups`, { id: 'first', amount: 10 });
    const sell = (id: string, ...items: string[]) =>
      post('auctions', { id, user: 'u', items: items.map((item) => ({ id: item, quality: 0.5 })) });
    await post('events', {
      id: 'e1',
      type: 'click',
      token: (await sell('a1', 'boot', 'clog')).winners[0].token,
    });
    await post('clock', { to: '2031-01-16T12:00:00Z' });
    await post('events', {
      id: 'e2',
      type: 'purchase',
      user: 'u',
      items: [{ id: 'boot', quantity: 1, price: 80 }],
    });
    await sell('a2', 'boot', 'clog', 'ski');
    await post('events', { id: 'e3', type: 'click', token: (await sell('a3', 'hat')).winners[0].token });
  });

  test('are found by any part of a name or a seller, taken as plain text', async () => {
    const found = async (search: string, client?: typeof acme) =>
      (await get(`campaigns?${new URLSearchParams({ search })}`, client)).campaigns.map(({ name }) => name);
    expect(await Promise.all([found('BOOT'), found('%'), found('zen'), found('zen', acme)])).toEqual([
      ['Boots 50%'],
      ['Boots 50%'],
      ['winter'],
      [],
    ]);
  });

  test('each has its own spend, sales and reasons', async () => {
    const { total, days, items } = await get('campaigns/Boots%2050%25/report', acme);
    expect(total).toEqual({
      wins: 1,
      billedWins: 1,
      spent: '0.5',
      purchases: 1,
      sales: '80',
      returnOnSpend: 160,
    });
    expect(days[0]).toMatchObject({ day: '2031-01-15', spent: '0.5' });
    expect(items).toContainEqual({ item: 'boot', ...total });
    expect((await get('campaigns/Boots%2050%25/report?from=2031-01-16')).total.spent).toBe('0');
    expect(await get('campaigns/Boots%2050%25/outcomes', acme)).toEqual({
      auctions: 2,
      outcomes: [
        { item: 'clog', reason: 'below-floor', count: 2, auction: 'a2' },
        { item: 'boot', reason: 'outbid', count: 1, auction: 'a2' },
        { item: 'boot', reason: 'won', count: 1, auction: 'a1' },
      ],
    });
  });

  test("a seller's key reaches nothing of the other's", async () => {
    for (const [method, rest, body] of [
      ['GET', 'report'],
      ['GET', 'outcomes'],
      ['PATCH', 'ads', { item: 'ski', price: 0 }],
      ['DELETE', 'ads?item=ski'],
    ] as const)
      expect((await acme.send(method, `${market}/campaigns/winter/${rest}`, body)).status, rest).toBe(404);
    expect((await get('campaigns/winter')).ads).toContainEqual({ item: 'ski', price: 2 });
    expect((await get('balances', acme)).balances).toEqual([
      { bidder: 'acme', balance: '9.3', toppedUp: '10', spent: '0.7' },
    ]);
    expect((await acme.send('GET', `${market}/balances?bidder=Zen`)).status).toBe(403);
    const { balances, next } = await get('balances?limit=1');
    const rest = await get(`balances?after=${next}`);
    expect([...balances, ...rest.balances].map(({ bidder }): string => bidder).sort()).toEqual([
      'Zen',
      'acme',
    ]);
    expect((await get('balances?search=bidder')).balances).toEqual([]);
  });

  test('a key is told only of the contents that are its own', async () => {
    await server.call('PUT', `${market}/publishers/news`, {});
    await server.call('PUT', `${market}/bidders/dsp`, { url: 'http://dsp.invalid/' });
    const held = async (client?: typeof acme) =>
      Object.entries(await get('contents', client)).flatMap(([kind, isHeld]) => (isHeld ? kind : []));
    expect(await held()).toEqual(['campaigns', 'bidders', 'publishers']);
    expect(await held(acme)).toEqual(['campaigns']);
    expect(await held(await keyFor({ bidders: ['dsp'] }))).toEqual(['bidders']);
    expect(await held(await keyFor({ publishers: ['news'] }))).toEqual(['publishers']);
    expect(await held(await keyFor({ publishers: ['acme'] }))).toEqual([]);
  });

  test('one ad changes at a time, and the others stay', async () => {
    const path = `${market}/campaigns/hats/ads`;
    await Promise.all(
      ['cap', '..'].map((item) => acme.call('PATCH', path, { item, price: 2, keywords: ['sun'] })),
    );
    await acme.call('PATCH', path, { item: 'cap', keywords: null, categories: ['summer'] });
    await acme.call('DELETE', `${path}?item=..`);
    expect((await acme.send('PATCH', path, { item: 'hat', price: 9 }, ONLY_NEW)).status).toBe(412);
    expect((await acme.send('PATCH', path, { item: 'fez' })).body.detail).toMatch(/^price is required/);
    expect((await get('campaigns/hats')).ads).toEqual([
      { item: 'hat', price: 1 },
      { item: 'cap', price: 2, categories: ['summer'] },
    ]);
  });
});

test("an autobidder's budget changes alone, and a dry run of past auctions teaches it nothing", async () => {
  const path = '/v1/autobidders/plant';
  await server.call('PUT', path, { ...PLAN, seed: 7 });
  const past = await server.call('PUT', `${path}/past-auctions?dryRun=true`, 'Cut-off\n1.1\n1.2\n', CSV);
  expect([past.pastAuctions, (await server.call('GET', path)).pastAuctions]).toEqual([2, undefined]);
  await server.call('POST', `${path}/bids`, { round: 'r1', values: [3, 2] });
  expect(await server.call('PATCH', path, { budget: 70 })).toMatchObject({ ...PLAN, seed: 7, budget: 70 });
  expect((await server.call('PATCH', path, { budget: null })).available).toBeNull();
  expect((await server.send('PATCH', path, { maxUnits: 3 })).status).toBe(400);
});

test('a dry run of a catalogue gives the reserves and opens nothing, and a sale says what bids must name', async () => {
  const market = await server.createMarket({ format: 'bundles', items: ['stage', 'lounge'] });
  const open = (query: string) =>
    server.call(
      'PUT',
      `${market}/sales/may/catalogue?closesAt=2099-01-01T00:00:00Z${query}`,
      'Lot,Floor\n1,40\n',
      CSV,
    );
  expect((await open('&dryRun=true')).auctions).toEqual([{ id: 'may-1', floor: 40, bids: 0, reserve: 40 }]);
  expect((await server.call('GET', `${market}/sales`)).sales).toEqual([]);
  await open('');
  const bidder = await keyFor({ bidders: ['acme'] });
  expect((await bidder.call('GET', `${market}/sales/may`)).asked).toEqual(['stage', 'lounge']);
});
