import { expect, test } from 'vitest';
import { samplesOf } from '../../../../../bench/learning/bids.js';
import { randomIndex, seededRandom } from '../../../../../src/core/base/random.js';
import { standingBidsIn } from '../../../../../src/core/formats/single-price/learning/standing-bids.js';

const cents = (price: number) => Number(price.toFixed(2));

test.each([
  ['one bid each', 'one', 40, (bidder) => 2 + Math.sin(bidder)],
  ['one bid each, with a little noise', 'one', 40, (bidder, u) => (2 + Math.sin(bidder)) * (1 + u / 50)],
  [
    'eight bids each, in cents',
    'several',
    40,
    (bidder, u) => cents(3 + 2 * Math.sin(bidder + 100 * Math.floor(8 * u))),
  ],
  [
    'four bids each in cents, among many sellers',
    'several',
    300,
    (bidder, u) => cents(1 + Math.sin(bidder + 1000 * Math.floor(4 * u)) / 2),
  ],
  ['fresh bids', 'none', 40, (_, u) => u],
  [
    'fresh bids in cents, from strong and weak bidders',
    'none',
    40,
    (bidder, u) => cents((1 + (bidder % 4)) * u),
  ],
  ['round prices that all bidders share', 'none', 40, (_, u) => Math.ceil(4 * u)],
  ['one price for all', 'none', 40, () => 1],
  ['too few names to be bidders', 'none', 9, (bidder) => 1 + bidder],
])('%s: %s', (_, expected, bidders, priceOf) => {
  const random = seededRandom(1);
  const auctions = Array.from({ length: 3000 }, () => {
    const bidder = randomIndex(random, bidders);
    return [{ bidder: `b${bidder}`, price: priceOf(bidder, random()) }];
  });
  expect(standingBidsIn(samplesOf(auctions))).toBe(expected);
});

test('bids raised within an auction are not standing bids', () => {
  const random = seededRandom(16);
  const auctions = Array.from({ length: 100 }, (_, at) => {
    const prices = [random(), random()];
    return [0, 1, 0, 1, 0, 1].map((seat, turn) => ({
      bidder: `${at}-${seat}`,
      price: prices[seat] * (1 + turn / 200),
    }));
  });
  expect(standingBidsIn(samplesOf(auctions))).toBe('none');
});
