import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { keysOf } from '../../../src/service/journal/auction-keys.js';
import { TWO_BIDS as bids } from '../../support/bids.js';
import { hasPostgres, type Postgres, queryOnce, startPostgres } from '../../support/postgres.js';
import { lacks } from '../../support/processes.js';
import { type Server, startServer } from '../../support/server.js';

const START = Date.parse('2031-03-01T00:00:00Z');
const at = (hours: number) => new Date(START + hours * 3_600_000).toISOString();

describe.skipIf(lacks('a Postgres server', hasPostgres))('the journal', () => {
  let postgres: Postgres, server: Server, url: string;
  beforeAll(async () => {
    postgres = await startPostgres();
    url = await postgres.createDatabase();
    server = await startServer({ DATABASE_URL: url });
  });
  afterAll(async () => {
    await server.stop();
    await postgres.stop();
  });

  const moveTo = (market: string, hours: number) => server.call('POST', `${market}/clock`, { to: at(hours) });
  const sell = async (market: string, auctions: object[]) =>
    (await server.call('POST', `${market}/auctions/batch`, { auctions })).results;
  const named = (prefix: string, length: number) =>
    Array.from({ length }, (_, n) => ({ id: `${prefix}${n}`, bids }));
  const rowOf = async (market: string) =>
    (await queryOnce(url, 'SELECT * FROM markets WHERE name = $1', [market.split('/').at(-1)]))[0];
  const count = async (table: string, market: string) =>
    (await queryOnce(url, `SELECT FROM ${table} WHERE market_id = $1`, [(await rowOf(market)).id])).length;

  async function allIds(market: string) {
    const ids: string[] = [];
    for (
      let page;
      (page = (
        await server.call('GET', `${market}/auctions?limit=700${ids.length ? `&after=${ids.at(-1)}` : ''}`)
      ).auctions).length > 0;
    )
      ids.push(...page.map(({ id }) => id));
    return ids;
  }

  test('gives the same retries, explanations, lists and samples once it is packed, and takes late events', async () => {
    const market = await server.createMarket({ clock: at(0), priceUnit: 'click' });
    await server.call('POST', `${market}/reserves`, { id: 'a7', signal: 1 });
    const auctions = ['a', 'b', 'c'].map((prefix) => named(prefix, 900));
    const sellAll = async () => [
      await sell(market, auctions[0]),
      await sell(market, auctions[1]),
      await sell(market, auctions[2]),
    ];
    const look = async () => ({
      answers: await sellAll(),
      stored: [
        await server.call('GET', `${market}/auctions/a7`),
        await server.call('GET', `${market}/auctions/c899`),
      ],
      ids: await allIds(market),
      preview: await server.call('GET', `${market}/preview`),
      total: (await server.call('GET', `${market}/report`)).total,
    });
    const before = await look();
    expect(before.ids).toEqual(
      auctions
        .flat()
        .map(({ id }) => id)
        .reverse(),
    );
    expect(before.stored.map(({ quotedReserve }) => quotedReserve)).toEqual([0, null]);
    await moveTo(market, 48);
    expect(await count('recent_blocks', market)).toBe(0);
    expect(await look()).toEqual(before);
    expect((await sell(market, [{ id: 'b5', bids: [] }]))[0].error.code).toBe('id-reused');
    const click = { id: 'e', type: 'click', token: before.answers[1][5].winners[0].token };
    expect((await server.call('POST', `${market}/events`, click)).charged).toBe('2');
  });

  test('deletes exactly the auctions past their retention, with their keys and events, and keeps their charges', async () => {
    const market = await server.createMarket({ clock: at(0), retentionDays: 2 });
    const keyCount = async () => (await queryOnce(url, 'SELECT FROM auction_keys')).length;
    const keysBefore = await keyCount();
    for (const [hour, prefix] of ['old', 'new'].entries()) {
      await sell(market, named(prefix, 3));
      await server.call('POST', `${market}/events`, {
        id: prefix,
        auction: `${prefix}2`,
        bidder: 'acme',
        type: 'void',
      });
      await moveTo(market, hour + 1);
    }
    await moveTo(market, 48.5);
    expect(await allIds(market)).toEqual(['new2', 'new1', 'new0']);
    expect([await keyCount(), await count('win_events', market)]).toEqual([keysBefore + 3, 1]);
    expect((await server.call('GET', `${market}/auctions/new2`)).events).toMatchObject([
      { id: 'new', charged: '-2' },
    ]);
    await moveTo(market, 100);
    expect([
      await keyCount(),
      await count('win_events', market),
      await count('packed_blocks', market),
    ]).toEqual([keysBefore, 0, 1]);
    expect((await server.call('GET', market)).samples).toBe(0);
    // The id is free again, and its new win has no past.
    await sell(market, [{ id: 'old2', bids }]);
    expect((await server.call('GET', `${market}/auctions/old2`)).events).toEqual([]);
  });

  test('a token for a deleted auction does not bill a later one with its id', async () => {
    const market = await server.createMarket({ clock: at(0), priceUnit: 'click', retentionDays: 1 });
    const [{ winners }] = await sell(market, named('a', 1));
    await moveTo(market, 30);
    await sell(market, named('a', 1));
    expect(
      (await server.send('POST', `${market}/events`, { id: 'e', type: 'click', token: winners[0].token }))
        .status,
    ).toBe(404);
  });

  test('an event whose auction is deleted while it is on its way is not stored', async () => {
    const market = await server.createMarket({ clock: at(0) });
    await sell(market, named('a', 2));
    const [{ id }, [{ number }]] = [
      await rowOf(market),
      await queryOnce(url, 'SELECT max(number) AS number FROM recent_blocks'),
    ];
    // As retention leaves it for an event that has already found the first auction.
    await queryOnce(url, 'UPDATE markets SET deleted_commit = $2, deleted_place = 0 WHERE id = $1', [
      id,
      number,
    ]);
    const voidOf = (auction: string) =>
      server.send('POST', `${market}/events`, { id: auction, auction, bidder: 'acme', type: 'void' });
    expect([(await voidOf('a0')).status, (await voidOf('a1')).status]).toEqual([503, 200]);
  });

  test('packs a commit of 140,000 charges', async () => {
    const market = await server.createMarket({ clock: at(0) });
    const many = Array.from({ length: 1000 }, (_, n) => ({ bidder: `${n}`, price: 1 }));
    await sell(
      market,
      Array.from({ length: 140 }, (_, n) => ({ id: `${n}`, slots: 1000, floor: 1, bids: many })),
    );
    await moveTo(market, 30);
    expect(await count('recent_blocks', market)).toBe(0);
    expect((await server.call('GET', `${market}/statements/999?month=2031-03`)).total).toBe('140');
  });

  test("stores an id once although its key is another's, also after that other is deleted", async () => {
    const market = await server.createMarket({ clock: at(0), retentionDays: 2 });
    await sell(market, [{ id: 'first', bids }]);
    const { secret } = await rowOf(market);
    const keyOf = (id: string) =>
      BigInt.asIntN(64, BigInt(`0x${keysOf(secret, id).slice(0, 16)}`)).toString();
    for (const id of ['second', 'quoted'])
      await queryOnce(url, 'INSERT INTO auction_keys SELECT $1, commit FROM auction_keys WHERE key = $2', [
        keyOf(id),
        keyOf('first'),
      ]);
    await moveTo(market, 30);
    expect(await server.call('POST', `${market}/reserves`, { id: 'quoted' })).toMatchObject({ reserve: 0 });
    const [answer] = await sell(market, [{ id: 'second', bids }]);
    expect(answer.winners).toHaveLength(1);
    await moveTo(market, 60);
    const other = await startServer({ DATABASE_URL: url });
    try {
      expect(await other.call('POST', `${market}/auctions`, { id: 'second', bids })).toEqual(answer);
    } finally {
      await other.stop();
    }
    expect(await allIds(market)).toEqual(['second']);
  });
});
