import { describe, expect, test } from 'vitest';
import { drawAuctions, evenAuctions } from '../../../../../bench/learning/bids.js';
import { seededRandom } from '../../../../../src/core/base/random.js';
import { mean } from '../../../../../src/core/base/statistics.js';
import { learn, marketNamed, missedBy, reserveOf, revenueOn } from './support.js';

const SCALED = marketNamed('scaled Weibull');

test('the same samples give the same model, which does not replace itself', async () => {
  const auctions = drawAuctions(SCALED, 300, seededRandom(2));
  const first = await learn(auctions);
  const second = await learn(auctions, { after: first });
  expect(second.artifact).toEqual(first.artifact);
  expect([first.verdict.passed, second.verdict.passed]).toEqual([true, false]);
});

test('reserves sit exactly on price points', async () => {
  const { model } = await learn(drawAuctions(marketNamed('price points'), 333, seededRandom(3)));
  for (const signal of [0.1, 0.3, 0.6, 1, 50]) expect([1, 2, 5, 10]).toContain(reserveOf(model, signal));
});

test('a bid without a signal is priced by the bids without one', async () => {
  const random = seededRandom(4);
  const auctions = drawAuctions(SCALED, 400, random, 1).map((bids) =>
    random() < 0.5 ? bids : [{ price: 100 * random() }],
  );
  const { served } = await learn(auctions);
  expect(reserveOf(served, NaN)).toBeGreaterThan(40);
  expect(reserveOf(served, NaN)).toBeLessThan(60);
  expect(reserveOf(served, 0.5)).toBeLessThan(2);
});

test('bids count by their quality', async () => {
  const random = seededRandom(5);
  const auctions = Array.from({ length: 600 }, () => [
    random() < 0.3 ? { price: 10, quality: 0.01 } : { price: 1, quality: 0.5 },
  ]);
  expect(reserveOf((await learn(auctions)).served, NaN)).toBe(1);
});

test('one mistyped bid does not become the reserve', async () => {
  const auctions = drawAuctions(SCALED, 300, seededRandom(6), 1);
  auctions[20] = [{ signal: 0.5, price: 3e9 }];
  expect(await missedBy((await learn(auctions)).served, SCALED, 1)).toBeLessThan(3);
});

test('first-price bids are not taken for values', async () => {
  const values = drawAuctions(SCALED, 200, seededRandom(7)).map((bids) =>
    bids.map((bid) => ({ ...bid, pricing: 'myerson' })),
  );
  const shaded = values.map((bids) =>
    bids.map((bid) => ({ ...bid, price: bid.price / 3, pricing: 'first-price' })),
  );
  const [alone, mixed] = [await learn(values), await learn([...values, ...shaded])];
  expect(reserveOf(mixed.model, 0.5)).toBe(reserveOf(alone.model, 0.5));
});

test('a model that meets a new minSellThrough replaces one that earns more without it', async () => {
  const auctions = drawAuctions(SCALED, 500, seededRandom(9), 1);
  const { verdict } = await learn(auctions, {
    settings: { minSellThrough: 0.9 },
    after: await learn(auctions),
  });
  expect(verdict.candidateGain).toBeLessThan(verdict.incumbentGain);
  expect(verdict.passed).toBe(true);
});

test('minSellThrough counts slots, in the fit and in the gate', async () => {
  const fourSlots = (count: number, seed: number) =>
    drawAuctions(SCALED, count, seededRandom(seed), 5).map((bids) =>
      bids.map((bid) => ({ ...bid, slots: 4 })),
    );
  const filledBy = (model: any) =>
    mean(
      fourSlots(2000, 2).map(
        (bids) =>
          Math.min(4, bids.filter(({ price, signal }) => price >= reserveOf(model, signal)).length) / 4,
      ),
    );
  const after = await learn(fourSlots(300, 1));
  const { served } = await learn(fourSlots(300, 1), { settings: { minSellThrough: 0.9 }, after });
  expect(filledBy(after.served)).toBeLessThan(0.8);
  expect(filledBy(served)).toBeGreaterThan(0.89);
  expect(filledBy(served)).toBeLessThan(0.94);
});

test('second price gets the reserves, and the highest bid still wins', async () => {
  const settings = { format: 'second-price' };
  const { served } = await learn(drawAuctions(SCALED, 400, seededRandom(9), 2), { settings });
  const later = evenAuctions(SCALED, 3000, 2);
  expect(await revenueOn(later, served, settings)).toBeGreaterThan(1.15 * (await revenueOn(later, null)));
  expect(served.reserves.ruleFor(0.5, '').score(7_654_321)).toBe(7_654_321);
});

describe('the gate', () => {
  test.each(['auto', 'empirical-myerson'])(
    'judges %s only on auctions that the model in service has not seen',
    async (learner) => {
      const auctions = drawAuctions(SCALED, 640, seededRandom(14));
      const after = await learn(auctions.slice(0, 600));
      expect((await learn(auctions, { learner, after })).verdict.heldOutAuctions).toBe(40);
    },
  );

  test('keeps a worse learner out, and lets second price replace a harmful model', async () => {
    const random = seededRandom(15);
    const auctions = drawAuctions(SCALED, 1500, random);
    const after = await learn(auctions.slice(0, 500));
    const coarse = await learn(auctions, { learner: 'additive-grid', options: { step: 5 }, after });
    expect(coarse.verdict.passed).toBe(false);
    const alike = Array.from({ length: 300 }, () =>
      Array(3).fill({ price: 0.3 * random(), signal: random() }),
    );
    const { served } = await learn([...auctions, ...alike], { after });
    expect(await revenueOn(alike, served)).toBeGreaterThan(0.99 * (await revenueOn(alike, null)));
  });
});

test('a refit with too few auctions says how many it needs', async () => {
  await expect(learn(drawAuctions(SCALED, 19, seededRandom(1)))).rejects.toThrow(
    'needs 20 auctions with bids, and has 19',
  );
});
