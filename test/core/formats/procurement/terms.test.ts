import { beforeAll, describe, expect, test } from 'vitest';
import { randomIndex, seededRandom, shuffled } from '../../../../src/core/base/random.js';
import { LongSearch } from '../../../../src/core/contracts/format.js';
import { procurementFormat as format } from '../../../../src/core/formats/procurement/format.js';
import { checkedRequest } from '../../../../src/core/formats/registry.js';
import { clear, DAIRY, learn, randomTenders, samplesOf, settingsFor } from './support.js';

beforeAll(() => format.loadSolver!());

const CAP = 10;
const SUPPLIERS = ['a', 'b', 'c'];
const under = (mechanism, weight = 0) => ({
  format: 'procurement',
  mechanism,
  maxUnitPrice: CAP,
  attributes: { days: { target: 0, weight, curve: 'linear' } },
});
const [QUOTED, VCG] = ['first-best', 'capped-scoring-vcg'];
const total = (values) => values.reduce((sum, value) => sum + value, 0);

/** Money is in quarters, so that sums are exact and ties are common. */
function randomPrices(random, isLumpSum) {
  const quarters = (least, most) => least + randomIndex(random, 4 * (most - least) + 1) / 4;
  if (isLumpSum) return { lumpSum: quarters(5, 35) };
  return {
    price: quarters(4, 11),
    ...(random() < 0.4 && { fixedCharge: quarters(0, 6) }),
    ...(random() < 0.4 && {
      discounts: [{ minQuantity: 3 + randomIndex(random, 2), price: quarters(3, 8) }],
    }),
    ...(random() < 0.4 && { minQuantity: 2 }),
    ...(random() < 0.2 && { supplierCharge: quarters(0, 9) }),
  };
}

function randomTender(seed) {
  const random = seededRandom(seed);
  const limits = () => ({
    ...(random() < 0.25 && { maxSuppliers: 1 + randomIndex(random, 2) }),
    ...(random() < 0.2 && { maxShare: [0.5, 0.75][randomIndex(random, 2)] }),
  });
  // A limit that never binds keeps every lot with the solver.
  const lots = ['x', 'y'].map((id) => ({
    id,
    quantity: 2 + randomIndex(random, 4),
    maxSuppliers: 9,
    ...limits(),
  }));
  const bids = Array.from({ length: 6 }, () => ({
    bidder: 'abc'[randomIndex(random, 3)],
    lot: lots[randomIndex(random, 2)].id,
    ...randomPrices(random, random() < 0.15),
    capacity: 1 + randomIndex(random, 5),
    attributes: { days: randomIndex(random, 4) },
  }));
  return { id: `t${seed}`, lots, bids: bids.map((bid, at) => ({ ...bid, id: String(at) })), ...limits() };
}

/** NaN for an order that the bid does not accept. */
function quoteFor(bid, units, { lots }) {
  const most = Math.min(bid.capacity, lots.find(({ id }) => id === bid.lot).quantity);
  if (units === 0) return 0;
  if (units > most || units < (bid.lumpSum ? most : (bid.minQuantity ?? 1))) return NaN;
  const { price } = bid.discounts?.findLast(({ minQuantity }) => minQuantity <= units) ?? bid;
  return (bid.lumpSum ?? price * units) + (bid.fixedCharge ?? 0);
}

function costTo(bidder, tender, units) {
  const own = [...tender.bids.keys()].filter((at) => tender.bids[at].bidder === bidder);
  if (own.every((at) => units[at] === 0)) return 0;
  const charge = Math.max(...own.map((at) => tender.bids[at].supplierCharge ?? 0));
  return charge + total(own.map((at) => quoteFor(tender.bids[at], units[at], tender)));
}

/** What the rule minimises, or NaN for an award that is not allowed. */
function valueOf(tender, units, mechanism, weight) {
  const { bids, lots } = tender;
  const unitsOf = (passes) => total(units.filter((_, at) => passes(bids[at])));
  const keeps = ({ maxSuppliers = 9, maxShare = 1 }, quantity, isIn) => {
    const shares = SUPPLIERS.map((name) => unitsOf((bid) => bid.bidder === name && isIn(bid)));
    return (
      total(shares) <= quantity &&
      shares.filter(Boolean).length <= maxSuppliers &&
      Math.max(...shares) <= maxShare * quantity
    );
  };
  const isAllowed =
    bids.every((bid, at) => quoteFor(bid, units[at], tender) <= CAP * units[at]) &&
    lots.every((lot) => keeps(lot, lot.quantity, (bid) => bid.lot === lot.id)) &&
    keeps(tender, total(lots.map(({ quantity }) => quantity)), () => true) &&
    SUPPLIERS.every((name) => costTo(name, tender, units) <= CAP * unitsOf((bid) => bid.bidder === name));
  if (!isAllowed) return NaN;
  const hasOrder = (bid, cap) => [1, 2, 3, 4, 5].some((count) => quoteFor(bid, count, tender) <= cap * count);
  const isCharged = (name) => bids.some(({ bidder, supplierCharge }) => bidder === name && supplierCharge);
  const isInBoth = (name) =>
    lots.every(({ id }) =>
      bids.some((bid) => bid.bidder === name && bid.lot === id && hasOrder(bid, Infinity)),
    );
  const isLinked = (first, second) =>
    first === second ||
    (tender.maxSuppliers ?? tender.maxShare) ||
    SUPPLIERS.some((name) => isCharged(name) && isInBoth(name));
  const worthOf = ({ lot }) => {
    const rivals = bids.filter(
      (bid) =>
        bid.lot === lot &&
        hasOrder(bid, Infinity) &&
        bids.some((own) => own.bidder === bid.bidder && isLinked(own.lot, lot) && hasOrder(own, CAP)),
    );
    return mechanism === QUOTED
      ? 1e6
      : CAP + weight * Math.min(...rivals.map(({ attributes }) => attributes.days));
  };
  const beside = bids.map(
    (bid, at) => units[at] && units[at] * (weight * bid.attributes.days - worthOf(bid)),
  );
  return total(SUPPLIERS.map((name) => costTo(name, tender, units))) + total(beside);
}

function everyAward(tender) {
  return tender.bids.reduce(
    (awards, bid) =>
      awards.flatMap((units) =>
        [0, 1, 2, 3, 4, 5]
          .filter((count) => quoteFor(bid, count, tender) >= 0)
          .map((count) => [...units, count]),
      ),
    [[]],
  );
}

function awarded(tender, settings) {
  const { winners } = clear(tender, settings).outcome;
  return {
    units: tender.bids.map(({ id }) => winners.find(({ bid }) => bid === id)?.quantity ?? 0),
    paidTo: (name) => total(winners.filter(({ bidder }) => bidder === name).map(({ payment }) => payment)),
    winners,
  };
}

describe.each([QUOTED, VCG])('%s', (mechanism) => {
  test('finds the award and the payments that brute force does, in any order of bids', () => {
    for (let seed = 0; seed < 150; seed++) {
      const [tender, weight] = [randomTender(seed), seed % 2 ? 0.5 : 0];
      const settings = under(mechanism, weight);
      const allowed = everyAward(tender)
        .map((units) => ({ units, value: valueOf(tender, units, mechanism, weight) }))
        .filter(({ value }) => !Number.isNaN(value));
      const bestOf = (awards) => Math.min(...awards.map(({ value }) => value));
      const { units, paidTo, winners } = awarded(tender, settings);
      expect(valueOf(tender, units, mechanism, weight), tender.id).toBe(bestOf(allowed));
      for (const name of 'abc') {
        const without = allowed.filter((award) =>
          tender.bids.every(({ bidder }, at) => bidder !== name || !award.units[at]),
        );
        const saving = mechanism === VCG ? bestOf(without) - bestOf(allowed) : 0;
        expect(paidTo(name), tender.id).toBeCloseTo(costTo(name, tender, units) + saving, 9);
      }
      for (const { payment, quantity } of winners) expect(payment).toBeLessThanOrEqual(CAP * quantity);
      const mixed = {
        ...tender,
        lots: tender.lots.toReversed(),
        bids: shuffled(tender.bids, seededRandom(seed)),
      };
      const { trace, outcome } = clear(mixed, settings);
      const summary = (list) =>
        list.map(({ bidder, lot, quantity, payment }) => [bidder, lot, quantity, payment].join()).sort();
      expect(summary(outcome.winners)).toEqual(summary(winners));
      expect(format.explain({ request: mixed, trace, settings }).bids.filter(({ won }) => won)).toHaveLength(
        winners.length,
      );
    }
  });

  test('rewards false prices and terms only where quotes are paid', () => {
    let mostGained = 0;
    for (let seed = 0; seed < 40; seed++) {
      const [tender, random, weight] = [randomTender(seed), seededRandom(1000 + seed), seed % 2 ? 0.5 : 0];
      // Without weights, it holds even where a lie moves a lot between the solver and the ranking.
      if (weight === 0) for (const lot of tender.lots) if (lot.maxSuppliers === 9) delete lot.maxSuppliers;
      const utilityOf = (bids) => {
        const { units, paidTo } = awarded({ ...tender, bids }, under(mechanism, weight));
        return paidTo('a') - costTo('a', tender, units);
      };
      const truthful = utilityOf(tender.bids);
      expect(truthful).toBeGreaterThan(-1e-9);
      for (let lie = 0; lie < 8; lie++) {
        const bids = tender.bids.map((bid) => {
          const { id, bidder, lot, capacity, attributes, lumpSum, minQuantity } = bid;
          return bidder === 'a'
            ? { id, bidder, lot, capacity, attributes, ...randomPrices(random, lumpSum), minQuantity }
            : bid;
        });
        mostGained = Math.max(mostGained, utilityOf(bids) - truthful);
      }
    }
    expect(mostGained > 1e-9).toBe(mechanism === QUOTED);
  });

  const explained = (request) => {
    const settings = { ...under(mechanism), attributes: {} };
    return format.explain({ request, settings, trace: clear(request, settings).trace }).bids;
  };
  const oneLot = (quantity, bids, more = {}) => ({ id: 't', lots: [{ id: 'x', quantity }], bids, ...more });

  test('tells one unit and one cent apart among ten million', () => {
    const bids = [
      { bidder: 'a', price: 5, capacity: 9_999_999 },
      { bidder: 'b', price: 5.01, fixedCharge: 1000.01 },
      { bidder: 'c', price: 5.01, fixedCharge: 1000 },
      { bidder: 'd', price: 4, capacity: 100, fixedCharge: 2000 },
    ];
    const units = explained(oneLot(1e7, bids)).map(({ quantity }) => quantity);
    // Below 201 units, the charge takes the order over the cap. Under thresholds, the last unit is not worth that.
    expect(units).toEqual(mechanism === QUOTED ? [9_999_799, 0, 201, 0] : [9_999_999, 0, 0, 0]);
  });

  test.each([0, 5])('calls a tie a tie, with a charge of %d', (fixedCharge) => {
    const bids = ['a', 'b', 'c'].map((bidder) => ({ bidder, price: bidder === 'c' ? 9 : 8, fixedCharge }));
    const fates = explained(oneLot(10, bids));
    expect(fates.map(({ reason }) => reason).sort()).toEqual(['filled', 'outscored', 'tied']);
    expect(fates.map(({ tiedWith }) => tiedWith)).toEqual(['b', 'a', undefined]);
  });

  test('calls two suppliers tied whose totals are equal', () => {
    const lots = ['x', 'y'].map((id) => ({ id, quantity: 2 }));
    const bids = [
      { bidder: 'a', lot: 'x', price: 4, supplierCharge: 2 },
      { bidder: 'a', lot: 'y', price: 5 },
      { bidder: 'b', lot: 'x', price: 7 },
      { bidder: 'b', lot: 'y', price: 3 },
    ];
    const reasons = explained({ id: 't', lots, bids, maxSuppliers: 1 }).map(({ reason }) => reason);
    expect(reasons.sort()).toEqual(['filled', 'filled', 'tied', 'tied']);
  });

  test('buys at exactly the cap, and says what kept a bid out', () => {
    expect(explained(oneLot(10, [{ bidder: 'a', lumpSum: 100 }]))[0]).toMatchObject({
      quantity: 10,
      payment: 100,
    });
    const bids = [
      { bidder: 'a', price: 6 },
      { bidder: 'b', price: 5, capacity: 2 },
      { bidder: 'c', price: 1, minQuantity: 11 },
      { bidder: 'd', price: 1, fixedCharge: 91 },
    ];
    expect(explained(oneLot(10, bids, { maxSuppliers: 1 })).map(({ reason }) => reason)).toEqual([
      'filled',
      'supplier-limit',
      'minimum-too-large',
      'above-max-unit-price',
    ]);
  });
});

const LIMITED = { ...DAIRY, maxSuppliers: 4 };

test('leaves the serving thread, and refuses rather than guess when time runs out', () => {
  const context = { settings: settingsFor(), model: null, secret: '' };
  expect(() => format.clear(LIMITED, { ...context, isHurried: true })).toThrow(LongSearch);
  expect(format.clear(DAIRY, { ...context, isHurried: true }).outcome.winners).toHaveLength(4);
  expect(() => format.clear(LIMITED, { ...context, secondsMax: 1e-9 })).toThrow(/no award was made.*seconds/);
});

test('awards terms without the model, and learns from the plain tenders alone', async () => {
  const plain = randomTenders(30, 1);
  const { model, artifact } = await learn('virtual-costs', plain, settingsFor());
  expect(clear(LIMITED, settingsFor(), model)).toEqual(clear(LIMITED, settingsFor()));
  for (const mechanism of ['price-vcg', 'scoring-vcg'])
    expect(() => clear(LIMITED, settingsFor(0, 0, { mechanism }))).toThrow(`${mechanism} cannot honour`);
  const mixed = plain.flatMap((tender) => [tender, LIMITED]);
  const { parameters } = (await learn('virtual-costs', mixed, settingsFor())).artifact;
  expect(parameters).toEqual(artifact.parameters);
  await expect(learn('virtual-costs', mixed.slice(0, 30), settingsFor())).rejects.toThrow(/without terms/);
  expect([...(await format.replay(samplesOf([DAIRY, LIMITED]), settingsFor(), null))]).toEqual([-904e6, 0]);
});

describe('thresholds with weighed attributes', () => {
  const settings = under(VCG, 1);
  const lots = [{ id: 'x', quantity: 5 }];
  const plainBids = (random) =>
    SUPPLIERS.map((bidder) => ({
      bidder,
      id: bidder,
      lot: 'x',
      price: 4 + randomIndex(random, 30) / 4 + SUPPLIERS.indexOf(bidder) / 100,
      capacity: 1 + randomIndex(random, 5),
      attributes: { days: randomIndex(random, 4) },
    }));

  test('the only supplier with terms gains nothing by hiding them, nor a rival by a false price', () => {
    for (let seed = 0; seed < 40; seed++) {
      const random = seededRandom(seed);
      const [own, ...rivals] = plainBids(random);
      const tender = {
        id: 't',
        lots,
        bids: [{ ...own, fixedCharge: 1 + randomIndex(random, 5) }, ...rivals],
      };
      for (const [at, bid] of [own, rivals[0]].entries()) {
        const utilityOf = (bids) => {
          const { units, paidTo, winners } = awarded({ ...tender, bids }, settings);
          for (const { payment, quantity } of winners) expect(payment).toBeLessThanOrEqual(CAP * quantity);
          return paidTo(bid.bidder) - costTo(bid.bidder, tender, units);
        };
        const truthful = utilityOf(tender.bids);
        expect(truthful).toBeGreaterThan(-1e-9);
        for (const price of [3, 6.5, 8.5, 10])
          expect(utilityOf(tender.bids.with(at, { ...bid, price })), `${seed}`).toBeLessThan(truthful + 1e-9);
      }
    }
  });

  const fatesOf = (bids, more = {}) => {
    const request = { id: 't', lots, bids, ...more };
    const { bids: fates } = format.explain({ request, settings, trace: clear(request, settings).trace });
    return fates.map(({ reason, payment }) => `${reason} ${payment}`);
  };
  const slow = { bidder: 'slow', price: 8, fixedCharge: 1, attributes: { days: 3 } };

  test.each([{}, { maxSuppliers: 2 }])(
    'a quote above the cap does not shut out one within it: %j',
    (more) => {
      const spoiler = { bidder: 'fast', price: 99, fixedCharge: 1, attributes: { days: 0 } };
      expect(fatesOf([slow, spoiler], more)).toEqual(['filled 50', 'above-max-unit-price 0']);
    },
  );

  test('does not call a quote within the cap above it', () => {
    const fast = { bidder: 'fast', price: 9, minQuantity: 2, capacity: 2, attributes: { days: 0 } };
    expect(fatesOf([slow, fast])).toEqual(['above-adjusted-cap 0', 'filled 20']);
  });
});

test.each([
  [{}, 'price is required'],
  [{ package: 'p' }, 'lumpSum on exactly one'],
  [{ package: 'p', price: 1 }, 'package cannot go with price'],
  [{ price: 1, lumpSum: 5 }, 'lumpSum cannot go with price'],
  [{ price: 2, minQuantity: 5, discounts: [{ minQuantity: 5, price: 1 }] }, 'higher minQuantity'],
])('refuses the bid %j', (bid, detail) => {
  expect(() => checkedRequest(format, { ...DAIRY, bids: [{ bidder: 'a', ...bid }] })).toThrow(detail);
});

describe('weights as percentages', () => {
  const attributes = {
    quality: { target: 0, weight: 0, curve: 'linear', percent: 30, best: 100, worst: 0 },
    days: { target: 0, weight: 0, curve: 'linear', percent: 10, better: 'less' },
  };
  const request = {
    id: 't',
    lots: [{ id: 'x', quantity: 1 }],
    bids: [
      { bidder: 'cheap', price: 4, attributes: { quality: 50, days: 20 } },
      { bidder: 'good', price: 5, attributes: { quality: 90, days: 5 } },
    ],
  };

  test.each([
    [QUOTED, [60 + 15 + 2.5, 48 + 27 + 10], 5],
    // At 7.25 its points would fall to the rival's.
    [VCG, [36 + 15 + 2.5, 30 + 27 + 10], 7.25],
  ])('under %s', (mechanism, points, payment) => {
    const settings = { ...under(mechanism), attributes };
    const { trace, outcome } = clear(request, settings);
    expect(outcome.winners).toEqual([{ bidder: 'good', lot: 'x', quantity: 1, payment }]);
    expect(format.explain({ request, trace, settings }).bids.map((bid) => bid.points.total)).toEqual(points);
  });

  test.each([
    [{ priceScore: 'ratio' }, 'needs the mechanism first-best'],
    [{ attributes: { days: { weight: 0, percent: 10 } } }, 'needs a scale'],
    [{ attributes: { ...attributes, age: { weight: 1 } } }, 'cannot be mixed'],
  ])('refuses %j', (change, detail) => {
    expect(() => format.checkSettings!({ ...under(VCG), attributes, ...change })).toThrow(detail);
  });
});
