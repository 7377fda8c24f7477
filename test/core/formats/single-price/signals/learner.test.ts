import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { randomIndex, seededRandom } from '../../../../../src/core/base/random.js';
import { singlePriceFormat as format } from '../../../../../src/core/formats/single-price/format.js';
import { mean } from '../../../../../src/core/base/statistics.js';
import { auctionsOf, samplesOf, scaledBids } from './support.js';

const settings = { format: 'myerson', floor: 0 };

async function learn(auctions) {
  const context = { settings, options: {}, random: seededRandom(1), incumbent: null, reportProgress() {} };
  const fit = await format.learners.auto.fit(samplesOf(auctions), context);
  const parameters = JSON.parse(JSON.stringify(fit.artifact.parameters));
  return { ...fit, model: await format.loadModel({ ...fit.artifact, parameters }) };
}

const revenueOf = async (model, auctions) =>
  mean(await format.replay(samplesOf(auctions), settings, model)) / 1e6;
const withoutFeatures = (auctions) =>
  auctions.map((bids) => bids.map((bid) => ({ ...bid, features: undefined })));

describe('features that scale values', () => {
  const past = auctionsOf(400, 1, (random) => scaledBids(random, 1));
  const later = auctionsOf(3_000, 2, (random) => scaledBids(random, 1));
  const learned = learn(
    past.map(([bid]) => [{ ...bid, features: { ...bid.features, total: 1.2 * bid.price } }]),
  );

  it('earn far more than the signal alone, from a few hundred auctions and past a leaking column', async () => {
    const { model, notes, verdict } = await learned;
    const plain = await learn(withoutFeatures(past));
    expect(await revenueOf(model, later)).toBeGreaterThan(1.5 * (await revenueOf(plain.model, later)));
    expect(verdict.passed).toBe(true);
    expect(notes.signals.leftOut).toEqual({ total: expect.stringContaining('after the sale') });
    expect(notes.signals.inputs).not.toContain('total');
  });

  it('give one signal for a bid, whatever its price, its company in a batch or its spelling', async () => {
    const { model } = await learned;
    const requests = later.slice(0, 700).map((bids) => ({ id: 'a', bids }));
    const batched = await format.infer(requests, model, settings);
    const replayed = await model.signalModel.ofSamples(samplesOf(later.slice(0, 700)));
    for (const [
      at,
      {
        bids: [{ signal, features }],
      },
    ] of requests.entries()) {
      const respelled = { Device: features.device, A_REA: String(features.area) };
      const request = {
        id: 'b',
        signal,
        features: respelled,
        bids: [{ bidder: 'x', price: at, features: { site: features.site } }],
      };
      expect([...(await format.infer([request], model, settings))[0], replayed[at]]).toEqual([
        batched[at][0],
        batched[at][0],
      ]);
    }
  });

  it('give a usable signal for missing, unseen and absurd features', async () => {
    const { model } = await learned;
    const number = fc.double({ noNaN: true, noDefaultInfinity: true });
    const features = fc.dictionary(
      fc.constantFrom('device', 'area', 'site', '__proto__'),
      fc.oneof(fc.string(), number),
    );
    const described = fc.record({ signal: number, features }, { requiredKeys: [] });
    const isAnswered = async (bid) => {
      const [[signal]] = await format.infer([{ id: 'a', bids: [bid] }], model, settings);
      expect(signal).toBeGreaterThan(0);
      expect(signal).toBeLessThan(1e4);
    };
    await fc.assert(fc.asyncProperty(described, isAnswered), { seed: 1 });
  });
});

it('finds the best price where a feature changes the odds of a high bid, but not the typical bid', async () => {
  const draw = (random) => {
    const kind = randomIndex(random, 3);
    const price = [() => 2, () => (random() < 0.4 ? 5.5 : 1), () => (random() < 0.8 ? 3.1 : 0.35)][kind]();
    return [{ bidder: 'b', price, features: { kind: `k${kind}` } }];
  };
  const { model } = await learn(auctionsOf(1_000, 1, draw));
  const quote = (kind) => format.quoteMicros({ id: 'q', features: { kind } }, { settings, model });
  const reserves = await Promise.all(['k0', 'k1', 'k2'].map(quote));
  [2e6, 5.5e6, 3.1e6].forEach((best, kind) => {
    expect(reserves[kind]).toBeLessThanOrEqual(best);
    expect(reserves[kind]).toBeGreaterThan(0.99 * best);
  });
});

it('keeps no network when features say nothing, though each category could be memorised', async () => {
  const draw = (random) => [
    { bidder: 'b', price: random(), features: { site: `s${randomIndex(random, 200)}`, x: random() } },
  ];
  const auctions = auctionsOf(600, 1, draw);
  const fit = await learn(auctions);
  expect(fit.artifact).toEqual((await learn(withoutFeatures(auctions))).artifact);
  expect(fit.notes.signals.model).toBe('none');
});

it('prices for the present after prices have halved', async () => {
  const draw = (scale) => (random) =>
    scaledBids(random, 1).map((bid) => ({ ...bid, price: scale * bid.price }));
  const later = auctionsOf(3_000, 3, draw(0.5));
  const drifted = await learn([...auctionsOf(700, 1, draw(1)), ...auctionsOf(500, 2, draw(0.5))]);
  const steady = await learn(auctionsOf(500, 2, draw(0.5)));
  expect(await revenueOf(drifted.model, later)).toBeGreaterThan(0.9 * (await revenueOf(steady.model, later)));
});
