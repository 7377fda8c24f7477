import { expect, test } from 'vitest';
import { procurementFormat } from '../../../../src/core/formats/procurement/format.js';
import { lotsOf } from '../../../../src/core/formats/procurement/mechanisms/lots.js';
import { awardByNetwork } from '../../../../src/core/formats/procurement/mechanisms/network.js';
import { mean, sum } from '../../../../src/core/base/statistics.js';
import { clear, DAIRY, learn, randomTenders, samplesOf, settingsFor } from './support.js';

const SETTINGS = settingsFor();
const costOf = async (samples, settings, model) =>
  -mean(await procurementFormat.replay(samples, settings, model)) / 1e6;

test.each([
  ['uniform', [1], (random) => 7 + 3 * random()],
  ['lumpy', [1, 0, 0, 1, 0, 1], (random) => [7, 8.5, 9.5][Math.floor(3 * random())] + random() / 2],
  [
    'skewed',
    Array.from({ length: 100 }, (_, at) => (99.5 - at) ** 2),
    (random) => 10 - 3 * Math.cbrt(random()),
  ],
])('on %s costs, closes nine tenths of the gap to the optimum', async (_, weights, drawCost) => {
  const { model, verdict } = await learn('virtual-costs', randomTenders(2000, 1, drawCost), SETTINGS);
  const fresh = samplesOf(randomTenders(4000, 2, drawCost));
  const best = await costOf(
    fresh,
    { ...SETTINGS, mechanism: 'myerson', costs: { min: 7, max: 10, weights } },
    null,
  );
  const vcg = await costOf(fresh, SETTINGS, null);
  expect((vcg - (await costOf(fresh, SETTINGS, model))) / (vcg - best)).toBeGreaterThan(0.9);
  expect(verdict.passed).toBe(true);
});

test('lots with their own price levels, and costs that follow quality, get their own curves', async () => {
  const lots = ['cheap', 'dear'].map((id) => ({ id, quantity: 100 }));
  const drawCost = (random, { time }, lot) => (lot === 'cheap' ? 3 : 8) - 0.3 * time + 2 * random();
  const { artifact, verdict } = await learn(
    'virtual-costs',
    randomTenders(300, 1, drawCost, lots),
    settingsFor(0.2, 0),
  );
  expect(artifact.parameters.lots.map(({ id }) => id)).toEqual(['cheap', 'dear']);
  expect(artifact.parameters.lots[0].curve.qualitySlope).toBeCloseTo(-1.5, 1);
  expect(verdict.passed).toBe(true);
});

test('one price throughout still gives a model, and too few auctions a reason', async () => {
  const { model } = await learn(
    'virtual-costs',
    randomTenders(30, 1, () => 8),
    SETTINGS,
  );
  expect(clear(DAIRY, SETTINGS, model).outcome.unfilled).toEqual({ milk: 0 });
  await expect(learn('virtual-costs', randomTenders(5, 1), SETTINGS)).rejects.toThrow('needs 20 auctions');
});

test('any output of a network becomes a legal award, whose rounding keeps the means', () => {
  const share = Float32Array.of(0.9, NaN, 0, 0.013, 0.02, 0.031, -1, 0.017, 0.019);
  const output = { share, markup: Float32Array.of(-5, 1, 1, 1e9, NaN, 0.3, 0, 0, 0) };
  const award = (draw) => {
    const [lot] = lotsOf(DAIRY, SETTINGS);
    awardByNetwork(lot, output, 1e6, draw);
    return lot.offers;
  };
  const awards = Array.from({ length: 200 }, (_, at) => award(at / 200));
  for (const offers of awards) {
    expect(sum(offers.map(({ quantity }) => quantity))).toBe(100);
    const isLegal = ({ quantity, capacity, paymentMicros, priceMicros }) =>
      Number.isInteger(quantity) &&
      quantity <= capacity &&
      paymentMicros >= quantity * priceMicros &&
      paymentMicros <= quantity * 1e7;
    expect(offers.every(isLegal)).toBe(true);
  }
  for (const [seat, { quantity }] of award(undefined).entries())
    expect(mean(awards.map((offers) => offers[seat].quantity))).toBeCloseTo(quantity, 1);
});

test.each(['exact-network', 'dual-network'])(
  '%s trains, is audited and serves lots of any size',
  async (learner) => {
    const [settings, history] = [settingsFor(4, 0.1), randomTenders(200, 1)];
    const trainFor = (steps, regretBudget) =>
      learn(
        learner,
        history,
        { ...settings, regretBudget },
        { options: { steps, audit: { auctions: 3, effort: 0.1 } } },
      );
    const [untrained, { model }] = [await trainFor(1, 0.01), await trainFor(100, 100)];
    expect(untrained.verdict).toMatchObject({
      passed: false,
      reason: expect.stringContaining('above the budget'),
    });
    const requests = [0, 2, 9].map((count) => ({ ...DAIRY, bids: DAIRY.bids.slice(0, count) }));
    const inferences = await procurementFormat.infer(
      [...requests, { ...DAIRY, bids: [{ lot: '?' }] }],
      model,
      settings,
    );
    const unfilled = requests.map(
      (request, at) => clear(request, settings, model, inferences[at]).outcome.unfilled.milk,
    );
    expect(unfilled).toEqual([100, 45, 0]);
    const samples = samplesOf(history);
    expect(await costOf(samples, settings, model)).toBeLessThan(
      (await costOf(samples, settings, untrained.model)) - 10,
    );
  },
);
