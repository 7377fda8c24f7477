import { expect, test } from 'vitest';
import { lotsOf } from '../../../../src/core/formats/procurement/mechanisms/lots.js';
import { awardByNetwork } from '../../../../src/core/formats/procurement/mechanisms/network.js';
import { mean, sum } from '../../../../src/core/base/statistics.js';
import { clear, DAIRY, learn, randomTenders, settingsFor } from './support.js';

const SETTINGS = settingsFor();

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
