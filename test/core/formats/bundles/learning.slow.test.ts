import { describe, expect, it } from 'vitest';
import { bundlesFormat } from '../../../../src/core/formats/bundles/format.js';
import { mean } from '../../../../src/core/base/statistics.js';
import { learn, market, samplesOf } from './support.js';

async function revenue(settings, model, draw?) {
  return mean(await bundlesFormat.replay(samplesOf(settings, 40_000, 99, draw), settings, model)) / 1e6;
}

async function learnedRevenue(settings, auctions, draw?, learner = 'truthful') {
  return revenue(
    settings,
    (await learn(settings, samplesOf(settings, auctions, 1, draw), learner)).model,
    draw,
  );
}

describe('known revenues', () => {
  it("of VCG and both of Myerson's auctions at 2×2", async () => {
    const settings = market(2, 2);
    expect(await revenue(settings, null)).toBeCloseTo(2 / 3, 2);
    expect(await learnedRevenue(settings, 5000, undefined, 'item-myerson')).toBeCloseTo(5 / 6, 2);
    expect(await learnedRevenue(settings, 5000, undefined, 'bundle-myerson')).toBeCloseTo(0.8392, 2);
  });

  it('of the optimal auction for one bidder and two items, at any scale', async () => {
    const optimum = (12 + 2 * Math.SQRT2) / 27;
    for (const scale of [0.001, 1_000_000]) {
      const earned = await learnedRevenue(market(1, 2), 2000, (random) => [
        scale * random(),
        scale * random(),
      ]);
      expect(earned / scale).toBeCloseTo(optimum, 2);
    }
  });

  it("of Myerson's auction for one item and unlike bidders", async () => {
    // Values uniform on [0, 1] and [0, 3]: the mean of the highest positive virtual value is 8/9.
    const earned = await learnedRevenue(market(2, 1), 3000, (random, seat) => [(1 + 2 * seat) * random()]);
    expect(Math.abs(earned - 8 / 9)).toBeLessThan(0.012);
  });
});

it('beats selling by item from 200 auctions', async () => {
  expect(await learnedRevenue(market(2, 3), 200)).toBeGreaterThan(1.34);
});

it('keeps what is correlated together, and earns from it', async () => {
  const opposed = (random) => [random()].flatMap((taste) => [taste, 1 - taste]);
  const { notes, model } = await learn(market(2, 2), samplesOf(market(2, 2), 500, 1, opposed));
  expect(notes).toMatchObject({ groups: [{ independentBidders: true, independentItems: false }] });
  expect(await revenue(market(2, 2), model, opposed)).toBeGreaterThan(1.05);
});
