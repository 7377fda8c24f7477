import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { SimulatedMarketplace } from '../../../src/core/analysis/simulation/marketplace.js';
import { toMicros } from '../../../src/core/base/money.js';
import { mean, sum } from '../../../src/core/base/statistics.js';
import { openMarketplace, type ServedAd } from '../../support/marketplace.js';
import { hasPostgres, type Postgres, queryOnce, startPostgres } from '../../support/postgres.js';
import { lacks } from '../../support/processes.js';
import { type Server, startServer } from '../../support/server.js';

describe.skipIf(lacks('Postgres', hasPostgres))('a simulated marketplace on two replicas', () => {
  const world = new SimulatedMarketplace<ServedAd>(
    {
      sellers: 16,
      categories: 1,
      searchesPerDay: 2500,
      itemsPerSearch: 8,
      clickRate: 0.15,
      budgetScale: 0.6,
    },
    1,
  );
  let postgres: Postgres, url: string, replicas: Server[], market: string;
  const countOf = async (rows: string) =>
    Number((await queryOnce(url, `SELECT count(*) FROM ${rows}`))[0].count);

  beforeAll(async () => {
    postgres = await startPostgres();
    url = await postgres.createDatabase();
    replicas = await Promise.all([0, 1].map(() => startServer({ DATABASE_URL: url })));
    const opened = await openMarketplace(world, replicas, Date.parse('2031-01-06T00:00:00+09:00'), {
      timeZone: 'Asia/Tokyo',
    });
    market = opened.market;
    for (let hour = 0; hour < 4 * 24; hour++) await opened.runHour();
  });
  afterAll(async () => {
    await Promise.all(replicas.map((replica) => replica.stop()));
    await postgres.stop();
  });

  test("budgets last to the end of the market's day, and none is passed", () => {
    const days = [...world.campaigns].flatMap(([name, { dailyBudget }]) =>
      dailyBudget
        ? [2, 3].map((day) => ({ ...world.bookedDay(name, day), budgetMicros: toMicros(dailyBudget) }))
        : [],
    );
    expect(days.filter(({ billedMicros, budgetMicros }) => billedMicros > budgetMicros)).toEqual([]);
    const spent = days.filter(({ billedMicros, budgetMicros }) => billedMicros > 0.9 * budgetMicros);
    expect(spent.length).toBeGreaterThan(5);
    expect(mean(spent.map(({ lastBilledDay }) => (lastBilledDay % 1) * 24))).toBeGreaterThan(21.5);
  });

  test("each seller's spend and sales are those of the simulator's own books", async () => {
    const { rows } = await replicas[1].call('GET', `${market}/report?by=campaign`);
    expect(sum(rows.map(({ purchases }) => purchases))).toBeGreaterThan(100);
    for (const { campaign, billedRevenue, purchases, sales } of rows) {
      const total = (key: 'billedMicros' | 'sales' | 'salesMicros') =>
        sum(world.books.get(campaign)?.flatMap((day) => day[key]) ?? []);
      expect([toMicros(Number(billedRevenue)), purchases, toMicros(Number(sales))]).toEqual([
        total('billedMicros'),
        total('sales'),
        total('salesMicros'),
      ]);
    }
  });

  test('a replica that starts later bids by what the others learned', async () => {
    const late = await startServer({ DATABASE_URL: url });
    replicas.push(late);
    const unpaced = [...world.campaigns.values()].filter(({ dailyBudget }) => !dailyBudget);
    const items = unpaced.flatMap(({ ads }) => ads.map(({ item }) => ({ id: item })));
    const { bids } = await late.call('POST', `${market}/what-if`, { id: 'try', items });
    const errors = bids.map(({ item, quality }) => Math.abs(Math.log(quality / world.chanceOf(item, 0))));
    expect(errors.length).toBeGreaterThan(5);
    // Before any click, every quality is off by a factor of about 3.
    expect(mean(errors)).toBeLessThan(0.6);
  });

  test('no table holds a user, and their hashes go with the window', async () => {
    await replicas[0].call('POST', `${market}/auctions`, {
      id: 'last',
      user: 'shopper-1',
      category: 'category-0',
    });
    const tables = await queryOnce(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
    for (const { tablename } of tables)
      expect(await countOf(`${tablename} t WHERE t::text LIKE '%shopper-%'`), tablename).toBe(0);
    expect(await countOf('shopper_clicks')).toBeGreaterThan(1000);
    await replicas[0].call('POST', `${market}/clock`, { to: '2031-01-19T12:00:00Z' });
    expect([await countOf('shopper_clicks'), await countOf('shopper_keys')]).toEqual([0, 0]);
  });
});
