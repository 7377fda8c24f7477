import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { clientFor, type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const clock = '2031-01-15T12:00:00Z';
const boot = (price: number) => [{ item: 'boot', price }];

/** A market by the click with these campaigns, each its own bidder's unless it says otherwise. */
async function marketWith(campaigns: Record<string, object>, settings: object = {}) {
  const path = await server.createMarket({ priceUnit: 'click', clock, ...settings });
  for (const [name, campaign] of Object.entries(campaigns))
    await server.call('PUT', `${path}/campaigns/${name}`, { bidder: name, ...campaign });
  let count = 0;
  const get = (rest: string) => server.call('GET', `${path}/${rest}`);
  const post = (rest: string, body: object) => server.call('POST', `${path}/${rest}`, body);
  return {
    path,
    get,
    post,
    sell: (fields: object = {}) =>
      post('auctions', { id: `a${++count}`, items: [{ id: 'boot' }], ...fields }),
    send: async (type: string, { token }, fields = {}) =>
      (await post('events', { id: `e${++count}`, type, token, ...fields })).charged,
    reasons: async ({ id }) =>
      Object.fromEntries(
        (await get(`auctions/${id}`)).bids.map((bid) => [bid.campaign ?? bid.bidder, bid.reason]),
      ),
  };
}

async function sellerOf(bidder: string) {
  const key = await server.call('POST', '/v1/keys', {
    name: bidder,
    rights: ['bid', 'read'],
    bidders: [bidder],
  });
  return clientFor(server.url, key.token);
}

test('a campaign and an auction with ads are refused past their sizes', async () => {
  const { path } = await marketWith({});
  const refusalOf = async (method: string, rest: string, body: object) => {
    const { status, body: problem } = await server.send(method, `${path}/${rest}`, body);
    return `${status} ${problem.detail}`;
  };
  const put = (count: number, category: string) => {
    const ad = (_, at: number) => ({ item: `${at}`, price: 1, categories: Array(100).fill(category) });
    return refusalOf('PUT', 'campaigns/large', { bidder: 'acme', ads: Array.from({ length: count }, ad) });
  };
  expect(await put(301, 'c')).toMatch(/^413 .*30000 categories and keywords/);
  expect(await put(40, 'c'.repeat(256))).toMatch(/^413 .*1000000 characters/);
  expect(await refusalOf('POST', 'auctions', { id: 'a', category: 'c', slots: 51 })).toMatch(
    /^413 .*50 slots/,
  );
});

describe('auctions with ads', () => {
  test('find the best of thousands, which are priced in turns', async () => {
    const ads = Array.from({ length: 4_100 }, (_, at) => ({
      item: `${at}`,
      price: at === 4_050 ? 3 : 1,
      categories: ['shoes'],
    }));
    const market = await marketWith({ acme: { ads }, zeta: { ads: boot(2) } });
    const { winners } = await market.sell({
      category: 'shoes',
      slots: 2,
      items: [{ id: 'boot', quality: 1 }],
    });
    expect(winners.map(({ item }) => item).sort()).toEqual(['4050', 'boot']);
  });

  test.each([
    ['İzmir', 'IZMIR'],
    ['izmir', 'İZMİR'],
    ['straße', 'STRASSE'],
    ['straße', 'STRAẞE'],
    ['t-shirt', 'T-Shirt'],
  ])('match the keyword %s to %s', async (keyword, query) => {
    const market = await marketWith({ acme: { ads: [{ item: 'boot', price: 1, keywords: [keyword] }] } });
    expect((await market.sell({ items: undefined, query })).winners).toHaveLength(1);
  });

  test('rank ads beside sent bids, and answer a retry alike after the campaigns have changed', async () => {
    const market = await marketWith({
      acme: { ads: boot(0.8) },
      zeta: { ads: [{ item: 'sock', price: 1 }] },
    });
    const request = {
      id: 'one',
      user: 'a-shopper',
      positions: [1, 0.5],
      items: [{ id: 'boot' }, { id: 'sock', quality: 0.5 }, { id: 'hat' }],
      bids: [{ bidder: 'outside', price: 0.2 }],
    };
    const answer = await market.post('auctions', request);
    expect(answer.winners).toEqual([
      { bidder: 'acme', campaign: 'acme', item: 'boot', payment: 0.35, token: expect.any(String) },
      { bidder: 'zeta', campaign: 'zeta', item: 'sock', payment: 0.4, token: expect.any(String) },
    ]);
    await server.call('DELETE', `${market.path}/campaigns/acme`);
    expect(await market.post('auctions', request)).toEqual(answer);
    expect((await server.send('POST', `${market.path}/auctions`, { ...request, items: [] })).status).toBe(
      422,
    );
    expect(JSON.stringify(await market.get('auctions/one'))).not.toContain('a-shopper');

    expect(await market.send('click', answer.winners[0])).toBe('0.35');
    expect((await market.get('report?by=campaign,item')).rows).toMatchObject([
      { campaign: 'acme', item: 'boot', wins: 1, billedRevenue: '0.35' },
      { campaign: 'zeta', item: 'sock', wins: 1, billedRevenue: '0' },
    ]);
    expect((await market.get('report?by=campaign')).rows).toMatchObject([
      { campaign: 'acme', bids: 1, wins: 1 },
      { campaign: null, bids: 1, wins: 0 },
      { campaign: 'zeta', bids: 1, wins: 1 },
    ]);
    expect((await market.get('charges')).charges).toMatchObject([{ campaign: 'acme', item: 'boot' }]);
  });

  test('find ads by category and by every word of a keyword, and show an item once', async () => {
    const market = await marketWith({
      acme: {
        ads: [{ item: 'boot', price: 3, categories: ['shoes'], keywords: ['Hiking Boots', 'boots hiking'] }],
      },
      beta: { ads: [{ item: 'boot', price: 2, categories: ['shoes'] }] },
      zeta: { ads: [{ item: 'clog', price: 1, categories: ['shoes'], keywords: ['clogs'] }] },
    });
    const winners = async (fields: object) =>
      (await market.sell({ items: undefined, slots: 3, ...fields })).winners.map(({ campaign }) => campaign);
    expect(await winners({ category: 'shoes' })).toEqual(['acme', 'zeta']);
    expect(await winners({ query: 'BOOTS, for hiking' })).toEqual(['acme']);
    expect(await winners({ query: 'boots' })).toEqual([]);
    expect(await winners({ query: 'clogs', items: [{ id: 'boot' }] })).toEqual(['acme', 'zeta']);
  });

  test('sell the second slot, however many sellers bid for the item in the first', async () => {
    const { path, sell } = await marketWith({});
    const rows = Array.from({ length: 150 }, (_, at) => `c${at},s${at},boot,1,shoes`);
    const file = ['campaign,bidder,item,price,category', ...rows, 'last,zeta,clog,0.5,shoes'].join('\n');
    await server.send('POST', `${path}/campaigns`, file, { 'content-type': 'text/csv' });
    const { winners } = await sell({ items: undefined, category: 'shoes', positions: [1, 0.5] });
    expect(winners).toMatchObject([{ item: 'boot', payment: 1 }, { item: 'clog' }]);
  });

  test('give every ad a reason, which its seller alone can read', async () => {
    const market = await marketWith({
      won: { ads: boot(2) },
      low: { ads: boot(0.1) },
      paused: { ads: boot(3), paused: true },
      early: { ads: boot(3), startsAt: '2031-01-16' },
      late: { ads: boot(3), endsAt: clock },
      total: { ads: boot(3), budget: 0.4 },
      daily: { ads: boot(3), dailyBudget: 0 },
    });
    const answer = await market.sell({ floor: 0.5 });
    expect(await market.reasons(answer)).toEqual({
      won: 'won',
      low: 'below-floor',
      paused: 'paused',
      early: 'not-started',
      late: 'ended',
      total: 'budget-spent',
      daily: 'daily-budget-spent',
    });
    const seen = await (await sellerOf('daily')).call('GET', `${market.path}/auctions/${answer.id}`);
    expect(seen).toMatchObject({
      winners: [],
      bids: [{ campaign: 'daily', item: 'boot', reason: 'daily-budget-spent' }],
    });
  });
});

describe('an OpenRTB imp that calls for ads', () => {
  const sell = (path: string, id: string, price: number, imp: object = {}) =>
    server.call('POST', `${path}/openrtb/clear`, {
      request: { id, imp: [{ id: '1', native: {}, ext: { outcry: { items: [{ id: 'boot' }] } }, ...imp }] },
      responses: [
        { bidder: 'dsp', response: { id, seatbid: [{ bid: [{ id: 'b', impid: '1', price, adm: 'ad' }] }] } },
      ],
    });

  test('is a retry whoever its user is', async () => {
    const { path } = await marketWith({ acme: { ads: boot(2) } }, { priceUnit: 'thousand' });
    const sellTo = (user?: string) =>
      sell(path, 'one', 1, { ext: { outcry: { items: [{ id: 'boot' }], user } } });
    const answer = await sellTo('ann');
    expect([await sellTo('bob'), await sellTo()]).toEqual([answer, answer]);
  });

  test('goes to the campaign or the bidder, at the price that the other sets', async () => {
    const market = await marketWith({ acme: { ads: boot(2), budget: 10 } }, { priceUnit: 'thousand' });
    const answer = await sell(market.path, 'low', 1.5);
    expect(answer.seatbid).toMatchObject([
      { seat: 'acme', bid: [{ impid: '1', price: 1.5, ext: { campaign: 'acme', item: 'boot' } }] },
    ]);
    expect(await sell(market.path, 'low', 1.5)).toEqual(answer);
    expect(await market.send('impression', answer.seatbid[0].bid[0].ext)).toBe('0.0015');
    expect((await market.get('campaigns/acme')).spent).toBe('0.0015');
    expect((await sell(market.path, 'high', 3)).seatbid).toMatchObject([
      { seat: 'dsp', bid: [{ price: 2 }] },
    ]);
    expect(await market.reasons({ id: 'high' })).toEqual({ dsp: 'won', acme: 'outbid' });
    expect(await sell(market.path, 'private', 1, { pmp: { private_auction: 1 } })).toBe('');
  });
});

describe('a file of campaigns', () => {
  const upload = (path: string, lines: string[], query = '') =>
    server.send('POST', `${path}/campaigns${query}`, lines.join('\n'), { 'content-type': 'text/csv' });

  test('is read as people write it, and leaves alone what it has no column for', async () => {
    const market = await marketWith({}, { timeZone: 'Europe/Berlin', currency: 'EUR' });
    const lines = [
      'Campaign name;Seller;SKU;Max CPC (EUR);Keywords;Daily budget;Start date;End date;Note',
      'Spring sale;acme;boot;0,80;hiking boots, boots;1.200,50;01/02/2031;31/03/2031 18:00;new',
      'Spring sale;;boot;;wellies;;;;',
      'Spring sale;acme;sock;0,25;;;;;',
    ];
    expect((await upload(market.path, lines, '?dryRun=true')).body).toMatchObject({ created: 1, ads: 2 });
    expect((await market.get('campaigns')).campaigns).toEqual([]);
    expect((await upload(market.path, lines)).body.columns.map(({ readAs }) => readAs).join()).toBe(
      'campaign,bidder_id,item,price,keywords,daily_budget,starts_at,ends_at,ignored',
    );
    expect((await upload(market.path, lines)).body).toMatchObject({ created: 0, changed: 0, unchanged: 1 });
    const fewer = ['{"campaign": "Spring sale", "item": "boot", "price": 0.9, "categories": ["a, b", "c"]}'];
    expect((await upload(market.path, fewer)).body).toMatchObject({ changed: 1, adsRemoved: 1 });
    expect(await market.get('campaigns/Spring%20sale')).toMatchObject({
      bidder: 'acme',
      dailyBudget: 1200.5,
      startsAt: '2031-02-01',
      endsAt: '2031-03-31T18:00:00+02:00',
      ads: [
        {
          item: 'boot',
          price: 0.9,
          keywords: ['hiking boots', 'boots', 'wellies'],
          categories: ['a, b', 'c'],
        },
      ],
    });
  });

  test.each([
    ['Status', 'Active', 'Paused'],
    ['Enabled', 'yes', 'no'],
  ])(
    'may pause by a column headed %s, and take its bids from beside a retail price',
    async (header, on, off) => {
      const market = await marketWith({});
      const lines = [
        `Campaign,SKU,Price,Max CPC,${header},Match type,Currency,Search terms`,
        `on,boot,79.99,0.5,${on},Broad,usd,x`,
        `off,boot,59,0.4,${off},,$,x`,
      ];
      const { body } = await upload(market.path, lines, '?bidder=acme&column=price=Max CPC');
      expect(body.notes).toContainEqual(expect.stringContaining('"Search terms" is passed over'));
      expect(await market.get('campaigns/on')).toMatchObject({ status: 'running', ads: [{ price: 0.5 }] });
      expect(await market.get('campaigns/off')).toMatchObject({ status: 'paused', ads: [{ price: 0.4 }] });
    },
  );

  test('is refused at the line that passes a limit', async () => {
    const { path } = await marketWith({});
    const detailOf = async (count: number, rowOf: (at: number) => string) => {
      const rows = Array.from({ length: count }, (_, at) => rowOf(at));
      return (await upload(path, ['campaign,item,price,keyword', ...rows], '?bidder=acme')).body.detail;
    };
    expect(await detailOf(500, (at) => `one,boot,1,word${at}`)).toContain(
      'line 102: "boot" has more than 100 keywords',
    );
    expect(await detailOf(10_005, (at) => `one,item${at},1,word`)).toContain(
      'line 10002: "one" has more than 10000 ads',
    );
    expect(await detailOf(1001, (at) => `c${at},boot,1,word`)).toContain(
      'acme would have more than 1000 ads for the item boot',
    );
    expect(await detailOf(500, () => 'one,boot,1,word')).toBeUndefined();
  });

  test('is refused whole, with the line at fault', async () => {
    const market = await marketWith({});
    const refusals = [
      ['budget', 'one,sock,1,6', 'line 3: "one" has the budget 6 here and 5 above'],
      ['budget', 'two,sock,,5', 'line 3: the campaign "two": for "sock", price is required'],
      ['budget', 'two,sock,cheap,5', 'line 3: price "cheap" is not a number'],
      ['monthly budget', 'two,sock,1,5', 'the column "monthly budget" would be passed over'],
      ['Max CPC', 'two,sock,1,5', 'Set the column option to price=Max CPC'],
      ['default_bid', 'two,sock,1,5', 'Set the column option to price=default_bid'],
      ['Max spend', 'two,sock,1,5', 'daily_budget=Max spend or budget=Max spend'],
      ['Stop date', 'two,sock,1,5', 'ends_at=Stop date'],
      ['Valid until', 'two,sock,1,5', 'ends_at=Valid until'],
      ['Negative keywords', 'two,sock,1,5', 'Set the ignore option to Negative keywords'],
      ['budget', 'two,sock,1,#N/A', 'line 3: budget "#N/A" is a spreadsheet\'s error'],
      ['budget', 'two,#N/A,1,5', 'line 3: item "#N/A" is a spreadsheet\'s error'],
      ['budget', 'two,4.00638E+12,1,5', 'is an id that a spreadsheet has rounded'],
      ['keywords', 'two,sock,1,hats; -kids', 'for "sock", keywords[1] is a negative keyword'],
      ['Match type', 'two,sock,1,Negative', 'the match type "Negative" is not offered'],
      ['Currency', 'two,sock,1,JPY', 'the currency is "JPY", and the market\'s is USD'],
      ['Status', 'two,sock,1,Pending', 'the status "Pending" is neither active nor paused'],
    ];
    for (const [header, row, detail] of refusals) {
      const lines = [
        `campaign,item,price,${header}`,
        header === 'budget' ? 'one,boot,1,5' : 'one,boot,1,',
        row,
      ];
      expect((await upload(market.path, lines, '?bidder=acme')).body.detail).toContain(detail);
    }
    expect((await market.get('campaigns')).campaigns).toEqual([]);
  });
});

describe('budgets', () => {
  test('charge a late click what is left and the next nothing, and take back only what was charged', async () => {
    const market = await marketWith({ acme: { ads: boot(0.4), budget: 1 } }, { floor: 0.4 });
    const wins = [];
    for (let at = 0; at < 4; at++) wins.push((await market.sell()).winners[0]);
    const charged = [];
    for (const win of [wins[0], ...wins]) charged.push(await market.send('click', win));
    expect(charged).toEqual(['0.4', '0', '0.4', '0.2', '0']);
    expect(await market.get('campaigns/acme')).toMatchObject({
      status: 'budget-spent',
      spent: '1',
      waived: '0.6',
    });
    expect((await market.sell()).winners).toEqual([]);

    expect([await market.send('void', wins[2]), await market.send('void', wins[3])]).toEqual(['-0.2', '0']);
    expect(await market.send('refund', wins[0], { amount: 0.3 })).toBe('-0.3');
    expect(await market.get('campaigns/acme')).toMatchObject({
      status: 'running',
      spent: '0.5',
      spentToday: '0.5',
    });
  });

  test("start afresh at the market's midnight, and a refund of yesterday's click adds nothing to today", async () => {
    const market = await marketWith(
      { acme: { ads: boot(1), dailyBudget: 1 } },
      { floor: 1, timeZone: 'Asia/Tokyo' },
    );
    const wins = [];
    for (let at = 0; at < 3; at++) wins.push((await market.sell()).winners[0]);
    expect(await market.send('click', wins[0])).toBe('1');
    await market.post('clock', { to: '2031-01-15T15:00:00Z' });
    expect(await market.send('click', wins[1])).toBe('1');
    expect(await market.send('refund', wins[0])).toBe('-1');
    expect(await market.send('click', wins[2])).toBe('0');
    expect(await market.get('campaigns/acme')).toMatchObject({ spent: '1', spentToday: '1' });
  });

  test('stay spent for a campaign that is made again days after it was deleted', async () => {
    const acme = { bidder: 'acme', ads: boot(1), budget: 1 };
    const market = await marketWith({ acme }, { floor: 1 });
    expect(await market.send('click', (await market.sell()).winners[0])).toBe('1');
    await server.call('DELETE', `${market.path}/campaigns/acme`);
    for (const day of [17, 19]) {
      await market.post('clock', { to: `2031-01-${day}T12:00:00Z` });
      await server.call('PUT', `${market.path}/campaigns/other-${day}`, { bidder: 'zeta', ads: [] });
    }
    await server.call('PUT', `${market.path}/campaigns/acme`, acme);
    expect(await market.reasons(await market.sell())).toEqual({ acme: 'budget-spent' });
  });

  test('are spent to their end where every win is clicked at once', async () => {
    const market = await marketWith({ acme: { ads: boot(1), budget: 12 } }, { floor: 1 });
    for (let at = 0; at < 12; at++)
      expect(await market.send('click', (await market.sell()).winners[0])).toBe('1');
    expect(await market.reasons(await market.sell())).toEqual({ acme: 'budget-spent' });
  });

  test('stop an ad that repeats its bid in real time, as soon as the money goes', async () => {
    const market = await marketWith(
      { acme: { ads: boot(1), budget: 100 } },
      { priceUnit: 'sale', clock: undefined, floor: 1 },
    );
    const auctions = Array.from({ length: 120 }, (_, at) => ({ id: `s${at}`, items: [{ id: 'boot' }] }));
    const { results } = await market.post('auctions/batch', { auctions });
    expect(results.filter(({ winners }) => winners.length > 0)).toHaveLength(100);
    expect(await market.reasons(results[100])).toEqual({ acme: 'budget-spent' });
  });

  test('pass a sale to the next ad within one batch', async () => {
    const market = await marketWith(
      { acme: { ads: boot(2), budget: 3.5 }, zeta: { ads: boot(1) } },
      { priceUnit: 'sale' },
    );
    const auctions = [1, 2, 3, 4, 5].map((at) => ({ id: `s${at}`, items: [{ id: 'boot' }] }));
    const { results } = await market.post('auctions/batch', { auctions });
    expect(results.map(({ winners }) => winners[0].campaign)).toEqual([
      'acme',
      'acme',
      'acme',
      'zeta',
      'zeta',
    ]);
    expect(await market.post('auctions/batch', { auctions })).toEqual({ results });
    expect(await market.send('void', results[0].winners[0])).toBe('-1');
    expect((await market.get('campaigns/acme')).spent).toBe('2');
  });

  test('hold for impressions, to the billionth', async () => {
    const market = await marketWith(
      { acme: { ads: boot(2), budget: 0.005 } },
      { priceUnit: 'thousand', floor: 2 },
    );
    const [first] = (await market.sell({ impressions: 1.5 })).winners;
    expect(await market.send('impression', first)).toBe('0.003');
    expect(await market.reasons(await market.sell({ impressions: 1.5 }))).toEqual({ acme: 'budget-spent' });
  });

  test.each(['click', 'sale'])('a balance gets back only what it paid, for a %s', async (priceUnit) => {
    const market = await marketWith({ acme: { ads: boot(1) } }, { floor: 1, priceUnit });
    const win = async () => (await market.sell()).winners[0];
    const balance = async () => (await market.get('balances/acme')).balance;
    const [invoiced, late] = [await win(), await win()];
    await market.send('click', invoiced);
    await market.post('balances/acme/top-ups', { id: 't', amount: 10 });
    const prepaid = await win();
    for (const one of [late, prepaid]) await market.send('click', one);
    // A click is charged when it comes, and a sale with its auction.
    const left = priceUnit === 'click' ? 8 : 9;
    expect(await market.send('refund', invoiced, { amount: 0.25 })).toBe('-0.25');
    expect(await market.send('void', invoiced)).toBe('-0.75');
    expect(await balance()).toBe(`${left}`);
    await market.send('refund', prepaid, { amount: 0.25 });
    expect(await balance()).toBe(`${left}.25`);
    // What the balance paid is not collected again.
    expect(await market.get('statements/acme?month=2031-01')).toMatchObject(
      priceUnit === 'click'
        ? { total: '1.75', prepaid: '1.75', due: '0' }
        : { total: '1.75', prepaid: '0.75', due: '1' },
    );
    const { charges } = await market.get('charges');
    expect(charges.filter((charge) => charge.prepaid).map(({ amount }) => amount)).toEqual(
      priceUnit === 'click' ? ['1', '1', '-0.25'] : ['1', '-0.25'],
    );
    for (const one of [late, prepaid]) await market.send('void', one);
    expect([await balance(), (await market.get('campaigns/acme')).spent]).toEqual(['10', '0']);
  });

  test("a balance stops all of its bidder's campaigns, and a repeated top-up adds nothing", async () => {
    const market = await marketWith(
      { one: { bidder: 'acme', ads: boot(1) }, two: { bidder: 'acme', ads: [{ item: 'sock', price: 1 }] } },
      { floor: 1, prepaid: true },
    );
    expect(await market.reasons(await market.sell())).toEqual({ one: 'balance-spent' });
    const topUp = (id: string, amount: number) =>
      server.send('POST', `${market.path}/balances/acme/top-ups`, { id, amount });
    const first = await topUp('t1', 1.5);
    const wins = [await market.sell(), await market.sell({ items: [{ id: 'sock' }] })].map(
      ({ winners }) => winners[0],
    );
    expect([await market.send('click', wins[0]), await market.send('click', wins[1])]).toEqual(['1', '0.5']);
    expect((await topUp('t1', 1.5)).body).toEqual(first.body);
    expect([(await topUp('t1', 2)).status, (await topUp('t2', -1)).status]).toEqual([422, 409]);
    expect(await market.get('balances/acme')).toMatchObject({
      balance: '0',
      toppedUp: '1.5',
      topUps: [{ id: 't1' }],
    });
    expect((await market.get('campaigns/two')).status).toBe('balance-spent');
    await topUp('t2', 5);
    expect((await market.get('campaigns/two')).status).toBe('running');
  });
});

describe('managing campaigns', () => {
  test('keeps a history of what changed, and pages the list', async () => {
    const market = await marketWith({
      acme: { ads: boot(1), budget: 5 },
      beta: { ads: [] },
      zeta: { ads: [] },
    });
    const path = `${market.path}/campaigns/acme`;
    await server.call('PUT', path, await market.get('campaigns/acme'));
    await server.call('PATCH', path, { budget: null, paused: true, ads: boot(2) });
    await server.call('DELETE', path);
    expect((await market.get('campaigns/acme/changes')).changes).toMatchObject([
      { action: 'deleted' },
      {
        action: 'changed',
        at: '2031-01-15T12:00:00.000Z',
        settings: { budget: { from: 5 }, paused: { to: true } },
        ads: { boot: { from: { price: 1 }, to: { price: 2 } } },
      },
      { action: 'created' },
    ]);
    const { next } = await market.get('campaigns/acme/changes?limit=2');
    expect(await market.get(`campaigns/acme/changes?after=${next}`)).toMatchObject({
      changes: [{ action: 'created' }],
      next: null,
    });
    expect((await server.send('GET', path)).status).toBe(404);
    expect(await market.get('campaigns?limit=1')).toMatchObject({
      campaigns: [{ name: 'beta' }],
      next: 'beta',
    });
    expect(await market.get('campaigns?after=beta')).toMatchObject({
      campaigns: [{ name: 'zeta' }],
      next: null,
    });
  });

  test("keeps a seller's key to its own", async () => {
    const { path, get } = await marketWith({ zeta: { ads: boot(1) } });
    const acme = await sellerOf('acme');
    const status = async (method: string, rest: string, body?: object) =>
      (await acme.send(method, `${path}/${rest}`, body)).status;
    expect(await status('PUT', 'campaigns/mine', { bidder: 'acme', ads: [] })).toBe(200);
    expect(await status('PUT', 'campaigns/new', { bidder: 'zeta', ads: [] })).toBe(403);
    expect(await status('PUT', 'campaigns/zeta', { bidder: 'acme', ads: [] })).toBe(403);
    expect(await status('PATCH', 'campaigns/zeta', { paused: true })).toBe(404);
    for (const method of ['GET', 'DELETE']) expect(await status(method, 'campaigns/zeta')).toBe(404);
    expect(await status('GET', 'campaigns/zeta/changes')).toBe(404);
    for (const rest of ['campaigns?bidder=zeta', 'balances/zeta'])
      expect(await status('GET', rest)).toBe(403);
    expect(await status('POST', 'balances/acme/top-ups', { id: 't', amount: 1 })).toBe(403);
    expect((await acme.call('GET', `${path}/campaigns`)).campaigns).toMatchObject([{ name: 'mine' }]);
    expect((await get('campaigns/zeta/changes')).changes).toHaveLength(1);
  });

  test('refuses bad input, and changes nothing', async () => {
    const market = await marketWith({ acme: { ads: boot(1) } });
    const refusals: [object, string][] = [
      [{ ads: [{ item: 'boot' }] }, 'ads[0].price is required without targetReturn'],
      [{ ads: [...boot(1), ...boot(2)] }, 'ads[1] is a second ad for the item boot'],
      [{ ads: [{ ...boot(1)[0], keywords: ['?!'] }] }, 'ads[0].keywords[0] has no letter or digit'],
      [{ budget: -1 }, 'budget must be >= 0'],
      [{ daily: 1 }, 'daily is not a known field'],
      [{ startsAt: 'soon' }, 'startsAt must be an RFC 3339 time'],
      [{ startsAt: '2031-02-01', endsAt: '2031-02-01' }, 'endsAt must be after startsAt'],
      [{ bidder: 'zeta' }, 'its bidder cannot change'],
    ];
    for (const [patch, detail] of refusals)
      expect((await server.send('PATCH', `${market.path}/campaigns/acme`, patch)).body.detail).toContain(
        detail,
      );
    expect((await market.get('campaigns/acme/changes')).changes).toHaveLength(1);

    const detailOf = async (fields: object) =>
      (await server.send('POST', `${market.path}/auctions`, { id: 'bad', ...fields })).body.detail;
    expect(await detailOf({})).toBe('bids is required');
    expect(await detailOf({ bids: [{ bidder: 'acme', price: 1, campaign: 'acme' }] })).toContain(
      'not a known field',
    );
    expect(await detailOf({ items: [], capacity: 1 })).toContain('ads have no size');
    expect((await server.send('PATCH', market.path, { currency: 'EUR' })).status).toBe(409);
  });
});
