import { expect, test } from 'vitest';
import { randomIndex, seededRandom } from '../../../../src/core/base/random.js';
import { procurementFormat as format } from '../../../../src/core/formats/procurement/format.js';
import { clear } from './support.js';

/** In cents. For each set of suppliers, all get their minimum and the cheapest get the rest. */
function leastCost(quotes, quantity, capCents) {
  let least = quantity * capCents;
  for (let set = 1; set < 2 ** quotes.length; set++) {
    const chosen = quotes
      .filter((_, at) => set & (1 << at))
      .sort((first, second) => first.cents - second.cents);
    let [left, cost] = [chosen.reduce((units, { minQuantity }) => units - minQuantity, quantity), 0];
    if (left < 0) continue;
    for (const { cents, chargeCents, minQuantity, capacity } of chosen) {
      const more = Math.min(left, capacity - minQuantity);
      left -= more;
      cost += chargeCents + cents * (minQuantity + more);
    }
    least = Math.min(least, cost + left * capCents);
  }
  return least;
}

test.each([
  [1e3, 1e6],
  [1e6, 10],
  [1e7, 10],
])(
  'is exact to the cent and the unit in near ties for %d units, under a cap of %d',
  async (quantity, maxUnitPrice) => {
    await format.loadSolver!();
    const random = seededRandom(quantity);
    for (let round = 0; round < 15; round++) {
      const near = (tenths) => (quantity / 10) * tenths - randomIndex(random, 3);
      const quotes = Array.from({ length: 7 }, (_, at) => ({
        bidder: `s${at}`,
        cents: 500 + randomIndex(random, 3),
        chargeCents: 10_000 + randomIndex(random, 3),
        minQuantity: random() < 0.5 ? 1 : near(1 + randomIndex(random, 3)),
        capacity: near([5, 5, 4, 10][randomIndex(random, 4)]),
      }));
      const bids = quotes.map(({ cents, chargeCents, ...bid }) => ({
        ...bid,
        price: cents / 100,
        fixedCharge: chargeCents / 100,
      }));
      const settings = { format: 'procurement', mechanism: 'capped-scoring-vcg', maxUnitPrice };
      const { winners } = clear({ id: 't', lots: [{ id: 'x', quantity }], bids }, settings).outcome;
      const leastOf = (some) => leastCost(some, quantity, 100 * maxUnitPrice);
      for (const { bidder, quantity: units, payment } of winners) {
        const { cents, chargeCents } = quotes.find((quote) => quote.bidder === bidder)!;
        const saving = leastOf(quotes.filter((quote) => quote.bidder !== bidder)) - leastOf(quotes);
        expect(Math.round(100 * payment)).toBe(cents * units + chargeCents + saving);
      }
    }
  },
);
