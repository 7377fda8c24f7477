import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const bids = [
  { bidder: 'acme', price: 3.2, signal: 0.7 },
  { bidder: 'zen', price: 2.01, signal: 0.4 },
];
const answer = (id: string) => ({
  id,
  winners: [{ bidder: 'acme', payment: 2.01 }],
  model: null,
  holdout: false,
});

describe('an auction', () => {
  test('is answered, stored with its reasons, and counted', async () => {
    const market = await server.createMarket({ floor: 1 });
    const id = 'a/1 é"\\😀';
    expect(await server.call('POST', `${market}/auctions`, { id, bids })).toEqual(answer(id));
    await server.call('PATCH', market, { floor: 3 });
    expect(await server.call('GET', `${market}/auctions/${encodeURIComponent(id)}`)).toMatchObject({
      ...answer(id),
      settings: { floor: 1 },
      bids: [
        { ...bids[0], won: true },
        { ...bids[1], won: false, reason: 'outbid' },
      ],
    });
    expect((await server.call('GET', market)).samples).toBe(2);
    expect((await server.call('GET', `${market}/auctions`)).auctions).toMatchObject([
      { id, bids: 2, revenue: '2.01' },
    ]);
  });

  test('gets its first answer on a retry, however that is spelled, and 422 with other content', async () => {
    const market = await server.createMarket();
    await server.call('POST', `${market}/auctions`, { id: 'a', features: { age: 30 }, bids });
    await server.call('PATCH', market, { floor: 3 });
    const respelled = `{"bids": ${JSON.stringify(bids).replace('3.2', '32e-1')}, "features": {"age": "30"}, "id": "a"}`;
    expect(await server.call('POST', `${market}/auctions`, respelled)).toEqual(answer('a'));
    expect(await server.send('POST', `${market}/auctions`, { id: 'a', bids })).toMatchObject({
      status: 422,
      body: { code: 'id-reused' },
    });
    expect((await server.call('GET', market)).samples).toBe(2);
  });

  test('is a retry if its amounts round alike, but not if a signal differs however little', async () => {
    const path = `${await server.createMarket()}/auctions`;
    const auction = (price: number, signal: number) => ({ id: 'a', bids: [{ bidder: 'x', price, signal }] });
    const statusOf = async (price: number, signal: number) =>
      (await server.send('POST', path, auction(price, signal))).status;
    expect(await statusOf(0.3, 0)).toBe(200);
    expect([await statusOf(0.1 + 0.2, 0), await statusOf(0.300001, 0), await statusOf(0.3, 1e-9)]).toEqual([
      200, 422, 422,
    ]);
  });

  test('is stored once when tries race', async () => {
    const market = await server.createMarket();
    const tries = Array.from({ length: 20 }, (_, n) => ({ id: 'a', bids, floor: n % 2 }));
    const answers = await Promise.all(tries.map((body) => server.send('POST', `${market}/auctions`, body)));
    const { request } = await server.call('GET', `${market}/auctions/a`);
    expect(answers.map(({ status }) => status)).toEqual(
      tries.map(({ floor }) => (floor === request.floor ? 200 : 422)),
    );
    expect((await server.call('GET', market)).samples).toBe(2);
  });

  test('is refused once it has expired, unless it was answered before', async () => {
    const market = await server.createMarket();
    const expiresAt = new Date(Date.now() + 2000).toISOString();
    await server.call('POST', `${market}/auctions`, { id: 'early', expiresAt, bids });
    const late = () => server.send('POST', `${market}/auctions?dryRun=true`, { id: 'late', expiresAt, bids });
    await expect.poll(late).toMatchObject({ status: 400, body: { code: 'expired' } });
    expect(await server.call('POST', `${market}/auctions`, { id: 'early', expiresAt, bids })).toEqual(
      answer('early'),
    );
  });

  test('is not stored by a dry run', async () => {
    const market = await server.createMarket();
    expect(await server.call('POST', `${market}/auctions?dryRun=true`, { id: 'a', bids })).toEqual(
      answer('a'),
    );
    expect((await server.send('GET', `${market}/auctions/a`)).status).toBe(404);
  });

  test('may be gzipped', async () => {
    const body = gzipSync(JSON.stringify({ id: 'a', bids }));
    expect(
      await server.call('POST', `${await server.createMarket()}/auctions`, body, {
        'content-encoding': 'gzip',
      }),
    ).toEqual(answer('a'));
  });
});

test('a batch answers in order, and a bad entry costs only itself', async () => {
  const market = await server.createMarket();
  const tricky = { id: 'b', bids: [{ bidder: '],{"x\\', price: 1 }] };
  const auctions = [
    { id: 'a', bids },
    null,
    { id: 'bad', bids: [{ bidder: 'x', price: -1 }] },
    tricky,
    { id: 'a', bids },
    { id: 'a', bids: [] },
  ];
  const { results } = await server.call(
    'POST',
    `${market}/auctions/batch`,
    JSON.stringify({ auctions }, null, 1),
  );
  expect(results).toMatchObject([
    answer('a'),
    { id: null, error: { status: 400 } },
    { id: 'bad', error: { code: 'invalid-input', detail: 'bids[0].price must be >= 0' } },
    { id: 'b', winners: [{ payment: 0 }] },
    answer('a'),
    { id: 'a', error: { status: 422 } },
  ]);
  expect((await server.call('GET', `${market}/auctions/b`)).request).toEqual(tricky);
  expect((await server.call('GET', market)).samples).toBe(3);
});

test.each([
  ['{"id":"a"}', 400, 'bids is required'],
  ['{"id":"a","bids":[],"flor":1}', 400, 'flor is not a known field'],
  ['{"id":"a","bids":[{"bidder":"x","price":"1"}]}', 400, 'bids[0].price must be a number'],
  ['{"id":"a","bids":[{"bidder":"x","price":1,"signal":1e999}]}', 400, 'bids[0].signal must be a number'],
  ['{"id":"a\\u0000","bids":[]}', 400, 'id must not hold control characters'],
  ['{"id":"a\\ud800","bids":[]}', 400, 'id must not hold control characters'],
  ['{"id":"a","bids":[],"expiresAt":"soon"}', 400, 'expiresAt must be an RFC 3339 time'],
  ['{"id":"a","bids":[],"expiresAt":"2999-02-31T00:00:00Z"}', 400, 'expiresAt must be an RFC 3339 time'],
  ['{"id":', 400, 'the body is not JSON'],
  ['', 400, 'the body must be a JSON object'],
  ['['.repeat(100), 413, 'nested more than 32 deep'],
])('%s gets %i', async (body, status, detail) => {
  const refusal = await server.send('POST', `${await server.createMarket()}/auctions`, body);
  expect(refusal).toMatchObject({ status, body: { status, detail: expect.stringContaining(detail) } });
  expect(refusal.headers.get('content-type')).toContain('application/problem+json');
});

test('the list pages through auctions that were committed together', async () => {
  const market = await server.createMarket();
  // So small a quality makes a gain whose square underflows.
  const auctions = ['a', 'b', 'c'].map((id) => ({
    id,
    floor: 1,
    bids: [{ bidder: 'x', price: 2, quality: 1e-200 }],
  }));
  await server.call('POST', `${market}/auctions/batch`, { auctions });
  await server.call('POST', `${market}/auctions`, { id: '0', bids });
  const page = async (query: string) =>
    (await server.call('GET', `${market}/auctions?limit=2${query}`)).auctions.map(({ id }) => id);
  expect([await page(''), await page('&after=c'), await page('&after=a')]).toEqual([
    ['0', 'c'],
    ['b', 'a'],
    [],
  ]);
});

test('a body that is too large once decompressed gets 413', async () => {
  const bomb = gzipSync(' '.repeat(17 * 2 ** 20));
  expect(
    (
      await server.send('POST', `${await server.createMarket()}/auctions`, bomb, {
        'content-encoding': 'gzip',
      })
    ).status,
  ).toBe(413);
});

describe('an event', () => {
  test('is recorded once for each id, and only for a winner', async () => {
    const market = await server.createMarket({ priceUnit: 'click' });
    await server.call('POST', `${market}/auctions`, { id: 'a', bids });
    const click = { id: 'e', auction: 'a', bidder: 'acme', type: 'click' };
    const post = (event: object) => server.send('POST', `${market}/events`, event);
    const answers = await Promise.all([post(click), post(click), post(click)]);
    expect(answers.filter(({ body }) => body.duplicate === false)).toHaveLength(1);
    expect((await post({ ...click, type: 'void' })).status).toBe(422);
    expect((await post({ ...click, id: 'f', bidder: 'zen' })).body.detail).toBe(
      'bidder zen did not win auction a',
    );
    expect((await post({ ...click, id: 'f', auction: 'b' })).status).toBe(404);
    expect((await server.call('GET', `${market}/auctions/a`)).events).toMatchObject([click]);
  });
});

test('a quote is repeated for its id, and cannot follow its auction', async () => {
  const market = await server.createMarket({ floor: 1.5 });
  const quote = { id: 'a', reserve: 1.5, model: null, holdout: false };
  expect(await server.call('POST', `${market}/reserves`, { id: 'a', signal: 1 })).toEqual(quote);
  await server.call('POST', `${market}/auctions/batch`, {
    auctions: [
      { id: 'a', bids },
      { id: 'b', bids },
    ],
  });
  expect(await server.call('POST', `${market}/reserves`, { id: 'a', signal: 1 })).toEqual(quote);
  expect((await server.send('POST', `${market}/reserves`, { id: 'a', signal: 2 })).status).toBe(422);
  expect((await server.send('POST', `${market}/reserves`, { id: 'b' })).status).toBe(409);
  expect((await server.call('GET', `${market}/auctions/a`)).quotedReserve).toBe(1.5);
});
