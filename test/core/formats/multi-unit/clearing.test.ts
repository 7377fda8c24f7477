import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tieRank } from '../../../../src/core/base/hash.js';
import { allocate, pricesToBeatMicros } from '../../../../src/core/formats/multi-unit/clear.js';
import { explainAuction } from '../../../../src/core/formats/multi-unit/explain.js';
import { multiUnitFormat } from '../../../../src/core/formats/multi-unit/format.js';

const PAY_AS_BID = { format: 'pay-as-bid', floor: 0, ties: 'hash', clearingPrice: 'highest-losing' };
const UNIFORM = { ...PAY_AS_BID, format: 'uniform-price' };
const clear = (request, settings) => multiUnitFormat.clear({ id: 'x', ...request }, { settings }).outcome;

const auctions = fc.record({
  id: fc.string({ minLength: 1 }),
  units: fc.integer({ min: 1, max: 8 }),
  floor: fc.integer({ min: 0, max: 3 }),
  bids: fc
    .array(fc.array(fc.integer({ min: 0, max: 6 }), { maxLength: 5 }), { minLength: 1, maxLength: 5 })
    .map((ladders) =>
      ladders.map((ladder, at) => ({ bidder: `b${at}`, ladder: ladder.toSorted((a, b) => b - a) })),
    ),
});
const forAll = (check) => fc.assert(fc.property(auctions, check), { seed: 1, numRuns: 400 });

test('both formats match sorting every unit, in any order of bids', () => {
  forAll((request) => {
    const ranked = request.bids
      .flatMap(({ bidder, ladder }) => ladder.map((price) => ({ bidder, price })))
      .filter(({ price }) => price >= request.floor)
      .sort((a, b) => b.price - a.price || tieRank(request.id, a.bidder) - tieRank(request.id, b.bidder));
    const rules = [
      [PAY_AS_BID, (price) => price],
      [UNIFORM, () => ranked[request.units]?.price ?? request.floor],
      [
        { ...UNIFORM, clearingPrice: 'lowest-winning' },
        () => ranked[request.units - 1]?.price ?? request.floor,
      ],
    ];
    for (const [settings, priceOf] of rules) {
      const expected = {};
      for (const { bidder, price } of ranked.slice(0, request.units)) {
        expected[bidder] ??= { bidder, units: 0, payment: 0 };
        expected[bidder].units++;
        expected[bidder].payment += priceOf(price);
      }
      const { winners } = clear(request, settings);
      expect(Object.fromEntries(winners.map((winner) => [winner.bidder, winner]))).toEqual(expected);
      expect(clear({ ...request, bids: request.bids.toReversed() }, settings).winners).toEqual(winners);
    }
  });
});

test('a price to beat wins its unit, and one micro less does not', () => {
  forAll((request) => {
    const unitsAt = (priceMicros) => {
      const bids = request.bids.with(0, { bidder: 'b0', ladder: Array(4).fill(priceMicros / 1e6) });
      return allocate({ ...request, bids }, PAY_AS_BID).units[0];
    };
    for (const [unit, priceMicros] of pricesToBeatMicros(request, PAY_AS_BID, 0, 4).entries()) {
      expect(unitsAt(Math.min(priceMicros, 1e9)) > unit).toBe(unit < request.units);
      if (priceMicros > 0) expect(unitsAt(Math.min(priceMicros - 1, 1e9))).toBeLessThanOrEqual(unit);
    }
  });
});

test('steps sell a million units, and pro-rata shares the last ones', () => {
  const bids = [
    {
      bidder: 'a',
      steps: [
        { price: 2.01, quantity: 400_000 },
        { price: 1.5, quantity: 900_000 },
      ],
    },
    { bidder: 'b', steps: [{ price: 1.5, quantity: 300_000 }] },
    { bidder: 'c', ladder: [1.4] },
    { bidder: 'd', ladder: [0.5] },
  ];
  const [request, settings] = [
    { id: 'x', units: 1e6, floor: 1, bids },
    { ...PAY_AS_BID, ties: 'pro-rata' },
  ];
  expect(clear(request, settings).winners).toEqual([
    { bidder: 'a', units: 850_000, payment: 1_479_000 },
    { bidder: 'b', units: 150_000, payment: 225_000 },
  ]);
  expect(multiUnitFormat.explain({ request, settings, trace: {} }).bids.map(({ reason }) => reason)).toEqual([
    'supply-exhausted',
    'supply-exhausted',
    'outbid',
    'below-floor',
  ]);
});

test.each(['hash', 'pro-rata'])('a tied unit goes to each bidder about equally often under %s', (ties) => {
  const bids = ['a', 'b'].map((bidder) => ({ bidder, ladder: [1] }));
  const winners = Array.from({ length: 1000 }, (_, at) =>
    clear({ id: `t${at}`, units: 1, bids }, { ...PAY_AS_BID, ties }),
  );
  expect(winners.filter(({ winners: [{ bidder }] }) => bidder === 'a').length / 1000).toBeCloseTo(0.5, 1);
});

test.each([
  [{ ladder: [1, 2] }, 'bids[0].ladder[1] is above the price before it'],
  [{}, 'bids[0] needs exactly one of ladder, steps and values'],
  [{ ladder: [], steps: [] }, 'bids[0] needs exactly one of ladder, steps and values'],
  [{ steps: [{ price: 5000, quantity: 1e6 }] }, 'bids[0].steps adds up to more than 4000000000'],
])('refuses the bid %j', (bid, message) => {
  expect(() => clear({ units: 1, bids: [{ bidder: 'a', ...bid }] }, PAY_AS_BID)).toThrow(message);
});

test('a price step clears as if bids were rounded down to it, and the floor up', () => {
  forAll((request) => {
    const rounded = {
      ...request,
      floor: 2 * Math.ceil(request.floor / 2),
      bids: request.bids.map((bid) => ({ ...bid, ladder: bid.ladder.map((price) => price - (price % 2)) })),
    };
    for (const settings of [PAY_AS_BID, UNIFORM, { ...UNIFORM, ties: 'pro-rata' }])
      expect(clear(request, { ...settings, priceStep: 2 })).toEqual(clear(rounded, settings));
    const settings = { ...PAY_AS_BID, priceStep: 2 };
    const [micros] = pricesToBeatMicros(request, settings, 0, 1);
    const unitsAt = (price) =>
      allocate({ ...request, bids: request.bids.with(0, { bidder: 'b0', ladder: [price / 1e6] }) }, settings)
        .units[0];
    expect(unitsAt(micros)).toBe(1);
    if (micros > 0) expect(unitsAt(micros - 1)).toBe(0);
  });
});

test('an explanation names the bid that set the price, and the price that would have won a loser a unit', () => {
  forAll((request) => {
    for (const settings of [
      PAY_AS_BID,
      UNIFORM,
      { ...UNIFORM, clearingPrice: 'lowest-winning', ties: 'pro-rata' },
    ]) {
      const { bids, priceSetBy, floor } = explainAuction(request, settings);
      const { clearingPrice = floor } = clear(request, settings);
      expect(priceSetBy === undefined ? [floor] : request.bids[priceSetBy].ladder).toContain(clearingPrice);
      for (const [at, { bidder, won, winsFrom }] of bids.entries()) {
        if (won) continue;
        const winsAt = (price) =>
          clear(
            { ...request, bids: request.bids.with(at, { bidder, ladder: [price] }) },
            settings,
          ).winners.some((winner) => winner.bidder === bidder);
        expect(winsAt(winsFrom)).toBe(true);
        const lower = winsFrom! - (settings.ties === 'hash' ? 1e-6 : 2e-6);
        if (lower >= 0) expect(winsAt(lower)).toBe(false);
      }
    }
  });
});
