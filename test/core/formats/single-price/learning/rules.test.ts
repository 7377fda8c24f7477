import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AMOUNT_MAX_MICROS } from '../../../../../src/core/base/money.js';
import { ironValues } from '../../../../../src/core/formats/single-price/terms/ironing.js';
import { steppedCurve } from '../../../../../src/core/formats/single-price/learning/curves.js';
import { loadModel, singleBand } from '../../../../../src/core/formats/single-price/model/model.js';
import { replayAuctions } from '../../../../../src/core/formats/single-price/model/replay.js';
import { CurveRule } from '../../../../../src/core/formats/single-price/terms/rules.js';
import { mean } from '../../../../../src/core/base/statistics.js';
import { MYERSON } from './support.js';

const RUNS = { seed: 1, numRuns: 300 };
const values = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1, maxLength: 12 });

test('an ironed virtual value is the least of the greatest slopes around it on the revenue curve', () => {
  fc.assert(
    fc.property(values, (sample) => {
      const prices = [...new Set(sample)].sort((a, b) => b - a);
      const sold = [0, ...prices.map((price) => sample.filter((value) => value >= price).length)];
      const revenue = [0, ...prices.map((price, at) => price * sold[at + 1])];
      const slope = (from: number, to: number) => (revenue[to] - revenue[from]) / (sold[to] - sold[from]);
      const steps = ironValues(sample);
      prices.forEach((price, at) => {
        const [before, after] = [[...sold.keys()].slice(0, at + 1), [...sold.keys()].slice(at + 1)];
        const expected = Math.min(...before.map((from) => Math.max(...after.map((to) => slope(from, to)))));
        expect(steps.findLast((step) => step.price <= price)!.score).toBeCloseTo(expected, 9);
      });
    }),
    RUNS,
  );
});

test('a guard leaves out prices that few values reach', () => {
  const sample = [...Array(99).fill(1), 1000];
  expect(steppedCurve(ironValues(sample)).prices[0]).toBe(1000);
  expect(steppedCurve(ironValues(sample, 0.03)).prices).toEqual([1]);
});

test('the lowest price for a score is the exact inverse of the score', () => {
  const piece = fc.tuple(fc.nat(5000), fc.nat(5000), fc.constantFrom(0, 0, 1e-7, 0.37, 1, 2.5));
  const scale = fc.constantFrom(1, 1e-3, 0.7312, 3.1, 1e6, 1e9);
  fc.assert(
    fc.property(
      fc.array(piece, { minLength: 1, maxLength: 6 }),
      scale,
      fc.nat(40_000),
      (pieces, factor, offset) => {
        let [price, score] = [0, 1];
        const curve = {
          prices: pieces.map(([step]) => (price += step)),
          scores: pieces.map(([, step]) => (score += step)),
          slopes: pieces.map(([, , slope]) => slope),
        };
        const rule = new CurveRule(curve, factor);
        const bid = rule.reserveMicros + Math.floor(offset * factor);
        expect(rule.score(bid + 1)).toBeGreaterThanOrEqual(rule.score(bid));
        for (const target of [0, rule.score(bid), rule.score(bid) * 1.01]) {
          for (const strictly of [false, true]) {
            const reaches = (at: number) => (strictly ? rule.score(at) > target : rule.score(at) >= target);
            const lowest = rule.lowestPriceMicros(target, strictly);
            expect(reaches(Math.min(lowest, AMOUNT_MAX_MICROS))).toBe(lowest < Infinity);
            if (lowest > rule.reserveMicros && lowest < Infinity) expect(reaches(lowest - 1)).toBe(false);
          }
        }
      },
    ),
    RUNS,
  );
});

/** The exact expected revenue of Myerson's auction for `believed`, when values are drawn from `actual`. */
function expectedRevenue(believed: number[][], actual: number[][], slots: number) {
  const rules = believed.map(
    (own) => new CurveRule(steppedCurve(ironValues(own.map((value) => value * 1e6))), 1),
  );
  const profiles = actual.reduce<number[][]>(
    (rest, own) => rest.flatMap((profile) => own.map((value) => [...profile, value])),
    [[]],
  );
  const auctions = profiles.map((profile) => ({
    id: 'one way to break ties',
    slots,
    bids: profile.map((price, bidder) => ({ bidder: String(bidder), price })),
  }));
  return (
    mean(replayAuctions(auctions, { ruleFor: (_, bidder) => rules[Number(bidder)] }, MYERSON).gains) / 1e6
  );
}

const bidders = fc.array(
  fc.array(fc.tuple(fc.integer({ min: 1, max: 20 }), fc.nat(6)), { minLength: 1, maxLength: 4 }),
  { minLength: 1, maxLength: 3 },
);

test('Theorem 3.1: the optimal auction for a distribution earns no less on one that dominates it', () => {
  fc.assert(
    fc.property(bidders, fc.integer({ min: 1, max: 2 }), (pairs, slots) => {
      const lower = pairs.map((own) => own.map(([value]) => value));
      const higher = pairs.map((own) => own.map(([value, rise]) => value + rise));
      const onHigher = expectedRevenue(lower, higher, slots);
      expect(onHigher).toBeGreaterThanOrEqual(expectedRevenue(lower, lower, slots) - 1e-9);
      expect(expectedRevenue(higher, higher, slots)).toBeGreaterThanOrEqual(onHigher - 1e-9);
    }),
    RUNS,
  );
});

test('a model that cannot be served is refused', async () => {
  const falling = { prices: [2, 1], scores: [1, 2], slopes: [0, 0] };
  for (const parameters of [
    null,
    {},
    { reserves: singleBand(-1) },
    { reserves: singleBand(1), ranking: singleBand(falling) },
  ])
    await expect(loadModel({ parameters })).rejects.toMatchObject({ code: 'invalid-model' });
});

test('a model as it is stored today keeps its meaning', async () => {
  const curve = '{"prices": [1000, 3000], "scores": [1, 2500], "slopes": [0.5, 1]}';
  const { ranking, reserves } = await loadModel({
    parameters: JSON.parse(`{
      "reserves": {"signals": [0, 10], "rules": [500, 1000], "growths": [0, 0.1], "unsignalled": 7},
      "ranking": {"signals": [10], "rules": [${curve}], "growths": [0.1], "unsignalled": ${curve}}
    }`),
  });
  expect([-5, 9, 10, 20, NaN].map((signal) => reserves.ruleFor(signal, 'a').reserveMicros)).toEqual([
    500, 500, 1000, 2000, 7,
  ]);
  expect([2000, 4000, 6000, 8000].map((price) => ranking.ruleFor(20, 'a').score(price))).toEqual([
    2, 1002, 5000, 7000,
  ]);
});
