import { expect, test } from 'vitest';
import { OfflineMarket } from '../../../../../src/apps/library/offline-market.js';
import { randomIndex, randomNormal, seededRandom } from '../../../../../src/core/base/random.js';
import { mean } from '../../../../../src/core/base/statistics.js';

type Random = () => number;
/** Each bidder's value for a lot of some kind, as a multiple of its estimate. */
type Crowd = (random: Random, kind: number) => number[];

const times = (count: number, draw: () => number) =>
  Array.from({ length: count }, draw).sort((a, b) => b - a);
const CROWDS: Record<string, Crowd> = {
  lognormal: (random) => times(1 + randomIndex(random, 4), () => Math.exp(0.5 * randomNormal(random))),
  uniform: (random) => times(3, () => 1.6 * random()),
  'kinds of goods': (random, kind) =>
    times(1 + randomIndex(random, 4), () => 0.6 * 1.5 ** kind * Math.exp(0.4 * randomNormal(random))),
};

const paid = ([first, second = 0]: number[], reserve: number) =>
  first >= reserve ? Math.max(reserve, second) : 0;

function logOf(crowd: Crowd) {
  const random = seededRandom(1);
  const lots = Array.from({ length: 900 }, (_, lot) => {
    const [estimate, values] = [100 * (1 + randomIndex(random, 20)), crowd(random, lot % 3)];
    const bidders = values.filter((value) => value >= 0.4).length;
    const hammer = Math.round(estimate * paid(values, 0.4));
    return [lot, `kind ${lot % 3}`, estimate, 0.4 * estimate, hammer || '', bidders].join();
  });
  return ['Lot,Category,Estimate,Reserve,Hammer,Bids', ...lots].join('\n');
}

test.each(
  Object.keys(CROWDS).flatMap(
    (name) =>
      [
        [name, []],
        [name, ['Bids']],
      ] as [string, string[]][],
  ),
)(
  'reserves from hammer prices earn within two percent of the best multiple: %s, without %j',
  async (name, ignore) => {
    const market = new OfflineMarket({ format: 'second-price' });
    const { verdict } = await market.fit(logOf(CROWDS[name]), { ignore });
    expect(verdict).toMatchObject({ passed: true, reason: expect.stringContaining('cannot confirm') });
    const random = seededRandom(2);
    const lots = Array.from({ length: 9000 }, (_, lot) => CROWDS[name](random, lot % 3));
    const revenueAt = (multiples: number[]) =>
      mean(lots.map((values, lot) => paid(values, multiples[lot % multiples.length])));
    const best = Math.max(...Array.from({ length: 60 }, (_, step) => revenueAt([step / 50])));
    const multiples = [];
    for (const signal of [300, 800, 1300, 1800])
      for (const kind of [0, 1, 2]) {
        const lot = {
          id: 'a',
          signal,
          features: { category: `kind ${kind}` },
          bids: [{ bidder: 'a', price: 1e5 }],
        };
        multiples.push((await market.clear(lot)).winners[0].payment / signal);
      }
    expect(revenueAt(multiples) / best).toBeGreaterThan(0.98);
  },
);

test('prices paid alone promote no model', async () => {
  const market = new OfflineMarket();
  const { verdict } = await market.fit(logOf(CROWDS.lognormal), { ignore: ['Bids', 'Reserve', 'Category'] });
  expect([verdict.reason, market.model]).toEqual([expect.stringContaining('cannot show a gain'), null]);
});
