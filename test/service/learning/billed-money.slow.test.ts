import { afterAll, beforeAll, expect, test } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

let sent = 0;

/** Runs auctions, and sends for each win the event that `eventOf` names. */
async function sell(market: string, count: number, bidsOf, eventOf: (bidder) => any = () => undefined) {
  const random = seededRandom(count);
  for (let left = count; left > 0; left -= 500) {
    const auctions = Array.from({ length: Math.min(500, left) }, () => ({
      id: `a${sent++}`,
      bids: bidsOf(random),
    }));
    const { results } = await server.call('POST', `${market}/auctions/batch`, { auctions });
    const events = results
      .flatMap(({ id, winners }) =>
        winners.map(({ bidder }) => ({ id, auction: id, bidder, type: eventOf(bidder) })),
      )
      .filter(({ type }) => type);
    if (events.length > 0) await server.call('POST', `${market}/events/batch`, { events });
  }
}

const near = (level: number) => (random) =>
  ['a', 'b'].map((bidder) => ({ bidder, price: level * (0.5 + random()) }));
/** Three names, since the fences against absurd bids would stop one. */
const withPhantoms = (random) => [
  ...near(2)(random),
  ...(random() < 0.3 ? [{ bidder: `x${Math.floor(3 * random())}`, price: 24 + 2 * random() }] : []),
];
const isPhantom = (bidder: string) => bidder.startsWith('x');
const reserveIn = async (market: string) =>
  (
    await server.call('POST', `${market}/auctions?dryRun=true`, {
      id: 'r',
      bids: [{ bidder: 'a', price: 99 }],
    })
  ).winners[0].payment;
const clicks = seededRandom(5);

test.each([
  ['never shown', 'thousand', (bidder) => !isPhantom(bidder) && 'impression'],
  ['seldom clicked', 'click', (bidder) => clicks() < (isPhantom(bidder) ? 0.01 : 0.2) && 'click'],
])('bids whose wins are %s do not set the reserve', async (_, priceUnit, eventOf) => {
  const market = await server.createMarket({ priceUnit, floor: 0.5 });
  await sell(market, 1500, withPhantoms, eventOf);
  await server.runJob(`${market}/refits`);
  expect(await reserveIn(market)).toBeLessThan(2);
});

test('once wins are voided, the report shows the loss and the next refit lets go of their reserve', async () => {
  const market = await server.createMarket({ holdout: 0.2, autoRollback: false });
  const first = sent;
  await sell(market, 1000, withPhantoms);
  await server.runJob(`${market}/refits`);
  expect(await reserveIn(market)).toBeGreaterThan(15);
  await sell(market, 1000, withPhantoms);
  const gain = async () => (await server.call('GET', `${market}/report`)).total.gainAtUnchangedBids.share;
  expect((await gain()).low).toBeGreaterThan(0);

  for (const bidder of ['x0', 'x1', 'x2']) {
    for (const from of [first, first + 1000]) {
      const events = Array.from({ length: 1000 }, (_, at) => `a${from + at}`).map((auction) => ({
        id: auction + bidder,
        type: 'void',
        auction,
        bidder,
      }));
      await server.call('POST', `${market}/events/batch`, { events });
    }
  }
  expect((await gain()).estimate).toBe(-1);
  expect(await server.runJob(`${market}/refits`)).toMatchObject({ promoted: true });
  expect(await reserveIn(market)).toBeLessThan(2);
});

test('a collapse is rolled back in 400 auctions, despite huge sales that are voided or not', async () => {
  const market = await server.createMarket({ holdout: 0.05 });
  await sell(market, 500, near(120));
  await server.runJob(`${market}/refits`);
  await sell(market, 1500, near(120));
  expect(await reserveIn(market)).toBeGreaterThan(70);
  await sell(market, 200, near(1));
  await sell(market, 1, near(99_000));
  await sell(market, 2, near(99_000), () => 'void');
  await sell(market, 200, near(1));
  await expect.poll(async () => (await server.call('GET', market)).activeModel).toBeNull();
});
