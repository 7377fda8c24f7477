import { afterAll, beforeAll, expect, test } from 'vitest';
import { LongSearch } from '../../../src/core/contracts/format.js';
import { randomIndex, seededRandom } from '../../../src/core/base/random.js';
import { singlePriceFormat as format } from '../../../src/core/formats/single-price/format.js';
import { uniformLog } from '../../support/bids.js';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

function tangledAuction(bidCount: number, conflictCount: number) {
  const random = seededRandom(1);
  const anyBidder = () => `b${randomIndex(random, bidCount)}`;
  return {
    id: `a-${bidCount}`,
    conflicts: Array.from({ length: conflictCount }, () => [anyBidder(), anyBidder()]),
    bids: Array.from({ length: bidCount }, (_, n) => ({
      bidder: `b${n}`,
      price: 5 + random() / 10,
      signal: 3,
    })),
  };
}

test('a long search gives the same answer on another thread, with the model and in its shadow', async () => {
  const market = await server.createMarket({ holdout: 0 });
  await server.importCsv(market, uniformLog());
  await server.runJob(`${market}/refits`);
  const model = await format.loadModel(await server.call('GET', `${market}/models/1`));
  const auction = tangledAuction(60, 150);
  const context = { settings: { format: 'myerson', floor: 0 }, model, secret: '', nowMs: 0 };
  expect(() => format.clear(auction, { ...context, isHurried: true })).toThrow(LongSearch);
  const learned = format.clear(auction, context).outcome;
  expect(await server.call('POST', `${market}/auctions`, auction)).toMatchObject({ ...learned, model: 1 });

  await server.call('PATCH', market, { shadow: true });
  const shadowed = { ...auction, id: 'shadowed' };
  const plain = format.clear(shadowed, { ...context, model: null }).outcome;
  expect(plain).not.toEqual(learned);
  expect(await server.call('POST', `${market}/auctions`, shadowed)).toMatchObject({ ...plain, model: null });
});

test('a search past the limit is refused, and the rest of its batch goes through', async () => {
  const auctions = [tangledAuction(128, 400), tangledAuction(1, 0)];
  expect(
    (await server.call('POST', `${await server.createMarket()}/auctions/batch`, { auctions })).results,
  ).toMatchObject([
    {
      error: { status: 413, code: 'too-large', detail: expect.stringContaining('cannot be cleared exactly') },
    },
    { winners: [{ bidder: 'b0' }] },
  ]);
});
