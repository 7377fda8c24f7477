import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../../dist/core/base/limits.js';
import { KIND } from '../../../dist/service/journal/blocks.js';
import { chargeText } from '../../../dist/service/journal/charge-records.js';
import { insertPacked, packRecords } from '../../../dist/service/journal/packing.js';
import { TWO_BIDS as bids } from '../../support/bids.js';
import { chargePages } from '../../support/books.js';
import { hasPostgres, type Postgres, queryOnce, startPostgres } from '../../support/postgres.js';
import { lacks, until } from '../../support/processes.js';
import { type Server, startServer } from '../../support/server.js';

describe.skipIf(lacks('Postgres', hasPostgres))('the books on a Postgres server', () => {
  let postgres: Postgres;
  let server: Server;
  let url: string;
  beforeAll(async () => {
    postgres = await startPostgres();
    url = await postgres.createDatabase();
    server = await startServer({ DATABASE_URL: url });
  });
  afterAll(async () => {
    await server.stop();
    await postgres.stop();
  });

  const clock = '2031-01-31T12:00:00Z';
  const charge = (auction: string, bidder: string) =>
    chargeText({ auction, bidder, amountNanos: 1n, type: 'sale' });

  /** A new market, and an open transaction. */
  async function prepare() {
    const market = await server.createMarket({ clock });
    const [{ id }] = await queryOnce(url, 'SELECT max(id) AS id FROM markets');
    const client = new pg.Client(url);
    await client.connect();
    onTestFinished(() => client.end());
    await client.query('BEGIN');
    return { market, id, client };
  }

  test('a page does not step over a charge that is still being committed', async () => {
    const { market, id, client } = await prepare();
    await client.query(
      `INSERT INTO recent_blocks SELECT $1::int, $2, numbers[1], times[1], $3 FROM begin_commits(ARRAY[$1::int])`,
      [id, KIND.charges, charge('slow', 'acme')],
    );
    await server.call('POST', `${market}/auctions`, { id: 'quick', bids });
    const page = server.call('GET', `${market}/charges`);
    const waiting = `SELECT FROM pg_stat_activity WHERE application_name = 'outcry' AND query LIKE '%pg_locks%'`;
    await until('the reader to wait', async () => (await queryOnce(url, waiting)).length > 0);
    await client.query('COMMIT');
    expect((await page).charges.map(({ auction }) => auction)).toEqual(['slow', 'quick']);
  });

  test('closing a month waits for commits, and is done once', async () => {
    const { market, id, client } = await prepare();
    await server.call('POST', `${market}/clock`, { to: '2031-02-01' });
    const read = (month: string) => server.send('GET', `${market}/statements?month=${month}`);
    const beginCommit = () => client.query('SELECT begin_commits(ARRAY[$1::int])', [id]);
    await beginCommit();
    expect((await read('2031-02')).body.closed).toBe(false);
    expect((await read('2031-01')).status).toBe(503);
    await client.query('COMMIT; BEGIN');
    expect((await read('2031-01')).body.closed).toBe(true);
    await beginCommit();
    for (const month of ['2031-01', '2030-12']) expect((await read(month)).body.closed).toBe(true);
  });

  test('a search through many charges ends its pages early, and misses none', async () => {
    const { market, id, client } = await prepare();
    const sql = {
      query: async (text: string, values?: unknown[]) => (await client.query(text, values)).rows,
    };
    const [packed, recent] = [4_500, 15_000];
    const { rows } = await client.query(
      `SELECT setval('commit_numbers', nextval('commit_numbers') + $1::int)::int - $1::int AS first`,
      [packed + recent],
    );
    const rare = [0, 1_999, 2_000, 2_001, 4_000, packed - 1];
    for (let at = 0; at < packed; at++) {
      const head = charge(`${at}`, rare.includes(at) ? 'rare' : 'common');
      const record = {
        commit: rows[0].first + at,
        place: 0,
        atMs: Date.parse(clock),
        head,
        body: undefined,
        quotedReserveMicros: null,
      };
      await insertPacked(sql, id, KIND.charges, packRecords({ kind: KIND.charges, records: [record] }));
    }
    await client.query(
      `INSERT INTO recent_blocks SELECT $1, $2, $3::int + n, $4, CASE WHEN n % 1000 = 0 THEN $5 ELSE $6 END
       FROM generate_series(1, $7::int) n`,
      [
        id,
        KIND.charges,
        rows[0].first + packed,
        clock,
        charge('new', 'rare'),
        charge('new', 'common'),
        recent,
      ],
    );
    await client.query('COMMIT');
    const pages = await chargePages(server, market, 'bidder=rare');
    expect(pages.length).toBeGreaterThan(1);
    expect(pages.flat().map(({ auction }) => auction)).toEqual([
      ...rare.map(String),
      ...Array(recent / 1000).fill('new'),
    ]);
  });

  test('too many rows are refused, and never cut short', async () => {
    const { market, id, client } = await prepare();
    await client.query(
      `INSERT INTO party_totals SELECT $1, 0, 0, 1, 0, 0, to_json(n::text), '', '', '', 0, 0, 0, 0, 0, 0, 0, 0
       FROM generate_series(0, $2::int) n`,
      [id, LIMITS.reportRowsMax],
    );
    await client.query('COMMIT');
    const { status, body } = await server.send('GET', `${market}/report?by=bidder`);
    expect([status, body.detail]).toEqual([413, expect.stringContaining('fewer days')]);
  });
});
