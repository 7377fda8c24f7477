import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { integersFrom } from '../../../src/core/base/groups.js';
import { chargePages } from '../../support/books.js';
import { overspending } from '../../support/budgets.js';
import { hasPostgres, type Postgres, queryOnce, startPostgres } from '../../support/postgres.js';
import { lacks, until } from '../../support/processes.js';
import { type Server, startServer } from '../../support/server.js';

describe.skipIf(lacks('Postgres', hasPostgres))('campaigns on two replicas', () => {
  let postgres: Postgres;
  let url: string;
  let replicas: Server[];
  beforeAll(async () => {
    postgres = await startPostgres();
    url = await postgres.createDatabase();
    replicas = await Promise.all([0, 1].map(() => startServer({ DATABASE_URL: url })));
  });
  afterAll(async () => {
    await Promise.all(replicas.map((replica) => replica.stop()));
    await postgres.stop();
  });

  const clock = '2031-01-15T12:00:00Z';
  const items = [{ id: 'boot' }];
  const ads = (price: number) => [{ item: 'boot', price }];
  const post = (at: number, path: string, body: object) => replicas[at % 2].call('POST', path, body);
  const reasonsOn = async (at: number, market: string) =>
    (await post(at, `${market}/what-if`, { id: 'try', items })).bids.map(({ reason }) => reason);

  async function marketWith(campaigns: Record<string, object>, settings: object) {
    const market = await replicas[0].createMarket({ clock, floor: 0.3, ...settings });
    for (const [name, campaign] of Object.entries(campaigns))
      await replicas[0].call('PUT', `${market}/campaigns/${name}`, { bidder: name, ...campaign });
    const count = Object.keys(campaigns).length;
    await until('the campaigns to arrive', async () => (await reasonsOn(1, market)).length === count);
    return market;
  }

  test('a change, a top-up and a deletion reach the other replica', async () => {
    const market = await marketWith({ acme: { ads: ads(1) } }, { prepaid: true });
    const reaches = (reasons: string) =>
      until(reasons, async () => (await reasonsOn(1, market)).join() === reasons);
    expect(await reasonsOn(1, market)).toEqual(['balance-spent']);
    await post(0, `${market}/balances/acme/top-ups`, { id: 't', amount: 100 });
    await reaches('won');
    await replicas[0].call('PATCH', `${market}/campaigns/acme`, { paused: true });
    await reaches('paused');
    await replicas[0].call('DELETE', `${market}/campaigns/acme`);
    await reaches('');
  });

  test("each allows for the clicks that the other's wins may bring", async () => {
    const market = await marketWith({ acme: { ads: ads(0.3), budget: 1 } }, { priceUnit: 'click' });
    await post(0, `${market}/auctions/batch`, {
      auctions: integersFrom(0, 100).map((at) => ({ id: `a${at}`, items })),
    });
    await until('the wins to be shared', async () => (await reasonsOn(1, market))[0] !== 'won');
    expect(await reasonsOn(1, market)).toEqual(['budget-reserved']);
  });

  test.each(['sale', 'click', 'thousand'])(
    'racing charges by the %s use the money up, and never pass it',
    async (priceUnit) => {
      const market = await marketWith(
        {
          total: { ads: ads(3), budget: 20 },
          daily: { ads: ads(2), dailyBudget: 10 },
          prepaid: { ads: ads(1) },
        },
        { priceUnit },
      );
      await Promise.all(
        [0, 1].map((at) => post(at, `${market}/balances/prepaid/top-ups`, { id: 't', amount: 5 })),
      );
      await replicas[1].call('GET', `${market}/campaigns`);
      const type = priceUnit === 'click' ? 'click' : 'impression';
      const payments: number[] = [];
      await Promise.all(
        integersFrom(0, 16).map(async (sender) => {
          for (let turn = 0; turn < 12; turn++) {
            const auction = { id: `${sender}-${turn}`, items, slots: 2, impressions: 1000 };
            const answers = await Promise.all(
              [0, 1].map((at) => post(sender + at, `${market}/auctions`, auction)),
            );
            expect(answers[1]).toEqual(answers[0]);
            for (const { token, payment } of answers[0].winners) {
              payments.push(payment);
              await Promise.all(
                [0, 1].map((at) => post(at, `${market}/events`, { id: `${at}${token}`, type, token })),
              );
            }
          }
        }),
      );
      const get = (rest: string) => replicas[0].call('GET', `${market}/${rest}`);
      const [{ campaigns }, balance] = [await get('campaigns'), await get('balances/prepaid')];
      const charges = (await chargePages(replicas[0], market)).flat();
      expect([...overspending(charges, { timeZone: 'UTC', campaigns, balances: [balance] })]).toEqual([]);
      expect(balance.toppedUp).toBe('5');
      const sumOf = (field: string) => campaigns.reduce((sum, campaign) => sum + Number(campaign[field]), 0);
      expect(sumOf('spent')).toBeGreaterThan(30);
      expect(sumOf('spent') + sumOf('waived')).toBeCloseTo(payments.reduce((sum, payment) => sum + payment));
      if (priceUnit === 'sale') expect(sumOf('waived')).toBe(0);
    },
  );

  test('a click that waits past midnight counts on the day that the books give it', async () => {
    const market = await marketWith({ acme: { ads: ads(0.3), dailyBudget: 3 } }, { priceUnit: 'click' });
    const [{ token }] = (await post(0, `${market}/auctions`, { id: 'a', items })).winners;
    const client = new pg.Client(url);
    await client.connect();
    onTestFinished(() => client.end());
    await client.query('BEGIN; SELECT FROM budgets FOR UPDATE');
    const click = post(0, `${market}/events`, { id: 'c', type: 'click', token });
    const waiting = `SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%FROM budgets%'`;
    await until('the click to wait', async () => (await queryOnce(url, waiting)).length > 0);
    await post(1, `${market}/clock`, { to: '2031-01-16' });
    await client.query('COMMIT');
    expect((await click).charged).toBe('0.3');
    expect((await replicas[1].call('GET', `${market}/campaigns/acme`)).spentToday).toBe('0.3');
  });
});
