import { expect, onTestFinished, test } from 'vitest';
import { uniformLog } from '../support/bids.js';
import { kcatPath, startKafka } from '../support/kafka.js';
import { lacks } from '../support/processes.js';
import { startServer } from '../support/server.js';
import { bids, mockBidder } from './openrtb/mock-bidder.js';

test.skipIf(lacks('kcat', kcatPath))('REST, Kafka and OpenRTB share days off and their totals', async () => {
  const kafka = await startKafka();
  const server = await startServer(kafka.env);
  onTestFinished(async () => {
    await server.stop();
    await kafka.stop();
  });
  const results = kafka.follow('outcry.auction-results');
  const settings = { clock: '2031-03-01T00:00:00Z', priceUnit: 'thousand', holdout: 1e-9, refit: false };
  const market = await server.createMarket(settings, 'shared');
  await server.importCsv(market, uniformLog(2000));
  await server.runJob(`${market}/refits`);
  const partner = await mockBidder(bids(50));
  await server.call('PUT', `${market}/bidders/a`, { url: `${partner.origin}/bid` });

  /** What a lone bidder pays through each transport. */
  async function paymentsOn(date: string) {
    await server.call('POST', `${market}/clock`, { to: `${date}T00:00:00Z` });
    const auction = (name: string) => ({ id: `${name}-${date}`, bids: [{ bidder: 'a', price: 50 }] });
    await server.call('POST', `${market}/auctions`, auction('rest'));
    await server.call('POST', `${market}/openrtb`, { id: `rtb-${date}`, tmax: 8_000, imp: [{ id: '1' }] });
    await kafka.produce('outcry.auction-requests', [{ market: 'shared', ...auction('kafka') }]);
    const today = () => results.filter(({ value }) => value.id.endsWith(date));
    await expect.poll(() => today().length).toBe(3);
    return today().map(({ value }) => value.winners[0].payment);
  }

  const [reserve, ...others] = await paymentsOn('2031-03-01');
  expect([reserve > 0.5, ...others]).toEqual([true, reserve, reserve]);
  expect(await paymentsOn('2031-03-05')).toEqual([0, 0, 0]);
  expect((await server.call('GET', `${market}/report`)).experiment.days).toMatchObject([
    { strength: 1, auctions: 3, gainWithoutModel: 0 },
    { strength: 0, auctions: 3, gain: 0 },
  ]);
});
