import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { applyMigrations } from '../../dist/platform/database/migrate.js';
import { Sql } from '../../dist/platform/database/sql.js';
import { hasPostgres, type Postgres, queryOnce, startPostgres } from '../support/postgres.js';
import { CLI, endProcess, lacks, until } from '../support/processes.js';
import { startServer, TOKEN } from '../support/server.js';
import { bids, mockBidder } from '../transports/openrtb/mock-bidder.js';

const COPIES = 30_000;

/** The tables of the first release as it left them, with none of the later migrations. */
async function loadFirstRelease(connectionString: string) {
  const [header, ...lines] = gunzipSync(readFileSync(join(import.meta.dirname, '0.1.0.archive')))
    .toString()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const sql = new Sql({ address: { connectionString }, connections: 1, timeoutMs: 60_000, embedded: false });
  await sql.transaction(async (transaction) => {
    await applyMigrations(transaction, header.migrations);
    for (const { table, rows } of lines.filter((line) => line.table))
      await transaction.query(`INSERT INTO ${table} SELECT * FROM unnest($1::text[]::${table}[])`, [rows]);
  });
  await sql.close();
}

/** A click market as that release stored it: acme wins two slots at 2 in each auction, and every tenth has a click for both. */
const ADD_CLICK_MARKET = `
  INSERT INTO markets VALUES (900, 'clicks', 1, 1, NULL, 'secret', '2026-01-01');
  INSERT INTO settings_versions SELECT 900, 1, (settings::jsonb || '{"priceUnit": "click"}')::json
  FROM settings_versions WHERE settings->>'format' = 'myerson' LIMIT 1;
  INSERT INTO auctions SELECT 900, 1, 0, 0, 0, 3, 2, false, timestamptz '2026-01-31T00:00Z' + n / 7 * interval '40 s', 4000000, 4000000, 0, NULL, 'a' || n,
    '{"id":"a' || n || '","cost":0.5,"slots":2,"winsPerBidder":2,"bids":[{"bidder":"acme","price":4},{"bidder":"acme","price":3},{"bidder":"zen","price":2}]}',
    '{"id":"a' || n || '","winners":[{"bidder":"acme","payment":2},{"bidder":"acme","payment":2}],"model":null,"holdout":false}',
    '{"won":[0,1],"paid":[2000000,2000000]}', NULL
  FROM generate_series(1, ${COPIES}) n;
  INSERT INTO tallies SELECT 900, date_trunc('day', created_at), 1, 0, 0, 0, count(*), count(*), 0, 0, 0, 0, 0, 0, 0
  FROM auctions WHERE market_id = 900 GROUP BY 2;
  INSERT INTO events SELECT 900, 'e' || n, 'a' || n, '{"id":"e' || n || '","auction":"a' || n || '","bidder":"acme","type":"click"}', '2026-02-09'
  FROM generate_series(10, ${COPIES}, 10) n;
  INSERT INTO events VALUES (900, 'v', 'a10', '{"id":"v","auction":"a10","bidder":"acme","type":"void"}', '2026-02-10')`;

describe.skipIf(lacks('a Postgres server', hasPostgres))("the first release's database", () => {
  let postgres: Postgres;
  beforeAll(async () => void (postgres = await startPostgres()));
  afterAll(() => postgres.stop());

  test('keeps markup and billing URLs only as long as new ones are kept, and still sends the notice', async () => {
    const DATABASE_URL = await postgres.createDatabase();
    await loadFirstRelease(DATABASE_URL);
    const bidder = await mockBidder(bids(1));
    const [sold] = await queryOnce(
      DATABASE_URL,
      `SELECT a.*, name FROM auctions a JOIN markets m ON m.id = market_id WHERE attachment LIKE '%"adm"%' LIMIT 1`,
    );
    const { openrtb } = JSON.parse(sold.attachment);
    const [won] = openrtb.answer.seatbid[0].bid;
    won.adm = 'for 192.0.2.7';
    const burl = `${bidder.origin}/bill/\${AUCTION_PRICE}?ip=192.0.2.7`;
    openrtb.billing = [{ bidder: won.ext.bidder, bid: won.ext.bid, burl, macros: { PRICE: 2 } }];
    await queryOnce(
      DATABASE_URL,
      `INSERT INTO auctions SELECT (jsonb_populate_record(a, jsonb_build_object('id', age, 'created_at', now() - age::interval, 'attachment', $3::text))).*
       FROM auctions a, unnest(ARRAY['1 minute', '1 day', '1 year']) age WHERE (market_id, id) = ($1, $2)`,
      [sold.market_id, sold.id, JSON.stringify({ openrtb })],
    );
    await queryOnce(DATABASE_URL, 'UPDATE bidders SET url = $1', [bidder.origin]);

    const server = await startServer({ DATABASE_URL, ROLES: 'api' });
    onTestFinished(() => server.stop());
    const path = `/v1/markets/${sold.name}`;
    for (const id of ['1 minute', '1 day', '1 year'])
      expect(JSON.stringify(await server.call('GET', `${path}/auctions/${id}`))).not.toContain('192.0.2.7');
    expect(
      await queryOnce(
        DATABASE_URL,
        `SELECT part FROM kept_parts WHERE content LIKE '%192.0.2.7%' ORDER BY 1`,
      ),
    ).toEqual([{ part: -1 }, { part: 0 }, { part: 0 }]);
    await server.call('POST', `${path}/events`, {
      id: 'shown',
      type: 'impression',
      auction: '1 day',
      bidder: won.ext.bidder,
    });
    await expect.poll(() => bidder.notices, { timeout: 10_000 }).toEqual(['/bill/2?ip=192.0.2.7']);
  });

  test('is converted in place, through a kill and by two replicas at once, and its past wins become charges', async () => {
    const DATABASE_URL = await postgres.createDatabase();
    await loadFirstRelease(DATABASE_URL);
    await queryOnce(DATABASE_URL, ADD_CLICK_MARKET);
    const count = async (from: string) =>
      Number((await queryOnce(DATABASE_URL, `SELECT count(*) FROM ${from}`))[0].count);
    const auctionCount = await count('auctions');

    const first = spawn(process.execPath, [CLI, 'serve'], {
      env: { DATABASE_URL, PORT: '0', UPGRADE_TIME_ZONE: 'America/New_York', ADMIN_TOKEN: TOKEN },
    });
    let log = '';
    first.stderr.on('data', (chunk) => (log += chunk));
    await until('a first block', () => count('packed_blocks WHERE market_id = 900'));
    await endProcess(first, 'SIGKILL');
    expect(log).toMatch(/upgrading stored auctions: \d+%/);
    expect(await count('unconverted_auctions')).toBeGreaterThan(0);

    const replicas = await Promise.all([0, 1].map(() => startServer({ DATABASE_URL, ROLES: 'api' })));
    try {
      const [{ call }] = replicas;
      expect([
        await count('auction_keys'),
        await count('unconverted_auctions'),
        await count('unconverted_events'),
      ]).toEqual([auctionCount, 0, 0]);
      // Two slots at a cost of 0.5 each, in the row that holds the auction's gain.
      expect(await count('all_tallies WHERE market_id = 900 AND cost_nanos <> auctions * 1e9')).toBe(0);
      const chargedBy = async (market: string) => {
        const amounts: string[] = [];
        for (
          let page = { next: '' } as any;
          page.next !== null;
          amounts.push(...page.charges.map(({ amount }) => amount))
        )
          page = await call('GET', `/v1/markets/${market}/charges${page.next && `?after=${page.next}`}`);
        return amounts.reduce((total, amount) => total + BigInt(Math.round(Number(amount) * 1e9)), 0n);
      };
      for (const { name } of (await call('GET', '/v1/markets')).markets) {
        const { total, rows } = await call('GET', `/v1/markets/${name}/report?by=bidder`);
        const billed = name === 'clicks' ? (4 * COPIES) / 10 - 4 : Number(total.billedRevenue);
        expect(await chargedBy(name), name).toBe(BigInt(Math.round(billed * 1e9)));
        expect(
          rows.reduce((sum, row) => sum + Number(row.billedRevenue), 0),
          name,
        ).toBeCloseTo(billed, 6);
      }

      // Midnight in New York is 5:00 in UTC, by which time 29 hours of auctions had run, at seven in 40 seconds.
      expect(await call('GET', '/v1/markets/clicks/statements/acme?month=2026-01')).toMatchObject({
        timeZone: 'America/New_York',
        closed: true,
        total: String(4 * Math.floor((7 * 29 * 90 - 1) / 10) - 4),
      });

      const event = (body: object) =>
        call('POST', '/v1/markets/clicks/events', { bidder: 'acme', type: 'click', ...body });
      // That release took a click for two wins at once. A retry of one is still answered.
      expect(await event({ id: 'e20', auction: 'a20' })).toEqual({
        id: 'e20',
        duplicate: true,
        charged: '4',
      });
      expect(await event({ id: 'again', auction: 'a20', winner: 1 })).toMatchObject({ charged: '0' });
      expect(await event({ id: 'late', auction: 'a21', winner: 1 })).toMatchObject({ charged: '2' });
      expect((await call('GET', '/v1/markets/clicks/auctions/a10')).events).toMatchObject([
        { id: 'e10', charged: '4', createdAt: expect.stringContaining('2026-02-0') },
        { id: 'v', charged: '-4' },
      ]);
    } finally {
      await Promise.all(replicas.map((replica) => replica.stop()));
    }
  });
});
