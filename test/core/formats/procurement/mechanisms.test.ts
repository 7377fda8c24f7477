import fc from 'fast-check';
import { expect, test } from 'vitest';
import { statedCurve, virtualCost } from '../../../../src/core/formats/procurement/mechanisms/cost-curve.js';
import { procurementFormat } from '../../../../src/core/formats/procurement/format.js';
import { clear, DAIRY, learn, randomTenders, settingsFor } from './support.js';

const UNIFORM = { min: 7, max: 10 };
const explained = (request, settings, model) =>
  procurementFormat.explain({
    request,
    settings,
    trace: JSON.parse(JSON.stringify(clear(request, settings, model).trace)),
  }).bids;

// The scoring and price VCG rows are those of the paper's Table 3.
test.each([
  [{ mechanism: 'scoring-vcg' }, [904, 884, 918.5]],
  [{ mechanism: 'price-vcg' }, [937, 1469, 1108]],
  [{ mechanism: 'first-best' }, [818.5, 249, 385.5]],
  [{ mechanism: 'auto' }, [904, 296.5, 428]],
  [{ mechanism: 'myerson', costs: UNIFORM }, [897.75, 295.25, 428]],
  [{ mechanism: 'myerson', costs: { ...UNIFORM, step: 0.5 } }, [876.5, 294, 428]],
])('%j gives the total costs of the dairy case', (more, totals) => {
  const cases = [settingsFor(0.2, 0.1, more), settingsFor(4, 0.1, more), settingsFor(0.2, 2, more)];
  expect(cases.map((settings) => Math.round(-clear(DAIRY, settings).gainMicros) / 1e6)).toEqual(totals);
});

const tenders = fc.record({
  id: fc.string({ minLength: 1 }),
  lots: fc.integer({ min: 1, max: 12 }).map((quantity) => [{ id: 'x', quantity }]),
  bids: fc
    .array(fc.tuple(fc.nat(17), fc.nat(6), fc.integer({ min: 3, max: 7 }), fc.integer({ min: 4, max: 6 })), {
      minLength: 1,
      maxLength: 6,
    })
    .map((rows) =>
      rows.map(([cost, capacity, time, damage], at) => ({
        bidder: `b${at}`,
        price: 6.25 + cost / 4,
        capacity,
        attributes: { time, damage },
      })),
    ),
});

const correlated = (random, { time }) => 8.5 - 0.2 * time + (random() < 0.5 ? 0 : 1.2) + 0.5 * random();

test.each([
  [{}],
  [{ mechanism: 'price-vcg' }],
  [{ mechanism: 'myerson', costs: { min: 7, max: 9.5, weights: [3, 0, 1, 5] } }],
  [{ mechanism: 'myerson', costs: { ...UNIFORM, step: 0.5, weights: [5, 1, 1, 6, 0, 4, 2] } }],
  [{ learned: true }],
])('under %j no report beats the truth, and all that can be bought is', async (more) => {
  const settings = settingsFor(0.25, 0.5, more);
  const model = more.learned
    ? (await learn('virtual-costs', randomTenders(200, 1, correlated), settings)).model
    : null;
  const holds = (request) => {
    const { winners, unfilled } = clear(request, settings, model).outcome;
    const supply = request.bids.reduce((sum, { price, capacity }) => sum + (price <= 10 ? capacity : 0), 0);
    expect(unfilled.x).toBe(Math.max(0, request.lots[0].quantity - supply));
    expect(clear({ ...request, bids: request.bids.toReversed() }, settings, model).outcome.winners).toEqual(
      winners,
    );
    expect(winners.every(({ quantity, payment }) => payment <= 10 * quantity)).toBe(true);
    const [first] = request.bids;
    const utilityAt = (price) => {
      const { outcome } = clear(
        { ...request, bids: request.bids.with(0, { ...first, price }) },
        settings,
        model,
      );
      const won = outcome.winners.find(({ bidder }) => bidder === 'b0');
      return won ? won.payment - won.quantity * first.price : 0;
    };
    const best = Math.max(...Array.from({ length: 101 }, (_, at) => utilityAt(5.5 + at / 20)));
    expect(best - utilityAt(first.price)).toBeLessThan(2e-6);
  };
  fc.assert(fc.property(tenders, holds), { seed: 1, numRuns: 150 });
});

test('a stated histogram has the virtual cost c + F/f, ironed where that would fall', () => {
  const at = (weights, price) => virtualCost(statedCurve({ min: 0, max: 2, weights }), price * 1e6) / 1e6;
  expect([at([3, 1], 0.5), at([3, 1], 1.5)]).toEqual([1, 5]);
  // 2c up to 1 and 2c - 2/3 above: the flat has the level s with (2 - s)^2 = 3 (s - 4/3)^2.
  const level = (2 + 4 / Math.sqrt(3)) / (1 + Math.sqrt(3));
  for (const price of [0.85, 1, 1.1]) expect(at([1, 3], price)).toBeCloseTo(level, 3);
  expect(at([1, 3], 1.5)).toBeCloseTo(3 - 2 / 3, 6);
});

test('an award explains each score and what set each payment', () => {
  const settings = settingsFor(0.2, 0.1, { mechanism: 'myerson', costs: UNIFORM });
  expect(explained(DAIRY, settings)[4]).toMatchObject({
    score: 7.4,
    parts: { price: 7, informationRent: 0 },
  });
  expect(explained(DAIRY, settings)[5]).toMatchObject({
    score: 9.7,
    parts: { price: 8, informationRent: 1 },
  });
  expect(explained(DAIRY, settingsFor())[4]).toEqual({
    bidder: 'a5',
    lot: 'milk',
    won: true,
    reason: 'filled',
    score: 7.4,
    parts: { price: 7, informationRent: 0, attributes: { time: 0.2, damage: 0.2 } },
    quantity: 35,
    payment: 302.5,
    paidFor: [
      { quantity: 10, unitPrice: 8.5, setBy: 'rival', rival: 'a2' },
      { quantity: 25, unitPrice: 8.7, setBy: 'rival', rival: 'a9' },
    ],
  });
});

test('lots are apart, hard limits exclude, and a billion units take no longer than one', () => {
  const settings = {
    ...settingsFor(),
    attributes: { days: { target: 4, weight: 0.5, curve: 'sqrt-distance', max: 9 } },
  };
  const bid = (bidder, lot, price, capacity, days) => ({
    bidder,
    lot,
    price,
    capacity,
    attributes: { days },
  });
  const request = {
    id: 'x',
    lots: [
      { id: '__proto__', quantity: 1e9, maxUnitPrice: 3 },
      { id: 'b', quantity: 5 },
    ],
    bids: [
      bid('p', '__proto__', 1, 4e8, 4),
      bid('q', '__proto__', 4, 9, 4),
      bid('p', 'b', 2, 9, 8),
      bid('q', 'b', 1, 9, 10),
      bid('r', 'b', 6, 9, 4),
    ],
  };
  expect(JSON.stringify(clear(request, settings).outcome)).toBe(
    '{"winners":[{"bidder":"p","lot":"__proto__","quantity":400000000,"payment":1200000000},' +
      '{"bidder":"p","lot":"b","quantity":5,"payment":25}],"unfilled":{"__proto__":600000000,"b":0}}',
  );
  expect(explained(request, settings).map(({ reason }) => reason)).toEqual([
    'filled',
    'above-max-unit-price',
    'filled',
    'outside-limit',
    'outscored',
  ]);
});

test("a supplier's own bids never set its price, and many rivals are summed up", () => {
  const rivals = Array.from({ length: 20 }, (_, at) => ({
    bidder: `r${at}`,
    price: 5 + at / 10,
    capacity: 1,
  }));
  const own = [1, 2, 3].map((price) => ({ bidder: 'a', price, capacity: price === 1 ? 15 : 5 }));
  const [request, settings] = [
    { id: 'x', lots: [{ id: 'x', quantity: 20 }], bids: [...own, ...rivals] },
    { ...settingsFor(), attributes: {} },
  ];
  const [first, second] = explained(request, settings);
  expect([first.payment, second.payment]).toEqual([93, 26]);
  expect(first.paidFor.at(-1)).toEqual({ quantity: 7, unitPrice: 6.6, setBy: 'several-rivals' });
});

test.each([
  [{ lot: 'cream' }, 'bids[0].lot "cream" is not one of the lots'],
  [{ attributes: { time: 1 } }, 'bids[0].attributes.damage is required'],
  [{ attributes: { time: 1, damage: 1, colour: 1 } }, 'bids[0].attributes.colour is not an attribute'],
  [{ price: 4e9 }, 'bids[0].price times its quantity'],
])('refuses a bid with %j', (change, message) => {
  expect(() => clear({ ...DAIRY, bids: [{ ...DAIRY.bids[0], ...change }] }, settingsFor())).toThrow(message);
});
