import { expect, test } from 'vitest';
import { randomIndex, randomNormal, seededRandom } from '../../../../../src/core/base/random.js';
import { auctionsOf, learn, revenueOf } from './support.js';

/** 2,000 sellers with standing bids for their products, in 50 categories of unequal size and worth. */
function catalogue(productsEach: number) {
  const random = seededRandom(1);
  const levels = Array.from({ length: 50 }, () => Math.exp(0.7 * randomNormal(random)));
  const shelves = levels.map((): object[][] => []);
  for (let seller = 0; seller < 2000; seller++) {
    const category = Math.floor(50 * random() ** 1.5);
    shelves[category].push(
      Array.from({ length: productsEach }, (_, product) => ({
        bidder: `s${seller}`,
        price: Number((levels[category] * Math.exp(0.35 * randomNormal(random))).toFixed(2)),
        features: { category: `c${category}`, product: `s${seller}-${product}` },
        level: levels[category],
      })),
    );
  }
  return (random) => {
    const shelf = shelves[randomIndex(random, 50)];
    const sellers = new Set(
      Array.from({ length: 1 + randomIndex(random, 4) }, () => randomIndex(random, shelf.length)),
    );
    return [...sellers].map((seller) => shelf[seller][randomIndex(random, productsEach)]);
  };
}

const handMade = (auctions) =>
  auctions.map((bids) => bids.map(({ bidder, price, level }) => ({ bidder, price, signal: level })));

test.each([1, 4])(
  'categories add 90% of what a hand-made signal would, with %i products a seller',
  async (products) => {
    const [past, later] = [1, 2].map((seed) => auctionsOf(8000, seed, catalogue(products)));
    const { model, notes, verdict } = await learn(past);
    expect([verdict.passed, notes.standingBids, notes.signals.inputs]).toEqual([true, true, ['category']]);
    const plain = await revenueOf(null, later);
    const best = await revenueOf((await learn(handMade(past))).model, handMade(later));
    const earned = await revenueOf(model, later);

    expect(earned - plain).toBeGreaterThan(0.9 * (best - plain));
  },
);
