import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { drawAuctions, evenAuctions, type Rows } from '../../../../../bench/learning/bids.js';
import { randomIndex, randomNormal, seededRandom } from '../../../../../src/core/base/random.js';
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

test('reserves stay just under price points that move with the signal', async () => {
  const market = marketNamed('moving price points');
  const { served } = await learn(drawAuctions(market, 1000, seededRandom(1)));
  for (const signal of [0.1, 0.5, 0.9]) {
    const multiple = reserveOf(served, signal) / (1 + 2 * signal);
    expect(Math.ceil(multiple) - multiple).toBeLessThan(0.02);
  }
});

describe('it stays at second price', () => {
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
  function told(auctions: ReturnType<typeof drawAuctions>, model: unknown, hasHoldout = true): Rows[] {
    return auctions.map((bids, at) => {
      const floors = bids.map((bid) => ({
        ...bid,
        floor_in_force: model && !(hasHoldout && at % 20 === 0) ? reserveOf(model, bid.signal) : 0,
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

  test.each([true, false])(
    'the next refit follows a fall that floors hide, with a holdout: %s',
    async (hasHoldout) => {
      for (const market of [SCALED, marketNamed('shifted uniform')]) {
        const halved = { ...market, value: (rank, u) => market.value(rank, u) / 2 };
        const random = seededRandom(21);
        const first = drawAuctions(market, 1000, random, 2);
        const after = await learn(first);
        const later = [...drawAuctions(market, 600, random, 2), ...drawAuctions(halved, 300, random, 2)];
        const { served } = await learn([...first, ...told(later, after.served, hasHoldout)], { after });
        expect(await missedBy(served, halved, 2), market.name).toBeLessThan(0.7);
      }
    },
  );

  test('fewer bidders under a floor do not pass for lower prices', async () => {
    const random = seededRandom(22);
    const first = drawAuctions(SCALED, 1000, random, 4);
    const after = await learn(first);
    const later = [...drawAuctions(SCALED, 600, random, 4), ...drawAuctions(SCALED, 300, random, 1)];
    const { notes } = await learn([...first, ...told(later, after.served)], { after });
    expect(notes.olderAuctions).toBe('dropped');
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
