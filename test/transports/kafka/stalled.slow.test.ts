import { expect, onTestFinished, test } from 'vitest';
import { TWO_BIDS as bids } from '../../support/bids.js';
import { kcatPath, startKafka } from '../../support/kafka.js';
import { lacks } from '../../support/processes.js';
import { startServer } from '../../support/server.js';
import { startStrictBroker } from '../../support/strict-broker.js';

test.skipIf(lacks('kcat', kcatPath))(
  'events of a stuck auction are kept, and let those behind them pass',
  async () => {
    const kafka = await startKafka();
    const broker = await startStrictBroker(kafka.directAddress);
    broker.damage = '"id":"stuck"';
    const server = await startServer({ ...kafka.env, KAFKA_BROKERS: broker.address });
    onTestFinished(async () => {
      await server.stop();
      broker.stop();
      await kafka.stop();
    });
    const market = await server.createMarket({ priceUnit: 'click' }, 'shop');
    const billed = async () => (await server.call('GET', `${market}/report`)).total.billedRevenue;
    await server.call('POST', `${market}/auctions`, { id: 'sold', bids });
    await kafka.produce('outcry.auction-requests', [{ market: 'shop', id: 'stuck', bids }]);
    const click = { market: 'shop', type: 'click', auction: 'stuck', bidder: 'acme' };
    const refund = { ...click, id: 'r', type: 'refund', amount: 0.5, reason: 'fraud' };
    await kafka.produce('outcry.events', [refund, { ...click, id: 'c' }], '-p', '0');
    await kafka.produce(
      'outcry.events',
      Array.from({ length: 300 }, () => refund),
      '-p',
      '0',
    );
    await kafka.produce('outcry.events', [{ ...click, id: 'd', auction: 'sold' }], '-p', '0');
    await expect.poll(billed).toBe('2');
    broker.damage = undefined;
    await expect.poll(billed).toBe('3.5');
    expect(await kafka.read('outcry.dead-letters')).toEqual([]);
  },
);
