import { TopsortClient } from '@topsort/sdk';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { clientFor, type Server, startServer } from '../../support/server.js';

let server: Server, market: string, host: string, apiKey: string, topsort: TopsortClient;

beforeAll(async () => {
  server = await startServer();
  market = await server.createMarket({ priceUnit: 'click', floor: 0.1 });
  for (const [bidder, item, price] of [
    ['acme', 'boot', 1],
    ['zen', 'clog', 0.4],
  ])
    await server.call('PUT', `${market}/campaigns/${bidder}-1`, {
      bidder,
      ads: [{ item, price, categories: ['shoes'], keywords: [item] }],
    });
  apiKey = (await server.call('POST', '/v1/keys', { name: 'pages', rights: ['storefront'] })).token;
  host = `${server.url}${market}/topsort`;
  topsort = new TopsortClient({ apiKey, host });
});
afterAll(() => server.stop());

const listings = { type: 'listings', slots: 2 } as const;
const event = (id: string, fields = {}) => ({
  id,
  occurredAt: new Date().toISOString(),
  opaqueUserId: 'ann',
  ...fields,
});

test('the SDK runs auctions by products, category and query', async () => {
  const { results } = await topsort.createAuction({
    auctions: [
      { ...listings, products: { ids: ['clog', 'boot', 'hat'], qualityScores: [0.9, 0.1, 1] } },
      { ...listings, slots: 1, category: { id: 'shoes' }, geoTargeting: { location: 'Oslo' } },
      { type: 'banners', slots: 1, slotId: 'top' },
      { ...listings, category: { ids: ['shoes', 'hats'] } },
      { ...listings, searchQuery: 'red clog' },
    ],
  });
  expect(results.map(({ error, winners }) => [error, ...winners.map(({ id }) => id)])).toEqual([
    [false, 'clog', 'boot'],
    [false, 'boot'],
    [true],
    [true],
    [false, 'clog'],
  ]);
  expect(results[0].winners[1]).toEqual({
    rank: 2,
    type: 'product',
    id: 'boot',
    campaignId: 'acme-1',
    resolvedBidId: expect.any(String),
  });
});

test("the SDK's events bill a click once, and attribute a purchase", async () => {
  const { results } = await topsort.createAuction({
    auctions: [{ ...listings, products: { ids: ['boot'] } }],
  });
  const { resolvedBidId } = results[0].winners[0];
  const events = {
    impressions: [
      event('i', { resolvedBidId }),
      event('organic', { entity: { id: 'hat', type: 'product' } }),
    ],
    clicks: [event('c1', { resolvedBidId }), event('c2', { resolvedBidId })],
    purchases: [
      {
        ...event('p'),
        items: [
          { productId: 'boot', quantity: 2, unitPrice: 30 },
          { productId: 'coupon', quantity: 1, unitPrice: -5 },
          { productId: '', quantity: 0, unitPrice: 1 },
        ],
      },
    ],
    pageviews: [{ ...event('v'), page: { type: 'home', pageId: 'home', value: '/' } } as const],
  };
  expect(await topsort.reportEvent(events)).toEqual({ ok: true, retry: false });
  await expect(
    topsort.reportEvent({ ...events, clicks: [event('c3', { resolvedBidId: 'from-elsewhere' })] }),
  ).rejects.toMatchObject({
    status: 400,
    body: { detail: expect.stringMatching(/^1 of 3 events were refused.* clicks\[0\]: the token/) },
  });
  await expect(
    topsort.reportEvent({ ...events, purchases: [{ ...events.purchases[0], opaqueUserId: '' }] }),
  ).rejects.toMatchObject({
    body: { detail: expect.stringMatching(/^1 of 4 events were refused.* purchases\[0\]: user/) },
  });
  const { rows } = await server.call('GET', `${market}/report?by=item`);
  expect(rows[0]).toMatchObject({ item: 'boot', billedRevenue: '0.1', purchases: 1, sales: '60' });
});

test('bad auctions are refused with their field', async () => {
  for (const [auction, detail] of [
    [listings, 'auctions[0] needs products, a category or a searchQuery'],
    [{ ...listings, slots: 0 }, 'auctions[0].slots must be >= 1'],
    [
      { ...listings, products: { ids: ['a'], qualityScores: [] } },
      'auctions[0].products.qualityScores must have one score for each of ids',
    ],
  ] as const)
    await expect(topsort.createAuction({ auctions: [auction as any] })).rejects.toMatchObject({
      status: 400,
      body: { detail },
    });
});

test('any page may call and read refusals, and its key opens nothing else', async () => {
  for (const path of ['auctions', 'events']) {
    const preflight = await fetch(`${host}/v2/${path}`, { method: 'OPTIONS' });
    expect(preflight.status).toBe(204);
    expect(preflight.headers.get('access-control-allow-headers')).toContain(
      'authorization, content-type, x-ua',
    );
  }
  for (const [token, status] of [
    [apiKey, 204],
    ['wrong', 401],
  ] as const) {
    const answer = await clientFor(host, token).send('POST', '/v2/events', {});
    expect([answer.status, answer.headers.get('access-control-allow-origin')]).toEqual([status, '*']);
  }
  const page = clientFor(server.url, apiKey);
  for (const path of ['auctions', 'events'])
    expect((await page.send('POST', `${market}/${path}`, {})).status).toBe(403);
  for (const path of ['report', 'campaigns'])
    expect((await page.send('GET', `${market}/${path}`)).status).toBe(403);
});
