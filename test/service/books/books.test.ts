import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { chargePages, parseCsv } from '../../support/books.js';
import { clientFor, type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const clock = '2031-01-31T12:00:00Z';
const get = (path: string) => server.call('GET', path);
const moveTo = (market: string, to: string) => server.call('POST', `${market}/clock`, { to });
const sale = (id: string, bidder: string, more = {}) => ({
  id,
  bids: [
    { bidder, price: 3 },
    { bidder: 'loser', price: 2 },
  ],
  ...more,
});
const sell = (market: string, ...auctions: object[]) =>
  server.call('POST', `${market}/auctions/batch`, { auctions });

describe('charges', () => {
  test('next is null on the last page alone, before and after packing', async () => {
    const market = await server.createMarket({ clock });
    expect(await get(`${market}/charges`)).toEqual({ currency: 'USD', charges: [], next: null });
    await sell(market, sale('1', 'acme'), sale('2', 'zen'), sale('3', 'acme'));
    await sell(market, sale('4', 'acme'), sale('acme', 'zen'));
    await sell(market, sale('6', 'zen'));
    const pages = async (query: string) =>
      (await chargePages(server, market, query)).map((page) => page.map(({ auction }) => auction).join());
    for (const to of [clock, '2031-02-03']) {
      await moveTo(market, to);
      expect(await pages('limit=2')).toEqual(['1,2', '3,4', 'acme,6']);
      expect(await pages('limit=3&bidder=acme')).toEqual(['1,3,4']);
      expect(await pages('limit=1&bidder=zen')).toEqual(['2', 'acme', '6']);
      expect(await pages('auction=acme')).toEqual(['acme']);
      expect(await pages(`to=${clock}`)).toEqual(['']);
      expect(await pages(`from=${clock}`)).toEqual(['1,2,3,4,acme,6']);
    }
    const { charges } = await get(`${market}/charges`);
    await sell(market, sale('7', 'acme'));
    expect((await get(`${market}/charges?after=${charges.at(-1).id}`)).charges).toMatchObject([
      { auction: '7', bidder: 'acme', amount: '2', type: 'sale', at: '2031-02-03T00:00:00.000Z' },
    ]);
  });

  test('CSV holds them all, or one page where a limit is given', async () => {
    const market = await server.createMarket({ clock });
    for (const batch of [1, 2])
      await sell(market, ...Array.from({ length: 600 }, (_, at) => sale(`${batch}-${at}`, 'acme')));
    const all = parseCsv(await server.call('GET', `${market}/charges`, undefined, { accept: 'text/csv' }));
    expect(all.map(({ id }) => id)).toEqual((await chargePages(server, market)).flat().map(({ id }) => id));
    expect(all).toHaveLength(1200);
    const page = await server.send('GET', `${market}/charges?format=csv&limit=5`);
    expect(parseCsv(page.body)).toEqual(all.slice(0, 5));
    expect(page.headers.get('outcry-next')).toBe(all[4].id);
  });
});

describe('statements', () => {
  test('a refund after the end of a month goes on the next one', async () => {
    const market = await server.createMarket({ clock, currency: 'JPY', timeZone: 'Asia/Tokyo' });
    await sell(market, sale('1', 'acme'), sale('2', 'acme'));
    const event = (type: string, auction: string, amount?: number) =>
      server.call('POST', `${market}/events`, { id: type, type, auction, bidder: 'acme', amount });
    await event('void', '1');
    const line = {
      billedWins: 2,
      charged: '4',
      voided: '-2',
      refunded: '0',
      total: '2',
      prepaid: '0',
      due: '2',
    };
    const january = {
      ...line,
      currency: 'JPY',
      timeZone: 'Asia/Tokyo',
      days: [{ day: '2031-01-31', ...line }],
    };
    expect(await get(`${market}/statements/acme?month=2031-01`)).toMatchObject({ ...january, closed: false });
    await moveTo(market, '2031-01-31T15:00:00Z');
    await event('refund', '2', 0.5);
    expect(await get(`${market}/statements/acme?month=2031-01`)).toMatchObject({ ...january, closed: true });
    expect(await get(`${market}/statements/acme?month=2031-02&format=csv`)).toBe(
      'bidder,day,billed_wins,charged,voided,refunded,total,prepaid,due,currency,time_zone,closed\r\n' +
        'acme,2031-02-01,0,0,0,-0.5,-0.5,0,-0.5,JPY,Asia/Tokyo,false\r\n',
    );
    expect(await get(`${market}/statements/loser?month=2031-01`)).toMatchObject({ total: '0', days: [] });
    expect((await get(`${market}/statements?month=2031-01`)).statements).toEqual([
      { bidder: 'acme', ...line },
    ]);
  });

  test('a bidder may be any text, and is never a formula in a spreadsheet', async () => {
    const market = await server.createMarket({ clock });
    const names = ['=1+1', '@a', 'a\0b', 'two\r\nlines, "quoted"', '100%', '😀'.repeat(128), '..'];
    await sell(market, ...names.map((name, at) => sale(`${at}`, name)));
    for (const bidder of names) {
      const name = encodeURIComponent(bidder);
      const { statements } = await get(`${market}/statements?month=2031-01&bidder=${name}`);
      expect(statements).toMatchObject([{ bidder, total: '2', days: [{ total: '2' }] }]);
      expect((await get(`${market}/charges?bidder=${name}`)).charges).toMatchObject([{ bidder }]);
      if (bidder !== '..')
        expect(await get(`${market}/statements/${name}?month=2031-01`)).toMatchObject(statements[0]);
    }
    for (const path of ['charges?', 'statements?month=2031-01&', 'report?by=bidder&']) {
      const cells = parseCsv(await get(`${market}/${path}format=csv`)).map(({ bidder }) => bidder);
      expect(cells).toEqual(expect.arrayContaining(["'=1+1", "'@a", ...names.slice(2)]));
    }
  });
});

test.each([
  ['statements', 'month is required'],
  ['statements/acme?month=2031-13', 'such as 2027-01'],
  ['charges?after=first', "a page's next"],
  ['charges?limit=0', 'limit'],
  ['charges?bidder=a&bidder=b', 'bidder must be a string'],
  ['charges?from=2031-02-01&to=2031-01-01&format=csv', 'must not be later'],
  ['report?from=2031-02-01&to=2031-01-01', 'must not be later'],
  ['report?from=2031-02-01T00:00:00+01:00', 'write + as %2B'],
  ['report?by=colour', 'bidder, seat, publisher, deal'],
])('%s is refused', async (path, detail) => {
  const { status, body } = await server.send('GET', `${await server.createMarket()}/${path}`);
  expect([status, body.detail]).toEqual([400, expect.stringContaining(detail)]);
});

describe('a limited key', () => {
  let market: string;
  beforeAll(async () => {
    market = await server.createMarket({ clock });
    await sell(
      market,
      sale('1', 'acme', { publisher: 'daily' }),
      sale('2', 'zen', { publisher: 'daily' }),
      sale('3', 'zen', { publisher: 'weekly' }),
      sale('4', 'bolt'),
    );
  });
  const clientWith = async (limits: object) =>
    clientFor(
      server.url,
      (await server.call('POST', '/v1/keys', { name: 'own', rights: ['read'], ...limits })).token,
    );
  const PATHS = [
    'charges?',
    'statements?month=2031-01&',
    'statements/acme?month=2031-01&',
    'report?',
    ...['bidder', 'publisher', 'seat,deal', 'bidder,publisher'].map((by) => `report?by=${by}&`),
  ];

  test.each([
    [{ bidders: ['acme'] }, '2', /zen|bolt|loser|weekly/, 'bidder=zen'],
    [{ publishers: ['daily'] }, '4', /bolt|loser|weekly/, 'publisher=weekly'],
  ])('of %j reads its own side alone', async (limits, total, others, forbidden) => {
    const client = await clientWith(limits);
    const read = (path: string) => client.call('GET', `${market}/${path}`);
    for (const path of PATHS)
      for (const format of ['json', 'csv'])
        expect(JSON.stringify(await read(`${path}format=${format}`)), path).not.toMatch(others);
    expect((await read('charges')).charges).toHaveLength(Number(total) / 2);
    expect((await read('statements?month=2031-01')).total).toBe(total);
    expect(await read('report')).toMatchObject({
      total: { billedRevenue: total, clearedRevenue: total, auctions: Number(total) / 2, lift: null },
      rows: [{ billedRevenue: total }],
      byTime: [],
      byModel: [],
      bySignal: [],
    });
    expect((await client.send('GET', `${market}/charges?${forbidden}`)).status).toBe(403);
  });

  test("is refused another bidder's statement, and sees only its publisher's part of one", async () => {
    const [bidder, publisher] = [
      await clientWith({ bidders: ['acme'] }),
      await clientWith({ publishers: ['daily'] }),
    ];
    for (const path of ['statements/zen?month=2031-01', 'statements?month=2031-01&bidder=zen']) {
      expect((await bidder.send('GET', `${market}/${path}`)).status).toBe(403);
      expect(await publisher.call('GET', `${market}/${path}`)).toMatchObject({
        total: '2',
        publishers: ['daily'],
      });
    }
    expect((await bidder.call('GET', `${market}/report?by=publisher`)).rows[0]).not.toHaveProperty('slots');
  });
});
