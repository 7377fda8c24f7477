import { afterAll, beforeAll, expect, test } from 'vitest';
import { TWO_BIDS as bids } from '../../support/bids.js';
import { clientFor, type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const clock = '2031-01-31T12:00:00Z';
let eventCount = 0;
const send = (market: string, event: object) =>
  server.send('POST', `${market}/events`, { id: `e${++eventCount}`, ...event });
const charged = async (market: string, type: string, fields = {}) => {
  const { body } = await send(market, { auction: 'a', bidder: 'acme', type, ...fields });
  return body.charged ?? body.detail;
};
const billed = async (market: string, query = '') =>
  (await server.call('GET', `${market}/report${query}`)).total.billedRevenue;

async function sold(settings: object, auction: object = {}) {
  const market = await server.createMarket({ clock, ...settings });
  const answer = await server.call('POST', `${market}/auctions`, { id: 'a', bids, ...auction });
  return { market, answer, tokens: answer.winners.map(({ token }) => token) };
}

test('a win is billed by its first click alone, and a retry hears what that charged', async () => {
  const { market } = await sold({ priceUnit: 'click' });
  expect([
    await charged(market, 'impression'),
    await charged(market, 'click', { id: 'c' }),
    await charged(market, 'click'),
  ]).toEqual(['0', '2', '0']);
  expect((await send(market, { id: 'c', auction: 'a', bidder: 'acme', type: 'click' })).body).toEqual({
    id: 'c',
    duplicate: true,
    charged: '2',
  });
  expect((await send(market, { id: 'c', auction: 'a', bidder: 'acme', type: 'void' })).status).toBe(422);
  expect(await billed(market)).toBe('2');
});

test('refunds and a void take back no more than was billed', async () => {
  const { market, tokens } = await sold({});
  expect(tokens).toEqual([undefined]);
  expect(await charged(market, 'refund', { id: 'r', amount: 0.3, reason: 'fraud' })).toBe('-0.3');
  expect(await charged(market, 'refund', { id: 'r', amount: 0.1 + 0.2, reason: 'fraud' })).toBe('-0.3');
  expect(await charged(market, 'refund', { amount: 1.71 })).toContain('more than the 1.7');
  expect(await charged(market, 'refund', { id: 'r', amount: '0.30', reason: 'fraud' })).toBe('-0.3');
  expect(await charged(market, 'refund', { amount: '-1' })).toContain('must be a positive number');
  expect(await charged(market, 'click', { amount: 1 })).toBe('only a refund has an amount');
  expect([await charged(market, 'void'), await charged(market, 'void')]).toEqual(['-1.7', '0']);
  expect(await charged(market, 'refund')).toContain('nothing is billed');
  expect(await billed(market)).toBe('0');
});

test.each([
  ['click', 'click', '2'],
  ['thousand', 'impression', '0.002'],
])('by the %s, an event for one of two wins must say which', async (priceUnit, type, amount) => {
  const own = [{ bidder: 'acme', id: 'x', price: 4 }, { bidder: 'acme', id: 'y', price: 3 }, bids[1]];
  const { market } = await sold({ priceUnit }, { slots: 2, winsPerBidder: 2, bids: own });
  expect(await charged(market, type)).toContain('ambiguous');
  expect([
    await charged(market, type, { bid: 'y' }),
    await charged(market, type, { winner: 1 }),
    await charged(market, type, { winner: 0 }),
  ]).toEqual([amount, '0', amount]);
  expect(await charged(market, type, { winner: 2 })).toContain('did not win');
  expect(await charged(market, 'refund')).toContain('ambiguous');
  expect(await charged(market, 'void')).toBe(`-${2 * Number(amount)}`);
});

test('a late click is billed when it comes, and leaves the month before as it was', async () => {
  const { market } = await sold({ priceUnit: 'click' });
  await server.call('POST', `${market}/clock`, { to: '2031-02-01T00:00:00Z' });
  await charged(market, 'click');
  expect([await billed(market, '?to=2031-02-01'), await billed(market, '?from=2031-02-01')]).toEqual([
    '0',
    '2',
  ]);
});

test('a batch answers each event in order, and racing clicks bill each of a thousand wins once', async () => {
  const many = Array.from({ length: 1001 }, (_, n) => ({ bidder: `b${n}`, price: 1 + n }));
  const { market, tokens } = await sold({ priceUnit: 'click' }, { slots: 1000, bids: many });
  const post = async (events: unknown[]) =>
    (await server.call('POST', `${market}/events/batch`, { events })).results;
  const results = await Promise.all(
    [0, 1, 2].map((run) => post(tokens.map((token, n) => ({ id: `${run}-${n}`, type: 'click', token })))),
  );
  expect(results.flat().filter((result) => result.charged === '1')).toHaveLength(1000);
  expect(await billed(market)).toBe('1000');
  expect(
    await post([
      7,
      { id: 'v', type: 'void', token: tokens[0] },
      { id: 'n', type: 'click', auction: 'none', bidder: 'b' },
    ]),
  ).toMatchObject([
    { id: null, error: { status: 400 } },
    { id: 'v', charged: '-1' },
    { id: 'n', error: { status: 404 } },
  ]);
});

test('with no key, a token bills one click and does nothing else', async () => {
  const [
    {
      market,
      answer,
      tokens: [token],
    },
    other,
  ] = [await sold({ priceUnit: 'click' }), await sold({ priceUnit: 'click' })];
  expect(await server.call('POST', `${market}/auctions`, { id: 'a', bids })).toEqual(answer);
  const fromPage = (event: object, to = market) =>
    clientFor(server.url, null).send('POST', `${to}/events`, event, { 'content-type': 'text/plain' });
  for (const [event, status] of [
    [{ type: 'void', token }, 401],
    [{ id: 'x', type: 'click', auction: 'a', bidder: 'acme' }, 401],
    [{ type: 'click', token, reason: ' '.repeat(9000) }, 401],
    [{ type: 'click', token: other.tokens[0] }, 403],
    [{ type: 'click', token, winner: 1 }, 400],
  ] as const)
    expect((await fromPage(event)).status).toBe(status);

  const first = await fromPage({ id: 'p', type: 'click', token });
  expect([first.body.charged, first.headers.get('access-control-allow-origin')]).toEqual(['2', '*']);
  // A beacon of JSON is preflighted, and with credentials.
  const origin = 'https://shop.example';
  const { headers } = await fetch(`${server.url}/v1/markets/any/events`, {
    method: 'OPTIONS',
    headers: { origin },
  });
  expect(['origin', 'credentials'].map((name) => headers.get(`access-control-allow-${name}`))).toEqual([
    origin,
    'true',
  ]);
  expect((await fromPage({ id: 'p', type: 'click', token })).body).toMatchObject({
    duplicate: true,
    charged: '2',
  });
  for (const id of ['q', undefined])
    expect((await fromPage({ id, type: 'click', token })).body.charged).toBe('0');
  // A page can neither fill the disk nor take an id that the seller may need.
  expect((await server.call('GET', `${market}/auctions/a`)).events).toHaveLength(1);
  expect(await charged(market, 'refund', { id: 'p' })).toBe('-2');

  await server.call('POST', `${other.market}/clock`, { to: '2031-02-07T12:01:00Z' });
  expect((await fromPage({ type: 'click', token: other.tokens[0] }, other.market)).body.code).toBe('expired');
  expect(await billed(other.market)).toBe('0');
  expect((await send(other.market, { type: 'void', token: other.tokens[0] })).status).toBe(200);
});

test('a key that may only read is not shown tokens', async () => {
  const { market, tokens } = await sold({ priceUnit: 'click' });
  const reader = clientFor(
    server.url,
    (await server.call('POST', '/v1/keys', { name: 'r', rights: ['read'] })).token,
  );
  expect((await server.call('GET', `${market}/auctions/a`)).winners[0].token).toBe(tokens[0]);
  expect(JSON.stringify(await reader.call('GET', `${market}/auctions/a`))).not.toContain('token"');
});

test('the price unit and the time zone are fixed once there is data', async () => {
  const { market } = await sold({ priceUnit: 'click' });
  expect((await server.send('PUT', market, { shadow: true })).body.detail).toContain(
    'priceUnit cannot change',
  );
  expect((await server.send('PATCH', market, { timeZone: 'Asia/Tokyo' })).status).toBe(409);
});

test.each([
  [{}, undefined, '0.005'],
  [{ priceUnit: 'thousand' }, { multiplier: 40 }, '0.2'],
])('in a market of %j, OpenRTB bills by the thousand, once shown', async (settings, qty, amount) => {
  const market = await server.createMarket(settings);
  const sell = () =>
    server.call('POST', `${market}/openrtb/clear`, {
      request: { id: 'a', at: 1, imp: [{ id: '1', banner: {}, qty }] },
      responses: [
        {
          bidder: 'acme',
          response: { id: 'a', seatbid: [{ bid: [{ id: 'b', impid: '1', price: 5, adm: 'ad' }] }] },
        },
      ],
    });
  const answer = await sell();
  const { token } = answer.seatbid[0].bid[0].ext;
  expect(await sell()).toEqual(answer);
  expect(JSON.stringify((await server.call('GET', `${market}/auctions/a`)).attachment)).not.toContain(token);
  expect((await server.call('GET', `${market}/report`)).total).toMatchObject({
    clearedRevenue: amount,
    billedRevenue: '0',
  });
  expect([(await send(market, { type: 'impression', token })).body.charged, await billed(market)]).toEqual([
    amount,
    amount,
  ]);
});
