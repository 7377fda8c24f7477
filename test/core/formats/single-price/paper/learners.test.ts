import { expect, test } from 'vitest';
import { drawAuctions, samplesOf } from '../../../../../bench/learning/bids.js';
import { seededRandom } from '../../../../../src/core/base/random.js';
import { learningCurve } from '../../../../../src/core/learning/learning-curve.js';
import { estimateRevenue } from '../../../../../src/core/formats/single-price/paper/empirical-myerson.js';
import { additiveGrid, geometricGrid } from '../../../../../src/core/formats/single-price/paper/grids.js';
import { sampleSizes } from '../../../../../src/core/formats/single-price/paper/sample-sizes.js';
import { contextOf, format, KNOWN, learn, marketNamed, missedBy, reserveOf } from '../learning/support.js';

test('Algorithm 1 gives each bidder its own reserve, and a newcomer that of all', async () => {
  const random = seededRandom(3);
  const auctions = Array.from({ length: 2000 }, () => [
    { bidder: 'weak', price: random() },
    { bidder: '__proto__', price: 4 * random() },
  ]);
  const { model } = await learn(auctions, { learner: 'empirical-myerson' });
  expect(reserveOf(model, NaN, 'weak')).toBeCloseTo(0.5, 0.7);
  expect(reserveOf(model, NaN, '__proto__') / 4).toBeCloseTo(0.5, 0.7);
  expect(reserveOf(model, NaN, 'new')).toBeGreaterThan(1);
  expect(model.reserves.ruleFor(NaN, 'weak').reserveMicros / 1e6).toBe(reserveOf(model, NaN, 'weak'));
});

test('grids round down, and leave their own points alone', () => {
  expect([0, 249, 250, 999].map(additiveGrid(250))).toEqual([0, 0, 250, 750]);
  expect([99, 100, 109, 110, 121, 1e9].map(geometricGrid(100, 1.1, 100, 135))).toEqual([
    0, 100, 100, 110, 121, 133,
  ]);
});

test('Algorithm 4 is within its factor of the optimum', () => {
  for (const { market, optimum } of KNOWN) {
    const estimate = estimateRevenue(samplesOf(drawAuctions(market, 500, seededRandom(4), 2))) / 1e6;
    expect(estimate).toBeGreaterThan(optimum / 2);
    expect(estimate).toBeLessThan(optimum * 2);
  }
});

test('Algorithm 7 prices from the window just below the signal', async () => {
  const auctions = Array.from({ length: 100 }, (_, at) => [{ signal: at, price: 10 + at }]);
  const { model } = await learn(auctions, { learner: 'guarded-reserve', options: { window: 5 } });
  expect([-1, 4, 50, 50.5, 1000].map((signal) => reserveOf(model, signal))).toEqual([10, 10, 56, 56, 105]);
});

test('Algorithm 8 finds a window that uses the signal', async () => {
  const market = marketNamed('scaled Weibull');
  const { served, notes } = await learn(drawAuctions(market, 1500, seededRandom(5)), {
    learner: 'signal-myerson',
  });
  expect(notes.window).toBeLessThan(2000);
  expect(await missedBy(served, market)).toBeLessThan(2.5);
});

test("sample sizes grow as Table 1's powers", () => {
  const question = { epsilon: 1e-4, bidders: 5, failure: 0.05, highestValue: 10, signalTail: 1e-5 };
  const [coarse, fine] = [sampleSizes(question), sampleSizes({ ...question, epsilon: 1e-5 })];
  const powers = coarse.map(({ setting, sufficient }, at) => [
    setting,
    Math.floor(Math.log10(fine[at].sufficient / sufficient)),
  ]);
  expect(Object.fromEntries(powers)).toEqual({
    regular: 4,
    mhr: 3,
    bounded: 3,
    'bounded-additive': 3,
    signals: 4,
  });
  for (const { necessary, sufficient } of [...coarse, ...sampleSizes({ ...question, bidders: 1 })])
    expect(necessary ?? 0).toBeLessThan(sufficient);
});

test('a learning curve rises, and projects less from each further sample', async () => {
  const samples = samplesOf(drawAuctions(marketNamed('scaled Weibull'), 2000, seededRandom(6), 1));
  const { points, projections, gainWithoutModel } = await learningCurve(
    format as any,
    format.learners['guarded-reserve'] as any,
    samples,
    contextOf(),
  );
  expect(gainWithoutModel).toBe(0);
  expect(points.map((point) => point.samples)).toEqual([88, 175, 350, 700, 1400]);
  expect(points[4].gain).toBeGreaterThan(points[0].gain);
  const [double, tenfold] = projections.map(({ extraGain }) => extraGain);
  expect(double).toBeGreaterThan(0);
  expect(tenfold).toBeGreaterThan(double);
  expect(tenfold).toBeLessThan(points[4].gain - points[0].gain);
});
