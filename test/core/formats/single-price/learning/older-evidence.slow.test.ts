import { expect, test } from 'vitest';
import { randomIndex, randomNormal, seededRandom } from '../../../../../src/core/base/random.js';
import { learn, reserveOf, revenueOn } from './support.js';

type Random = () => number;

/** Single bids at whole prices, most of them at a few popular ones, with a weak signal. `cheap` tilts the rest down. */
const impressions = (random: Random, count: number, cheap: number) =>
  Array.from({ length: count }, () => {
    const signal = 50 + randomIndex(random, 60);
    const spread = Math.round(1 + (30 + signal / 3) * Math.exp(0.7 * randomNormal(random)));
    const price = random() < 0.45 ? [50, 70, 70, 80][randomIndex(random, 4)] : spread;
    return [{ signal, price: price < 50 && random() < cheap ? 5 : price }];
  });

test('a late change that leaves the best prices alone keeps the whole log', async () => {
  const random = seededRandom(1);
  const log = [
    ...impressions(random, 15_000, 0),
    ...impressions(random, 800, 1).map(([bid]) => [random() < 0.15 ? { ...bid, price: 5 } : bid]),
  ];
  const { notes, served } = await learn(log);
  expect(notes.auctionsBeforePricesChanged).toBeGreaterThan(14_000);
  expect(notes).toMatchObject({ olderAuctions: 'kept', auctionsUsed: log.length });
  expect(reserveOf(served, 80)).toBe(50);
});

const lots = (random: Random, count: number, level: number) =>
  Array.from({ length: count }, () => {
    const signal = [20, 100, 600][randomIndex(random, 3)];
    return [0, 1].map(() => ({ signal, price: level * signal * Math.exp(0.4 * randomNormal(random)) }));
  });

test.each([0.5, 2])(
  'a short log is restated when prices are multiplied by %d, and earns more for it',
  async (level) => {
    const later = lots(seededRandom(99), 5000, level);
    let [restatedCount, restated, cut] = [0, 0, 0];
    for (const seed of [1, 2, 3, 4, 5, 6]) {
      const random = seededRandom(seed);
      const [before, since] = [lots(random, 240, 1), lots(random, 60, level)];
      const { served, notes } = await learn([...before, ...since]);
      restatedCount += Number(notes.olderAuctions === 'restated' && notes.auctionsUsed === 300);
      restated += await revenueOn(later, served);
      cut += await revenueOn(later, (await learn(since)).served);
    }
    expect(restatedCount).toBeGreaterThan(3);
    expect(restated).toBeGreaterThan(cut);
  },
);

test.each([0.75, 1.3])(
  'a late move to %d times the prices is followed with room for a return',
  async (level) => {
    const single = (random: Random, count: number, at: number) =>
      lots(random, count, at).map(([bid]) => [bid]);
    const random = seededRandom(5);
    const before = single(random, 4000, 1);
    const [steady, moved] = [await learn(before), await learn([...before, ...single(random, 400, level)])];
    const shareOfSteady = async (at: number) => {
      const later = single(seededRandom(99), 20_000, at);
      return (await revenueOn(later, moved.served)) / (await revenueOn(later, steady.served));
    };
    expect(await shareOfSteady(level)).toBeGreaterThan(1.02);
    // A model for the new prices alone would lose 8% to 13% here.
    expect(await shareOfSteady(1)).toBeGreaterThan(0.935);
  },
);

test('a boom does not lift reserves over an appraisal that every bid meets', async () => {
  const random = seededRandom(6);
  const sales = (count: number, markup: number) =>
    Array.from({ length: count }, () => {
      const signal = 10 + 90 * random();
      return [{ signal, price: signal * (1 + markup * Math.exp(0.6 * randomNormal(random))) }];
    });
  const { served, notes } = await learn([...sales(850, 0.1), ...sales(150, 0.6)]);
  expect(notes.auctionsBeforePricesChanged).toBeCloseTo(850, -2);
  expect(reserveOf(served, 50) / 50).toBeLessThan(1.1);
});

test.each([0.4, 2])(
  'older auctions give way when bids have taken another shape, from %d up',
  async (lowest) => {
    const random = seededRandom(2);
    const before = Array.from({ length: 4000 }, () => [{ price: Math.exp(randomNormal(random)) }]);
    const since = Array.from({ length: 400 }, () => [{ price: lowest * (1 + 0.1 * random()) }]);
    const { served } = await learn([...before, ...since]);
    expect(Math.abs(reserveOf(served, NaN) / lowest - 1)).toBeLessThan(0.02);
  },
);

test('a late rise is followed only if no earlier one like it has passed', async () => {
  const changeIn = async (levels: number[]) => {
    const random = seededRandom(3);
    return (await learn(levels.flatMap((level) => lots(random, 200, level)))).notes
      .auctionsBeforePricesChanged;
  };
  expect(await changeIn([1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1.25])).toBeGreaterThan(2100);
  expect(await changeIn([1, 1, 1, 1, 1.25, 1, 1, 1, 1, 1, 1, 1.25])).toBe(0);
});

test.each([
  ['only their signals move', 1, 3, 2000],
  ['they are cut', 0.4, 1, 400],
])('standing bids are dropped only once replaced: %s', async (_, priceFactor, signalFactor, used) => {
  const random = seededRandom(4);
  const sellers = Array.from({ length: 60 }, (_, at) => {
    const signal = 1 + 9 * random();
    return { bidder: `s${at}`, signal, price: signal * Math.exp(0.3 * randomNormal(random)) };
  });
  const log = Array.from({ length: 2000 }, (_, auction) =>
    [0, 20, 40].map((first) => {
      const bid = sellers[first + randomIndex(random, 20)];
      return auction < 1600
        ? bid
        : { ...bid, price: bid.price * priceFactor, signal: bid.signal * signalFactor };
    }),
  );
  expect((await learn(log)).notes.auctionsUsed).toBeCloseTo(used, -2);
});
