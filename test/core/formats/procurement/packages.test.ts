import { beforeAll, expect, test } from 'vitest';
import { randomIndex, seededRandom } from '../../../../src/core/base/random.js';
import { sum } from '../../../../src/core/base/statistics.js';
import { procurementFormat as format } from '../../../../src/core/formats/procurement/format.js';
import { checkedRequest } from '../../../../src/core/formats/registry.js';
import { clear } from './support.js';

beforeAll(() => format.loadSolver!());

const LOTS = [
  { id: 'x', quantity: 1, maxUnitPrice: 40 },
  { id: 'y', quantity: 2, maxUnitPrice: 10 },
  { id: 'z', quantity: 5, maxUnitPrice: 3 },
];
const capOf = (lots) => sum(lots.map(({ quantity, maxUnitPrice }) => quantity * maxUnitPrice));

/** Each deal is a lump sum for one lot, or a package of several. */
function randomDeals(random) {
  return Array.from({ length: 6 }, () => {
    const mask = 1 + randomIndex(random, 7);
    const lots = LOTS.filter((_, at) => mask & (1 << at));
    return {
      bidder: 'abc'[randomIndex(random, 3)],
      lots,
      price: Math.round(capOf(lots) * (0.5 + 0.6 * random())),
    };
  });
}

const bidsOf = (deals) =>
  deals.flatMap(({ bidder, lots, price }, deal) =>
    lots.map(({ id }, at) => ({
      bidder,
      id: `${deal}`,
      lot: id,
      ...(lots.length > 1 && { package: `${deal}` }),
      ...(at === 0 && { lumpSum: price }),
    })),
  );

test.each(['first-best', 'capped-scoring-vcg'])(
  '%s awards and pays packages as brute force does',
  (mechanism) => {
    const settings = { format: 'procurement', mechanism, maxUnitPrice: 100 };
    const worthOf = (lots) =>
      mechanism === 'first-best' ? 1000 * sum(lots.map(({ quantity }) => quantity)) : capOf(lots);
    const valueOf = (deals) => sum(deals.map(({ lots, price }) => price - worthOf(lots)));
    const bestOf = (deals) =>
      Math.min(
        ...deals
          .filter(({ lots, price }) => price <= capOf(lots))
          .reduce((sets, deal) => sets.flatMap((set) => [set, [...set, deal]]), [[]])
          .filter((set) => LOTS.every((lot) => set.filter(({ lots }) => lots.includes(lot)).length < 2))
          .map(valueOf),
      );
    for (let seed = 0; seed < 50; seed++) {
      const deals = randomDeals(seededRandom(seed));
      const request = checkedRequest(format, { id: 't', lots: LOTS, bids: bidsOf(deals) });
      const { winners } = clear(request, settings).outcome;
      const won = deals.filter((_, at) => winners.some(({ bid }) => bid === `${at}`));
      expect(winners).toHaveLength(sum(won.map(({ lots }) => lots.length)));
      expect(valueOf(won), `${seed}`).toBe(bestOf(deals));
      for (const name of 'abc') {
        const isOwn = ({ bidder }) => bidder === name;
        const saving =
          mechanism === 'first-best' ? 0 : bestOf(deals.filter((deal) => !isOwn(deal))) - bestOf(deals);
        const quoted = sum(won.filter(isOwn).map(({ price }) => price));
        expect(sum(winners.filter(isOwn).map(({ payment }) => payment))).toBeCloseTo(quoted + saving, 9);
      }
      for (const { lot, payment } of winners)
        expect(payment).toBeLessThanOrEqual(capOf(LOTS.filter(({ id }) => id === lot)));
    }
  },
);

test('a package may cover part of a lot', () => {
  const bids = [
    ...bidsOf([{ bidder: 'a', lots: LOTS.slice(1), price: 9 }]).map((bid) => ({ ...bid, capacity: 2 })),
    { bidder: 'b', lot: 'y', price: 4 },
    { bidder: 'b', lot: 'z', price: 2 },
  ];
  const settings = { format: 'procurement', mechanism: 'first-best', maxUnitPrice: 100 };
  const { winners } = clear({ id: 't', lots: LOTS, bids }, settings).outcome;
  expect(winners.map(({ bidder, quantity, payment }) => [bidder, quantity, payment].join())).toEqual([
    'a,2,6',
    'b,3,6',
    'a,2,3',
  ]);
});

test('a package loses as a whole when one of its parts breaks a limit', () => {
  const attributes = { days: { target: 0, weight: 0, curve: 'linear', max: 5 } };
  const settings = { format: 'procurement', mechanism: 'auto', maxUnitPrice: 100, attributes };
  const bids = bidsOf([{ bidder: 'a', lots: LOTS, price: 1 }]).map((bid, at) => ({
    ...bid,
    attributes: { days: 3 * at },
  }));
  const request = { id: 't', lots: LOTS, bids };
  const { bids: fates } = format.explain({ request, settings, trace: clear(request, settings).trace });
  expect(fates.map(({ reason }) => reason)).toEqual(['package-lost', 'package-lost', 'outside-limit']);
});
