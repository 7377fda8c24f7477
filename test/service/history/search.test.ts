import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Server, startServer } from '../../support/server.js';
import { FORMATS, keyFor, RIVALS_TRACES } from './markets.js';

let server: Server;
beforeAll(async () => void (server = await startServer()), 60_000);
afterAll(() => server.stop());

/** The ids on each page, following `next` to its end. */
async function pagesOf(client, market: string, query: string) {
  const pages: string[][] = [];
  for (let after = ''; ;) {
    const { auctions, next } = await client.call('GET', `${market}/auctions?${query}${after}`);
    pages.push(auctions.map(({ id }) => id));
    if (next === null) return pages;
    after = `&after=${next}`;
  }
}
const idsOf = async (client, market: string, query = '') => (await pagesOf(client, market, query)).flat();

test('every search finds what a plain filter does, in packed and in recent blocks', async () => {
  const market = await server.createMarket({ format: 'second-price', clock: '2030-01-01T12:00:00Z' });
  const all = Array.from({ length: 240 }, (_, at) => ({
    id: `a${at}`,
    publisher: at % 7 === 0 ? undefined : `p${at % 3}`,
    floor: at % 4 === 0 ? 9 : 0,
    bids: [at % 5, 5 + (at % 11)].map((bidder, place) => ({ bidder: `b${bidder}`, price: 1 + place })),
  }));
  for (let day = 0; day < 4; day++) {
    await server.call('POST', `${market}/clock`, { to: `2030-01-0${day + 1}T12:00:00Z` });
    for (const at of [60 * day, 60 * day + 30])
      await server.call('POST', `${market}/auctions/batch`, { auctions: all.slice(at, at + 30) });
  }
  const hasBid =
    (name: string) =>
    ({ bids }) =>
      bids.some(({ bidder }) => bidder === name);
  const searches: Record<string, (auction, at: number) => boolean> = {
    'from=2030-01-01': () => true,
    'bidder=b1': hasBid('b1'),
    'bidder=p1': () => false,
    'publisher=p2': ({ publisher }) => publisher === 'p2',
    'bidder=b10&publisher=p0': (auction) => hasBid('b10')(auction) && auction.publisher === 'p0',
    'from=2030-01-02&to=2030-01-04T12:00:00Z': (_, at) => at >= 60 && at < 180,
    'before=2030-01-02': (_, at) => at < 60,
    'sold=false': ({ floor }) => floor > 0,
    'highestBidLost=false&bidder=b2': (auction) => auction.floor === 0 && hasBid('b2')(auction),
  };
  for (const [query, isWanted] of Object.entries(searches)) {
    const expected = all
      .filter(isWanted)
      .map(({ id }) => id)
      .reverse();
    const pages = await pagesOf(server, market, `limit=12&${query}`);
    expect(pages.flat(), query).toEqual(expected);
    // A full last page is not followed by an empty one.
    expect(pages.length, query).toBe(Math.max(1, Math.ceil(expected.length / 12)));
  }
  expect(
    (await server.call('GET', `${market}/auctions?limit=2&after=a100&bidder=b0`)).auctions.map(
      ({ id }) => id,
    ),
  ).toEqual(['a95', 'a90']);
  expect(await server.call('GET', `${market}/auctions?after=unknown`)).toEqual({ auctions: [], next: null });
  for (const query of [
    'from=soon',
    'from=2030-01-02&to=2030-01-01',
    'bidder=',
    'bidder=a&bidder=b',
    'sold=maybe',
  ])
    expect((await server.send('GET', `${market}/auctions?${query}`)).status, query).toBe(400);
});

test('a bidder is found however its name was spelt, and when it is also the id', async () => {
  const market = await server.createMarket({ clock: '2030-01-01T00:00:00Z' });
  for (const [id, name] of [
    ['escaped', 'a\\u002fb'],
    ['slash', 'a\\/b'],
    ['a/b', 'a/b'],
    ['other', 'a/bc'],
  ])
    await server.call('POST', `${market}/auctions`, `{"id":"${id}","bids":[{"bidder":"${name}","price":1}]}`);
  for (const to of ['2030-01-01T00:00:00Z', '2030-01-04T00:00:00Z']) {
    await server.call('POST', `${market}/clock`, { to });
    expect(await idsOf(server, market, 'bidder=a/b')).toEqual(['a/b', 'slash', 'escaped']);
  }
});

describe.each(Object.entries(FORMATS))('%s', (_, { settings, auction, rows, highestLoses, tie }) => {
  test('finds where the highest bid lost, which a tie is not', async () => {
    const market = await server.createMarket(settings);
    for (const [id, body] of Object.entries({
      plain: auction,
      highestLoses,
      tie,
      empty: { ...auction, bids: [] },
    }))
      await server.call('POST', `${market}/auctions`, { id, ...body });
    expect(await idsOf(server, market, 'highestBidLost=true')).toEqual(['highestLoses']);
    expect(await idsOf(server, market, 'highestBidLost=false')).toEqual(['empty', 'tie', 'plain']);
  });

  test('each side reads its own part of an auction, and nothing of the rest', async () => {
    const market = await server.createMarket({ ...settings, priceUnit: 'sale' });
    await server.call('POST', `${market}/auctions`, { id: 'both', publisher: 'news', ...auction });
    await server.call('POST', `${market}/auctions`, {
      id: 'other',
      publisher: 'blog',
      ...auction,
      bids: auction.bids.slice(1),
    });
    await server.call('POST', `${market}/events`, {
      id: 'e',
      auction: 'both',
      bidder: 'acme',
      type: 'refund',
      amount: 1,
    });
    const [winner, loser, publisher] = await Promise.all(
      [{ bidders: ['acme'] }, { bidders: ['rival'] }, { publishers: ['news'] }].map((grant) =>
        keyFor(server, { ...grant, rights: ['admin'] }),
      ),
    );
    const { price, reason, payment } = rows[0] as any;

    const won = await winner.call('GET', `${market}/auctions/both`);
    expect(won).toMatchObject({
      bids: [{ bidder: 'acme', won: true, price, reason, payment }],
      winners: [{ payment }],
      events: [{ charged: '-1' }],
    });
    expect(Object.keys(won).sort().join()).toBe(
      'bids,createdAt,currency,events,id,impressions,priceUnit,publisher,test,winners',
    );
    expect(JSON.stringify(won)).not.toMatch(RIVALS_TRACES);
    expect(JSON.stringify(won)).not.toMatch(/minToWin|reserve|signal|features|score|paidFor/);

    const lost = await loser.call('GET', `${market}/auctions/both`);
    expect(lost).toMatchObject({ bids: [{ bidder: 'rival', won: false }], winners: [], events: [] });
    expect(JSON.stringify(lost)).not.toMatch(/acme|payment|minToWin/);
    expect((await loser.call('GET', `${market}/auctions`)).auctions[1]).toEqual({
      id: 'both',
      createdAt: lost.createdAt,
      publisher: 'news',
      bids: 1,
      winners: 0,
      priceUnit: 'sale',
      revenue: '0',
    });

    const sold = await publisher.call('GET', `${market}/auctions/both`);
    expect(sold).toMatchObject({ winners: [{ bidder: 'acme', payment }], events: [{ type: 'refund' }] });
    expect(JSON.stringify(sold)).not.toMatch(/rival|"(bids|price|request|lottery|values|ladders?)"/);

    for (const key of [winner, publisher]) {
      expect(await idsOf(key, market)).toEqual(['both']);
      const { status, body } = await key.send('GET', `${market}/auctions/other`);
      expect([status, body.detail]).toEqual([404, 'there is no auction other']);
      expect((await key.call('GET', `${market}/auctions?after=other`)).auctions).toEqual([]);
      for (const query of ['bidder=rival', 'highestBidLost=true'])
        expect((await key.send('GET', `${market}/auctions?${query}`)).status).toBe(403);
    }
    expect((await publisher.send('GET', `${market}/auctions?publisher=blog`)).status).toBe(403);
  });
});

test('a token, which can bill, goes to a publisher that sells and never to a bidder', async () => {
  const market = await server.createMarket({ priceUnit: 'click' });
  await server.call('POST', `${market}/auctions`, {
    id: 'a',
    publisher: 'news',
    bids: [{ bidder: 'acme', price: 1 }],
  });
  const hasToken = async (grant: object) =>
    'token' in (await (await keyFor(server, grant)).call('GET', `${market}/auctions/a`)).winners[0];
  expect(await hasToken({ bidders: ['acme'], rights: ['admin'] })).toBe(false);
  expect(await hasToken({ publishers: ['news'] })).toBe(false);
  expect(await hasToken({ publishers: ['news'], rights: ['read', 'auction'] })).toBe(true);
});
