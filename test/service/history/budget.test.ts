// A search that is out of time, and one that passes over more packed blocks than a statement sifts.
import { afterAll, beforeAll, expect, test } from 'vitest';
import pg from 'pg';
import { AuctionSearch } from '../../../dist/service/history/auction-search.js';
import { headText } from '../../../dist/service/journal/auction-records.js';
import { KIND } from '../../../dist/service/journal/blocks.js';
import { scanJournal } from '../../../dist/service/journal/journal.js';
import { insertPacked, packRecords } from '../../../dist/service/journal/packing.js';
import { startPostgres } from '../../support/postgres.js';
import { startServer } from '../../support/server.js';

const BLOCKS = 6_500;
const RARE = [1, 2, 4_499, 4_500, 6_500];
const MARKET: any = { id: 1, secret: 'secret' };

let postgres: Awaited<ReturnType<typeof startPostgres>>;
let client: pg.Client;
const sql: any = {
  query: async (text: string, values: unknown[]) => (await client.query(text, values)).rows,
};

beforeAll(async () => {
  postgres = await startPostgres();
  const url = await postgres.createDatabase();
  await (await startServer({ DATABASE_URL: url })).stop();
  client = new pg.Client(url);
  await client.connect();
  await client.query('BEGIN');
  for (let commit = 1; commit <= BLOCKS; commit++) {
    const publisher = RARE.includes(commit) ? 'rare' : 'usual';
    const head = headText({ id: `a${commit}`, publisher, priceUnit: 'sale', wins: [] } as any);
    const records = [
      { commit, place: 0, atMs: commit, head, body: '{"bids":[]}', quotedReserveMicros: null },
    ];
    await insertPacked(sql, MARKET.id, KIND.auctions, packRecords({ kind: KIND.auctions, records }));
  }
  await client.query('COMMIT');
}, 120_000);
afterAll(async () => {
  await client.end();
  await postgres.stop();
});

test('a search with no time at all still gets further with each page, and misses nothing', async () => {
  const search = new AuctionSearch(sql, undefined as any, undefined as any);
  const pages: string[][] = [];
  let after: string | undefined;
  do {
    const { auctions, next } = await search.page(
      MARKET,
      { limit: 50, publishers: new Set(['rare']), after },
      0,
    );
    pages.push(auctions.map(({ id }) => id));
    after = next ?? undefined;
  } while (after && pages.length < 50);
  expect(after).toBeUndefined();
  expect(pages.flat()).toEqual(RARE.map((commit) => `a${commit}`).reverse());
  expect(pages.slice(0, -1)).toContainEqual([]);
});

test('a scan from the oldest reports its progress over blocks that lack the party', async () => {
  const blocks: number[][] = [];
  for await (const { records } of scanJournal(sql, {
    marketId: MARKET.id,
    kind: KIND.auctions,
    parties: ['rare'],
  }))
    blocks.push(records.map(({ commit }) => commit));
  expect(blocks.flat()).toEqual(RARE);
  expect(blocks).toContainEqual([]);
});
