import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

test('a reserve is learned on the step, under a common bid that lies between two', async () => {
  const market = await server.createMarket({ priceStep: 0.01 });
  const rows = Array.from({ length: 1000 }, (_, n) => `a${n},0.344`);
  await server.importCsv(market, ['auction_id,price', ...rows].join('\n'));
  await server.runJob(`${market}/refits`);
  expect(await server.call('POST', `${market}/reserves`, { id: 'a' })).toMatchObject({
    model: 1,
    reserve: 0.34,
  });
  await server.call('POST', `${market}/auctions`, { id: 'a', bids: [{ bidder: 'acme', price: 0.344 }] });
  await server.call('PATCH', market, { priceStep: null });
  expect(JSON.stringify(await server.call('GET', `${market}/auctions/a`))).toContain(
    '"price":0.344,"countedAs":0.34,"won":true,"reason":"won","floor":0,"reserve":0.34,"payment":0.34',
  );
});

test.each([
  [{ priceStep: 0 }, 'priceStep'],
  [
    { format: 'procurement', maxUnitPrice: 9, priceStep: 0.01 },
    'priceStep cannot be set in a procurement market',
  ],
  [{ format: 'bundles', items: ['a'], priceStep: 0.01 }, 'priceStep cannot be set in a bundles market'],
])('%j is refused', async (settings, reason) => {
  const { status, body } = await server.send('PUT', '/v1/markets/refused', settings);
  expect([status, body.detail]).toEqual([400, expect.stringContaining(reason)]);
});
