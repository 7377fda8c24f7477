import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { drawAuctions, evenAuctions, type Rows, samplesOf } from '../../../../../bench/learning/bids.js';
import { randomIndex, randomNormal, seededRandom } from '../../../../../src/core/base/random.js';
import { hasStandingBids } from '../../../../../src/core/formats/single-price/learning/standing-bids.js';
import { format, learn, marketNamed, missedBy, MYERSON, reserveOf, revenueOn } from './support.js';

const SCALED = marketNamed('scaled Weibull');
const times = (factor: number) => ({
  ...SCALED,
  value: (rank: number, u: number) => factor * SCALED.value(rank, u),
});

test.each([
  'scaled Weibull',
  'shifted exponential',
  'growing spread',
  'remixed humps',
  'price points',
  'huge, negative signals',
])('from a thousand bids it earns nearly the optimum: %s', async (name) => {
  const market = marketNamed(name);
  let missed = 0;
  for (const seed of [1, 2, 3]) {
    const { served } = await learn(drawAuctions(market, 333, seededRandom(seed)));
    missed += (await missedBy(served, market)) / 3;
  }
  expect(missed).toBeLessThan(0.6);
});

test('the same samples give the same model, which does not replace itself', async () => {
  const auctions = drawAuctions(SCALED, 300, seededRandom(2));
  const first = await learn(auctions);
  const second = await learn(auctions, { after: first });
  expect(second.artifact).toEqual(first.artifact);
  expect([first.verdict.passed, second.verdict.passed]).toEqual([true, false]);
});

test('reserves sit exactly on price points', async () => {
  const { model } = await learn(drawAuctions(marketNamed('price points'), 333, seededRandom(3)));
  for (const signal of [0.1, 0.3, 0.6, 1, 50]) expect([1, 2, 5, 10]).toContain(reserveOf(model, signal));
});

test('a bid without a signal is priced by the bids without one', async () => {
  const random = seededRandom(4);
  const auctions = drawAuctions(SCALED, 400, random, 1).map((bids) =>
    random() < 0.5 ? bids : [{ price: 100 * random() }],
  );
  const { served } = await learn(auctions);
  expect(reserveOf(served, NaN)).toBeGreaterThan(40);
  expect(reserveOf(served, NaN)).toBeLessThan(60);
  expect(reserveOf(served, 0.5)).toBeLessThan(2);
});

test('bids count by their quality', async () => {
  const random = seededRandom(5);
  const auctions = Array.from({ length: 600 }, () => [
    random() < 0.3 ? { price: 10, quality: 0.01 } : { price: 1, quality: 0.5 },
  ]);
  expect(reserveOf((await learn(auctions)).served, NaN)).toBe(1);
});

test('one mistyped bid does not become the reserve', async () => {
  const auctions = drawAuctions(SCALED, 300, seededRandom(6), 1);
  auctions[20] = [{ signal: 0.5, price: 3e9 }];
  expect(await missedBy((await learn(auctions)).served, SCALED, 1)).toBeLessThan(3);
});

test('first-price bids are not taken for values', async () => {
  const values = drawAuctions(SCALED, 200, seededRandom(7)).map((bids) =>
    bids.map((bid) => ({ ...bid, pricing: 'myerson' })),
  );
  const shaded = values.map((bids) =>
    bids.map((bid) => ({ ...bid, price: bid.price / 3, pricing: 'first-price' })),
  );
  const [alone, mixed] = [await learn(values), await learn([...values, ...shaded])];
  expect(reserveOf(mixed.model, 0.5)).toBe(reserveOf(alone.model, 0.5));
});

test('a log of winners gives the reserve of all bidders', async () => {
  const winners = drawAuctions(
    { name: 'uniform', signal: () => 1, value: (_, u) => u * u },
    1500,
    seededRandom(8),
  ).map((bids) => [{ price: Math.max(...bids.map(({ price }) => price)), bid_count: 3 }]);
  const { served, notes } = await learn(winners);
  expect(notes.losingBidsInferred).toBe(true);
  expect(reserveOf(served, NaN)).toBeCloseTo(4 / 9, 1);
});

test.each(['auto', 'signal-myerson'])(
  '%s sells no less than minSellThrough, and not much more',
  async (learner) => {
    const auctions = drawAuctions(SCALED, 1000, seededRandom(9), 1);
    const { served } = await learn(auctions, { learner, settings: { minSellThrough: 0.8 } });
    const later = evenAuctions(SCALED, 2000, 1);
    const sold =
      later.filter(([{ price, signal }]) => price >= reserveOf(served, signal)).length / later.length;
    expect(sold).toBeGreaterThan(0.79);
    expect(sold).toBeLessThan(0.86);
  },
);

test('a model that meets a new minSellThrough replaces one that earns more without it', async () => {
  const auctions = drawAuctions(SCALED, 500, seededRandom(9), 1);
  const { verdict } = await learn(auctions, {
    settings: { minSellThrough: 0.9 },
    after: await learn(auctions),
  });
  expect(verdict.candidateGain).toBeLessThan(verdict.incumbentGain);
  expect(verdict.passed).toBe(true);
});

test('second price gets the reserves, and the highest bid still wins', async () => {
  const settings = { format: 'second-price' };
  const { served } = await learn(drawAuctions(SCALED, 400, seededRandom(9), 2), { settings });
  const later = evenAuctions(SCALED, 3000, 2);
  expect(await revenueOn(later, served, settings)).toBeGreaterThan(1.15 * (await revenueOn(later, null)));
  expect(served.reserves.ruleFor(0.5, '').score(7_654_321)).toBe(7_654_321);
});

test('reserves stay just under price points that move with the signal', async () => {
  const market = marketNamed('moving price points');
  const { served } = await learn(drawAuctions(market, 1000, seededRandom(1)));
  for (const signal of [0.1, 0.5, 0.9]) {
    const multiple = reserveOf(served, signal) / (1 + 2 * signal);
    expect(Math.ceil(multiple) - multiple).toBeLessThan(0.02);
  }
});

describe('it stays at second price', () => {
  test('and says so, with too few auctions', async () => {
    await expect(learn(drawAuctions(SCALED, 19, seededRandom(1)))).rejects.toThrow(
      'needs 20 auctions with bids, and has 19',
    );
  });

  test('when the evidence is thin', async () => {
    let promoted = 0;
    for (let seed = 0; seed < 10; seed++)
      promoted += Number(
        (await learn(drawAuctions(marketNamed('shifted normal'), 25, seededRandom(seed), 4))).verdict.passed,
      );
    expect(promoted).toBe(0);
  });

  test('or as good as, when bids move together and later goods are cheaper', async () => {
    const random = seededRandom(10);
    const goods = (count: number, level: number) =>
      Array.from({ length: count }, () => {
        const worth = level * Math.exp(0.3 * randomNormal(random));
        return Array.from({ length: 2 + randomIndex(random, 5) }, () => ({
          price: worth * (0.7 + 0.3 * random()),
        }));
      });
    const { served, notes } = await learn(goods(300, 100));
    const later = goods(2000, 60);
    expect(notes.bidCorrelation).toBeGreaterThan(0.5);
    expect(await revenueOn(later, served)).toBeGreaterThan(0.995 * (await revenueOn(later, null)));
  });
});

describe('in the loop', () => {
  /** Bidders are told their reserve and stay silent below it, except in the holdout. */
  function told(auctions: ReturnType<typeof drawAuctions>, model: unknown): Rows[] {
    return auctions.map((bids, at) => {
      const floors = bids.map((bid) => ({
        ...bid,
        floor_in_force: model && at % 20 > 0 ? reserveOf(model, bid.signal) : 0,
      }));
      const heard = floors.filter(({ price, floor_in_force }) => price >= floor_in_force);
      return heard.length > 0 ? heard : [{ floor_in_force: floors[0].floor_in_force }];
    });
  }

  test('silent bidders do not drive the reserve up, nor hide a fall in prices', async () => {
    const [random, log]: [() => number, Rows[]] = [seededRandom(11), []];
    let last: Awaited<ReturnType<typeof learn>> | undefined;
    const run = async (market: typeof SCALED, refits: number) => {
      for (let refit = 0; refit < refits; refit++) {
        log.push(...told(drawAuctions(market, 400, random, 2), last?.served));
        last = await learn(log, { after: last });
      }
      return missedBy(last!.served, market, 2);
    };
    expect(await run(SCALED, 5)).toBeLessThan(1);
    expect(await run(times(0.5), 3)).toBeLessThan(3);
  });

  test.each([0.5, 2])(
    'prices times %d are followed at the next refit, after a long history',
    async (factor) => {
      const random = seededRandom(12);
      const history = drawAuctions(SCALED, 3000, random);
      const after = await learn(history);
      const { served, notes, verdict } = await learn(
        [...history, ...drawAuctions(times(factor), 250, random)],
        { after },
      );
      expect(Math.abs(notes.auctionsBeforePricesChanged - 3000)).toBeLessThan(15);
      expect(verdict.passed).toBe(true);
      expect(await missedBy(served, times(factor))).toBeLessThan(3);
    },
  );

  test('a standing bidder cannot lower its own reserve by lowering its bid', async () => {
    const random = seededRandom(13);
    const standing = drawAuctions(SCALED, 200, random, 1).map(([bid], at) => ({ ...bid, bidder: `b${at}` }));
    const seats = Array.from({ length: 6000 }, () => randomIndex(random, standing.length));
    const logOf = (bids: typeof standing) => seats.map((seat) => [bids[seat]]);
    const honest = await learn(logOf(standing));
    expect(honest.notes.standingBids).toBe(true);
    expect(honest.verdict.passed).toBe(true);
    const winners = standing.filter(
      ({ price, signal, bidder }) => price > reserveOf(honest.served, signal, bidder),
    );
    for (const liar of winners.slice(0, 3)) {
      const { served } = await learn(
        logOf(standing.map((bid) => (bid === liar ? { ...bid, price: bid.price / 2 } : bid))),
      );
      expect(reserveOf(served, liar.signal, liar.bidder)).toBe(
        reserveOf(honest.served, liar.signal, liar.bidder),
      );
    }
  });
});

test('bids raised within an auction are not standing bids', () => {
  const random = seededRandom(16);
  const auctions = Array.from({ length: 100 }, (_, at) => {
    const prices = [random(), random()];
    return [0, 1, 0, 1, 0, 1].map((seat, turn) => ({
      bidder: `${at}-${seat}`,
      price: prices[seat] * (1 + turn / 200),
    }));
  });
  expect(hasStandingBids(samplesOf(auctions))).toBe(false);
});

describe('the gate', () => {
  test.each(['auto', 'empirical-myerson'])(
    'judges %s only on auctions that the model in service has not seen',
    async (learner) => {
      const auctions = drawAuctions(SCALED, 640, seededRandom(14));
      const after = await learn(auctions.slice(0, 600));
      expect((await learn(auctions, { learner, after })).verdict.heldOutAuctions).toBe(40);
    },
  );

  test('keeps a worse learner out, and lets second price replace a harmful model', async () => {
    const random = seededRandom(15);
    const auctions = drawAuctions(SCALED, 1500, random);
    const after = await learn(auctions.slice(0, 500));
    const coarse = await learn(auctions, { learner: 'additive-grid', options: { step: 5 }, after });
    expect(coarse.verdict.passed).toBe(false);
    const alike = Array.from({ length: 300 }, () =>
      Array(3).fill({ price: 0.3 * random(), signal: random() }),
    );
    const { served } = await learn([...auctions, ...alike], { after });
    expect(await revenueOn(alike, served)).toBeGreaterThan(0.99 * (await revenueOn(alike, null)));
  });
});

test('any log gives a model that loads and clears', async () => {
  const pool = (choices: (number | undefined)[]) => fc.subarray(choices, { minLength: 1 });
  const kinds = fc.record({
    prices: pool([0, 1e-6, 2e-6, 1, 1.5, 7, 4e9, -1, -1000, -4e9]),
    signals: pool([undefined, 0, 5e-324, 1, 1 + 1e-15, 3, -1e308, 1.7e308, 0.5]),
    qualities: fc.constantFrom([undefined], [undefined], [0, 1], [1e-9, 1000]),
    floors: fc.constantFrom([undefined], [undefined], [1], [0, 1, 4e9]),
    counts: fc.constantFrom([undefined], [undefined], [0, 2, 1e9]),
    size: fc.constantFrom(20, 60, 150),
    learner: fc.constantFrom(
      'auto',
      'auto',
      'auto',
      'auto',
      'auto',
      'regular',
      'additive-grid',
      'signal-myerson',
    ),
    seed: fc.nat(),
  });
  await fc.assert(
    fc.asyncProperty(kinds, async ({ prices, signals, qualities, floors, counts, size, learner, seed }) => {
      const random = seededRandom(seed);
      const any = (choices: readonly (number | undefined)[]) => choices[randomIndex(random, choices.length)];
      // A negative price stands for any price up to its size, and a signal of a half for any signal.
      const auctions = Array.from({ length: size }, () =>
        Array.from({ length: 1 + randomIndex(random, 3) }, () => {
          const [price, signal] = [any(prices)!, any(signals)];
          return {
            price: price < 0 ? -price * random() : price,
            signal: signal === 0.5 ? random() : signal,
            quality: any(qualities),
            floor_in_force: any(floors),
            bid_count: any(counts),
          };
        }),
      );
      const { model, verdict } = await learn(auctions, { learner });
      expect([verdict.candidateGain, verdict.standardError].every(Number.isFinite)).toBe(true);
      for (const signal of [undefined, -1.7e308, 0, 0.5, 1.7e308]) {
        const auction = {
          id: 'a',
          bids: [
            { bidder: 'x', price: 4e9, signal },
            { bidder: 'y', price: 1, signal: 1 },
          ],
        };
        const { revenueMicros } = format.clear(auction, { settings: MYERSON, model, secret: '', nowMs: 0 });
        expect(revenueMicros).toBeLessThanOrEqual(4e15);
      }
    }),
    { seed: 1, numRuns: 50, endOnFailure: true },
  );
});
