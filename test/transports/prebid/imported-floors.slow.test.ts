import { afterAll, beforeAll, expect, it } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { biddersOf, placementsOf, valuesAt } from '../../core/formats/single-price/first-price/market.js';
import { type Server, startServer } from '../../support/server.js';
import { floorIn } from './matching.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

/** Runs five rounds over an imported floor, among bidders who answer floors. */
async function learnedOver(imported: number) {
  const market = await server.createMarket({ format: 'first-price', priceUnit: 'thousand', holdout: 0.2 });
  await server.call('PUT', `${market}/publishers/news/imported-floors`, { default: imported });
  const [placement] = placementsOf('best-responding');
  const [random, bidders, floors] = [seededRandom(3), biddersOf(placement), [] as number[]];
  const { domain, size } = placement.features;
  for (let round = 0; round < 5; round++) {
    const { modelGroups } = await server.call('GET', `${market}/prebid-floors.json?publisher=news`);
    floors.push(floorIn(modelGroups[0], placement.features));
    const tickets = modelGroups.flatMap((group) => Array(group.modelWeight).fill(group));
    const rows = Array.from({ length: 4000 }, (_, n) => {
      const group = tickets[Math.floor(random() * tickets.length)];
      const floor = floorIn(group, placement.features);
      const bids = bidders(valuesAt(placement, random), floor);
      const fields = [`${round}-${n}`, domain, size, floor, group.modelVersion].join();
      return (bids.length > 0 ? bids : ['']).map((price) => `${fields},${price}\n`).join('');
    });
    const csv = `auction_id,domain,size,floor,model_version,price\n${rows.join('')}`;
    await server.call('POST', `${market}/observations`, csv, { 'content-type': 'text/csv' });
    expect(await server.runJob(`${market}/refits`)).toMatchObject({ status: 'succeeded' });
  }
  return {
    floor: floors.at(-1),
    gain: (await server.call('GET', `${market}/observations`)).gainAtUnchangedBids,
  };
}

it('learns a higher floor over a low imported one, and claims no gain over one that is high enough', async () => {
  const [low, high] = [await learnedOver(0.3), await learnedOver(2.2)];
  expect(low.floor).toBeGreaterThan(1);
  expect(low.gain.low).toBeGreaterThan(0);
  expect(high.floor).toBe(2.2);
  expect([high.gain.low < 0, high.gain.high > 0]).toEqual([true, true]);
});
