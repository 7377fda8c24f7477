import { expect, it } from 'vitest';
import { randomIndex } from '../../../../../src/core/base/random.js';
import { singlePriceFormat as format } from '../../../../../src/core/formats/single-price/format.js';
import { auctionsOf, learn, revenueOf, scaledBids, settings, withoutFeatures } from './support.js';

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
