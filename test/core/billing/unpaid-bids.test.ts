import { expect, test } from 'vitest';
import { type Rows, samplesOf } from '../../../bench/learning/bids.js';
import { seededRandom } from '../../../src/core/base/random.js';
import { BILLING_COLUMN, withoutUnpaidBids } from '../../../src/core/billing/unpaid-bids.js';
import { COLUMN } from '../../../src/core/samples/table.js';

const random = seededRandom(1);
const honest = (): Rows =>
  [0, 1].map((seat) => ({ bidder: `b${seat}${Math.floor(5 * random())}`, price: 1 + 2 * random() }));

/** The bids of 3,000 auctions a minute apart, and those that are left. The highest wins, and `paidOf` says what was billed for it. */
function sift(
  bidsOf: (auction: number) => Rows,
  paidOf: (winner: any, auction: number) => number | undefined,
) {
  const auctions = Array.from({ length: 3000 }, (_, auction) =>
    bidsOf(auction)
      .sort((one: any, other: any) => other.price - one.price)
      .map((bid, rank) => ({
        ...bid,
        [COLUMN.time]: auction * 60_000,
        [BILLING_COLUMN.chance]: rank === 0 ? (bid.quality ?? 1) : 0,
        [BILLING_COLUMN.paid]: rank === 0 ? paidOf(bid, auction) : undefined,
      })),
  );
  const samples = samplesOf(auctions);
  const left = withoutUnpaidBids(samples, 'price');
  const count = ({ numbers, labels }, test) =>
    numbers.get('price').filter((micros, row) => {
      const { codes, values } = labels.get('bidder_id');
      return micros > 0 && test(values[codes[row] - 1], micros / 1e6);
    }).length;
  return {
    left,
    shareLeft: (test: (bidder: string, price: number) => boolean) => count(left, test) / count(samples, test),
  };
}

test.each([
  ['every win is billed', () => 1],
  ['no event has come', () => undefined],
  ['half of all wins are shown', () => (random() < 0.5 ? 1 : undefined)],
  ['clicks follow qualities, at half their scale', ({ quality }) => (random() < quality / 2 ? 1 : undefined)],
])('nothing is left out where %s', (name, paidOf) => {
  const qualityOf = ({ bidder }: any) => (name.startsWith('clicks') ? 0.05 * (1 + Number(bidder[2])) : 1);
  const { left, shareLeft } = sift(
    () => honest().map((bid) => ({ ...bid, quality: qualityOf(bid) })),
    paidOf,
  );
  expect(shareLeft(() => true)).toBe(1);
  expect([...left.numbers.keys()]).toEqual(['auction_id', 'price', 'quality', COLUMN.time]);
});

test('a bidder whose wins are mostly void loses its losing bids too', () => {
  const { shareLeft } = sift(
    () => [...honest(), { bidder: 'x', price: 4 * random() }],
    ({ bidder }) => Number(bidder !== 'x' || random() < 0.1),
  );
  expect(shareLeft((bidder, price) => bidder === 'x' && price < 1)).toBeLessThan(0.15);
  expect(shareLeft((bidder) => bidder !== 'x')).toBe(1);
});

test('a bidder that overstates its quality counts for the clicks that it gets', () => {
  const { shareLeft } = sift(
    () => [...honest(), { bidder: 'x', price: 4 * random() }].map((bid) => ({ ...bid, quality: 0.3 })),
    ({ bidder }) => (random() < (bidder === 'x' ? 0.06 : 0.3) ? 1 : undefined),
  );
  expect(shareLeft((bidder) => bidder === 'x')).toBeCloseTo(0.2, 1);
  expect(shareLeft((bidder) => bidder !== 'x')).toBe(1);
});

test.each([
  ['each under a new name', (auction) => `x${auction}`],
  ['from a bidder whose other bids are shown', () => 'b00'],
])('high bids that are never shown are left out, %s', (_, nameOf) => {
  const { shareLeft } = sift(
    (auction) => (auction % 50 === 0 ? [...honest(), { bidder: nameOf(auction), price: 25 }] : honest()),
    ({ price }) => (price < 25 ? 1 : undefined),
  );
  expect(shareLeft((_, price) => price === 25)).toBe(0);
  expect(shareLeft((_, price) => price < 25)).toBe(1);
});

test('an auction whose only bid was voided stays, as one without bids', () => {
  const { left, shareLeft } = sift(
    () => honest().slice(1),
    () => 0,
  );
  expect([left.auctionCount, shareLeft(() => true)]).toEqual([3000, 0]);
});

// The change comes in the middle of a slice of wins.
const CHANGE = 2380;
const arrives = (chance: number) => (random() < chance ? 1 : undefined);

test.each([
  ['are all still to come', (auction) => arrives(Number(auction < CHANGE))],
  ['are still to come, but for one', (auction) => arrives(Number(auction < CHANGE || auction === 2990))],
  ['come after delays of hours', (auction) => arrives(1 - Math.exp((auction - 3000) / 400))],
  ['are the first that the market sent', (auction) => arrives(Number(auction >= CHANGE))],
])('a change of prices loses no bid where its events %s', (_, paidAt) => {
  const { shareLeft } = sift(
    (auction) => honest().map((bid) => ({ ...bid, price: bid.price! / (auction < CHANGE ? 1 : 4) })),
    (_, auction) => paidAt(auction),
  );
  expect(shareLeft(() => true)).toBe(1);
});

test.each([2, 9])('a newcomer that bids %d keeps its bids while its wins are pending', (price) => {
  const { shareLeft } = sift(
    (auction) => (auction < CHANGE ? honest() : [...honest(), { bidder: 'x', price }]),
    (_, auction) => (auction < CHANGE ? 1 : undefined),
  );
  expect(shareLeft(() => true)).toBe(1);
});

test.each([
  ['for days, and is never shown', 600, undefined],
  ['for hours, and is voided', CHANGE, 0],
])('a bidder is left out that wins everything %s', (_, first, paid) => {
  const { shareLeft } = sift(
    (auction) => (auction < first ? honest() : [...honest(), { bidder: 'x', price: 25 }]),
    ({ bidder }) => (bidder === 'x' ? paid : 1),
  );
  expect([shareLeft((bidder) => bidder === 'x'), shareLeft((bidder) => bidder !== 'x')]).toEqual([0, 1]);
});

test.each([
  ['voided', 0],
  ['never shown', undefined],
])('a bidder keeps half of its wins and of its losing bids where half of its wins are %s', (_, unpaid) => {
  const { shareLeft } = sift(
    (auction) => [...honest(), { bidder: 'x', price: [5, 6, 0.5][auction % 3] }],
    ({ price }) => (price === 6 ? unpaid : 1),
  );
  expect(shareLeft((_, price) => price >= 5)).toBeCloseTo(0.5, 1);
  expect(shareLeft((_, price) => price === 0.5)).toBeCloseTo(0.5, 1);
  if (unpaid === 0) expect(shareLeft((_, price) => price === 5)).toBe(1);
});
