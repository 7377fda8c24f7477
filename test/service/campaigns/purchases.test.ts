import { afterAll, beforeAll, expect, test } from 'vitest';
import { clientFor, type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => (server = await startServer()) && undefined);
afterAll(() => server.stop());

async function shop(settings = {}) {
  const market = await server.createMarket({
    priceUnit: 'click',
    floor: 0.5,
    clock: '2027-03-01T10:00:00Z',
    ...settings,
  });
  const post = (path: string, body: object) => server.call('POST', `${market}/${path}`, body);
  for (const bidder of ['acme', 'zen'])
    await server.call('PUT', `${market}/campaigns/${bidder}-1`, {
      bidder,
      ads: [
        { item: 'boot', price: 1, keywords: [bidder] },
        { item: `${bidder}-hat`, price: 1 },
      ],
    });
  let count = 0;
  const show = async (user: string, call: object) =>
    (await post('auctions', { id: `a${++count}`, user, ...call })).winners[0];
  return {
    market,
    post,
    show,
    click: async (user: string, call: object) =>
      post('events', { id: `c${++count}`, type: 'click', token: (await show(user, call)).token }),
    buy: (user: string, id = `p${++count}`, items = [{ id: 'boot', price: 80 }]) =>
      post('events', { id, type: 'purchase', user, items }),
    rows: async (by: string) => (await server.call('GET', `${market}/report?by=${by}`)).rows,
  };
}

test("a purchase goes to its buyer's last click on that item, once", async () => {
  const { market, click, show, buy, rows } = await shop();
  await click('ann', { query: 'acme' });
  await click('ann', { query: 'zen' });
  await click('ann', { items: [{ id: 'acme-hat' }] });
  await show('ann', { query: 'acme' });
  await click('bob', { query: 'acme' });
  const items = [
    { id: 'boot', price: 40.1, quantity: 2 },
    { id: 'acme-hat', price: 5 },
    { id: 'zen-hat', price: 9 },
  ];
  expect(await buy('ann', 'p', items)).toEqual({
    id: 'p',
    duplicate: false,
    charged: '0',
    attributed: '85.2',
  });
  expect(await buy('ann', 'p', items)).toMatchObject({ duplicate: true, attributed: '85.2' });
  await expect(buy('ann', 'p')).rejects.toThrow('id-reused');
  expect((await buy('cat')).attributed).toBe('0');

  expect(await rows('bidder')).toMatchObject([
    { bidder: 'acme', billedRevenue: '1.5', purchases: 1, sales: '5', returnOnSpend: 5 / 1.5 },
    { bidder: 'zen', billedRevenue: '0.5', purchases: 1, sales: '80.2', returnOnSpend: 160.4 },
  ]);
  expect(
    (await rows('campaign,item')).map(({ campaign, item, sales }: any) => [campaign, item, sales]),
  ).toEqual([
    ['acme-1', 'boot', '0'],
    ['acme-1', 'acme-hat', '5'],
    ['zen-1', 'boot', '80.2'],
  ]);
  const { token } = await server.call('POST', '/v1/keys', {
    name: 'zen',
    rights: ['read'],
    bidders: ['zen'],
  });
  expect((await clientFor(server.url, token).call('GET', `${market}/report`)).rows).toMatchObject([
    { sales: '80.2' },
  ]);
});

test('a batch takes purchases beside clicks, and refuses only its bad entries', async () => {
  const { market, post, show } = await shop();
  const { token } = await show('ann', { query: 'acme' });
  const purchase = { id: 'p', type: 'purchase', user: 'ann', items: [{ id: 'boot', price: 80 }] };
  const bad = [{ user: undefined }, { items: [] }, { items: [{ id: 'boot', price: 1, quantity: 1e300 }] }];
  const events = [
    purchase,
    { id: 'c', type: 'click', token },
    purchase,
    ...bad.map((fields) => ({ ...purchase, id: 'q', ...fields })),
  ];
  expect((await post('events/batch', { events })).results).toMatchObject([
    { duplicate: false, attributed: '80' },
    { charged: '0.5' },
    { duplicate: true, attributed: '80' },
    { error: { detail: 'user is required' } },
    { error: { code: 'invalid-input' } },
    { error: { detail: 'items add up to more than 4000000000' } },
  ]);
  const key = await server.call('POST', '/v1/keys', {
    name: 'blog',
    rights: ['auction'],
    publishers: ['blog'],
  });
  expect((await clientFor(server.url, key.token).send('POST', `${market}/events`, purchase)).status).toBe(
    403,
  );
  expect((await clientFor(server.url, null).send('POST', `${market}/events`, purchase)).status).toBe(401);
});

test('a click counts for the window and no longer', async () => {
  const { post, click, show, buy } = await shop({ attributionDays: 2, tokenDays: 30 });
  await click('ann', { query: 'acme' });
  const [soon, late] = [await show('bob', { query: 'acme' }), await show('cat', { query: 'acme' })];
  await post('clock', { to: '2027-03-03T10:00:00Z' });
  expect((await buy('ann')).attributed).toBe('80');
  await post('events', { id: 'soon', type: 'click', token: soon.token });
  await post('clock', { to: '2027-03-04T01:00:00Z' });
  await post('events', { id: 'late', type: 'click', token: late.token });
  const attributed = await Promise.all(
    ['ann', 'bob', 'cat'].map(async (user) => (await buy(user)).attributed),
  );
  expect(attributed).toEqual(['0', '80', '0']);
});

test('an ad with no price starts at the floor, and then bids by what its clicks bring', async () => {
  const { market, post, show, click, buy } = await shop();
  await server.call('PUT', `${market}/campaigns/bolt-1`, {
    bidder: 'bolt',
    targetReturn: 8,
    ads: [{ item: 'sock' }],
  });
  const items = [{ id: 'sock' }];
  expect((await show('ann', { items })).payment).toBe(0.5);
  await click('ann', { items });
  await buy('ann', 'p', [{ id: 'sock', price: 40 }]);
  await post('clock', { to: '2027-03-01T11:00:00Z' });
  const [{ price }] = (await post('what-if', { id: 'try', items })).bids;
  // A click has brought 40, which is worth 5 at that return. The return so far is above the target.
  expect(price).toBeGreaterThan(5);
  expect(price).toBeLessThan(7.5);
});

test("the report sets a caller's qualities beside their clicks", async () => {
  const { market, click, show } = await shop();
  await click('ann', { items: [{ id: 'acme-hat' }] });
  expect((await server.call('GET', `${market}/report`)).calibration).toBeUndefined();
  const call = { items: [{ id: 'acme-hat', quality: 0.1 }] };
  await click('ann', call);
  await show('ann', call);
  expect((await server.call('GET', `${market}/report`)).calibration).toEqual([
    { quality: 0.1, impressions: 2, predictedClicks: 0.2, clicks: 1 },
  ]);
});

test('a request holds ten thousand purchased items, and no more', async () => {
  const { post, click } = await shop();
  await click('u9', { query: 'acme' });
  const items = Array.from({ length: 1000 }, (_, at) => ({
    id: at === 7 ? 'boot' : `i${at}`,
    price: 1 + at,
  }));
  const events = Array.from({ length: 11 }, (_, at) => ({
    id: `p${at}`,
    type: 'purchase',
    user: `u${at}`,
    items,
  }));
  await expect(post('events/batch', { events })).rejects.toThrow('too-large');
  const { results } = await post('events/batch', { events: events.slice(0, 10) });
  expect(results.map(({ attributed }: any) => attributed).join('')).toBe('0000000008');
});
