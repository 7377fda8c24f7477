import { afterAll, beforeAll, expect, test } from 'vitest';
import { sum } from '../../../src/core/base/statistics.js';
import { startServer, TOKEN } from '../../support/server.js';
import { DAIRY, randomTenders, settingsFor } from '../../core/formats/procurement/support.js';

let server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

test('a market awards, learns from a log and live bids, and explains what the model did', async () => {
  const market = await server.createMarket({
    ...settingsFor(),
    holdout: 1e-9,
    clock: '2030-01-01T12:00:00Z',
  });
  const first = await server.call('POST', `${market}/auctions`, DAIRY);
  expect(first).toMatchObject({ unfilled: { milk: 0 }, model: null });
  expect(first.winners[0]).toEqual({ bidder: 'a5', lot: 'milk', quantity: 35, payment: 302.5 });

  const rows = randomTenders(500, 1).flatMap(({ id, bids }) =>
    bids.map(({ bidder, price, capacity, attributes: { time, damage } }) =>
      [id, 'milk', 100, bidder, price, capacity, time, damage].join(),
    ),
  );
  await server.importCsv(
    market,
    ['auction_id,lot,quantity,bidder_id,price,capacity,time,damage', ...rows].join('\n'),
  );
  expect(await server.runJob(`${market}/refits`)).toMatchObject({ status: 'succeeded', promoted: true });

  expect(await server.call('POST', `${market}/auctions`, { ...DAIRY, id: 'next' })).toMatchObject({
    model: 1,
  });
  const { mechanism, bids } = await server.call('GET', `${market}/auctions/next`);
  expect(mechanism).toBe('virtual-costs');
  expect(bids[5].parts.informationRent).toBeCloseTo(1, 0);

  const limited = { ...DAIRY, id: 'limited', maxSuppliers: 4 };
  expect(await server.call('POST', `${market}/auctions`, limited)).toMatchObject({
    unfilled: { milk: 0 },
    model: null,
    holdout: false,
  });
  expect((await server.call('GET', `${market}/auctions/limited`)).mechanism).toBe('capped-scoring-vcg');
  await server.call('POST', `${market}/clock`, { to: '2030-01-02T01:00:00Z' });
  const { total, experiment } = await server.call('GET', `${market}/report`);
  expect([total.auctions, sum(experiment.days.map(({ auctions }) => auctions))]).toEqual([3, 2]);
});

test('a signal and features are stored, and change no award', async () => {
  const market = await server.createMarket(settingsFor());
  const context = { signal: 2, features: { region: 'north' } };
  const request = { ...DAIRY, ...context, bids: DAIRY.bids.map((bid) => ({ ...bid, ...context })) };
  const plain = await server.call('POST', `${market}/auctions?dryRun=true`, DAIRY);
  expect((await server.call('POST', `${market}/auctions`, request)).winners).toEqual(plain.winners);
  expect((await server.call('GET', `${market}/auctions/${DAIRY.id}`)).request).toEqual(request);
});

test('a tender with terms is solved, stored, and given as a document', async () => {
  const market = await server.createMarket({ format: 'procurement', maxUnitPrice: 10 });
  const bids = [
    { bidder: '<b>', price: 6, minQuantity: 5, discounts: [{ minQuantity: 8, price: 5 }] },
    { bidder: '=rival', lumpSum: 70, supplierCharge: 5 },
  ];
  const { winners } = await server.call('POST', `${market}/auctions`, {
    id: 't',
    lots: [{ id: 'x', quantity: 10 }],
    bids,
  });
  expect(winners).toEqual([{ bidder: '<b>', lot: 'x', quantity: 10, payment: 75 }]);
  const textOf = async (path) =>
    (await fetch(`${server.url}${market}/${path}`, { headers: { authorization: `Bearer ${TOKEN}` } })).text();
  expect(await textOf('auctions/t/award.csv')).toMatch(
    /t,x,<b>,6,,5 from 8,.*t,x,"'=rival",,70,.*outscored.*costs 25 more/s,
  );
  expect(await textOf('auctions/t/award.html')).toMatch(/Award of t.*&#60;b&#62;/s);
  expect(await textOf('bids?format=csv')).toContain('outscored');
});

test.each([
  [{ maxUnitPrice: undefined }, 'maxUnitPrice is required'],
  [{ mechanism: 'myerson' }, 'costs is required'],
  [{ costs: { min: 7, max: 10, step: 0.7 } }, 'costs.step'],
  [{ attributes: { Price: { weight: 1 } } }, 'attributes.Price has the name of another column'],
])('refuses the settings %j', async (change, detail) => {
  const { status, body } = await server.send('PUT', '/v1/markets/refused', { ...settingsFor(), ...change });
  expect([status, body.detail]).toEqual([400, expect.stringContaining(detail)]);
});
