import { expect, test } from 'vitest';
import { toMicros } from '../../../src/core/base/money.js';
import { roundedReserveMicros } from '../../../src/core/formats/single-price/clearing/published.js';
import { FloorModel } from '../../../src/core/formats/single-price/first-price/model.js';
import { singlePriceFormat } from '../../../src/core/formats/single-price/format.js';
import { rankedBy } from '../../../src/core/formats/single-price/learning/curves.js';
import { modelOf, singleBand } from '../../../src/core/formats/single-price/model/model.js';
import { reserveToPublishMicros, underReserve } from '../../../src/core/sales/lots.js';

const settings = { format: 'second-price', floor: 0 };
/** Values are uniform up to 100, so the virtual value is 2v - 100. */
const UNIFORM = singleBand({ prices: [50e6], scores: [1e-6], slopes: [2] });

function solePayment(parameters: Parameters<typeof modelOf>[0], fields: object, own = {}) {
  const auction = { id: 'a', bids: [{ bidder: 'ash', price: 100 }], ...fields };
  const context = { settings: { ...settings, ...own }, model: modelOf(parameters), secret: '', nowMs: 0 };
  return singlePriceFormat.clear(auction, context).outcome.winners[0].payment;
}

test.each([0, 10, 40, 90])('a cost of %d gives the reserve that earns most over it', (cost) => {
  const profit = (reserve: number) => (reserve - cost) * (100 - reserve);
  const [best] = Array.from({ length: 101 }, (_, reserve) => reserve).sort((a, b) => profit(b) - profit(a));
  expect(solePayment(rankedBy(UNIFORM), { cost })).toBeCloseTo(best, 4);
});

test('a cautious floor keeps its share of the margin over a cost', () => {
  const cautious = { reserves: singleBand(25e6), virtualValues: UNIFORM };
  expect(solePayment(cautious, { cost: 0.001 })).toBeCloseTo(25, 2);
  expect(solePayment(cautious, { cost: 40 })).toBeCloseTo(55, 4);
});

test('a published reserve stands in place of the learned one', () => {
  expect(solePayment(rankedBy(UNIFORM), { reserve: 45, cost: 40 })).toBe(45);
  expect(solePayment(rankedBy(UNIFORM), { reserve: 80 }, { maxReserve: 10, format: 'myerson' })).toBe(80);
});

test('a first-price floor that was drawn and rounded is still a trial, and one that the seller set is not', async () => {
  const prebid = { fields: [], rules: [], default: 0 };
  const floors = new FloorModel({
    tag: 1,
    weights: [1],
    splits: [],
    floors: [[172.4e6]],
    revenueMax: 1e9,
    prebid,
  });
  const model = { ...modelOf(rankedBy(UNIFORM)), floors };
  const context = { settings: { format: 'first-price', floor: 0 }, model, secret: '', nowMs: 0 };
  const lot = { id: 'a', bids: [] };
  const published = underReserve(
    singlePriceFormat,
    lot,
    await reserveToPublishMicros(singlePriceFormat, lot, context),
    true,
  );
  const clear = (fields: object) =>
    singlePriceFormat.clear({ ...published, bids: [{ bidder: 'ash', price: 171 }], ...fields }, context);
  expect(clear({})).toMatchObject({ trace: { won: [0], reserve: 170e6, lottery: expect.any(Number) } });
  expect(clear({ reserve: 100 }).trace.lottery).toBeUndefined();
});

test.each([
  [172.4, {}, {}, 170],
  [259.99, {}, {}, 250],
  [109, {}, {}, 105],
  [20_000, {}, {}, 20_000],
  [0.0876, {}, {}, 0.087],
  [0, {}, {}, 0],
  [259, { floor: 253 }, {}, 253],
  [275, {}, { priceStep: 25 }, 250],
])('%d is rounded, with %o and %o, to %d', (exact, lot, own, rounded) => {
  expect(roundedReserveMicros(toMicros(exact), { id: 'a', ...lot }, { ...settings, ...own })).toBe(
    toMicros(rounded),
  );
});
