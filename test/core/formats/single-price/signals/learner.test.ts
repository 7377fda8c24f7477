import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { singlePriceFormat as format } from '../../../../../src/core/formats/single-price/format.js';
import { auctionsOf, learn, revenueOf, samplesOf, scaledBids, settings, withoutFeatures } from './support.js';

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
