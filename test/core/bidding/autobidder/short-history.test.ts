import { describe, expect, test } from 'vitest';
import { claimsAfter, tally } from '../../../../bench/autobidders/calibration.js';
import {
  bestFixedLadder,
  drawnWorld,
  lastPricePlusStep,
  PATHS,
  permitWorld,
  play,
} from '../../../../bench/autobidders/short-runs.js';
import { integersFrom } from '../../../../src/core/base/groups.js';
import { randomIndex, seededRandom } from '../../../../src/core/base/random.js';
import { sum } from '../../../../src/core/base/statistics.js';
import {
  accountAfterWatching,
  chooseBid,
  ladderMicros,
  newAccount,
  openRound,
  settleRound,
} from '../../../../src/core/bidding/autobidder/account.js';
import { priceMicrosAt } from '../../../../src/core/bidding/autobidder/grid.js';
import { legalBids } from '../../../../src/core/bidding/autobidder/learner.js';
import { expectedCostsMicros, nextLadder } from '../../../../src/core/bidding/autobidder/next-ladder.js';
import { pricesToBeatIn } from '../../../../src/core/bidding/autobidder/past-auctions.js';
import { LEARNER_NAMES, planOf } from '../../../../src/core/bidding/autobidder/settings.js';
import { bestBid, weighBids } from '../../../../src/core/bidding/autobidder/solver.js';
import { statusOf } from '../../../../src/core/bidding/autobidder/status.js';
import { allocate, pricesToBeatMicros } from '../../../../src/core/formats/multi-unit/clear.js';

const PERMITS = { maxUnits: 3, priceStep: 0.25, maxValue: 80, alpha: 1, rounds: 40, feedback: 'full' };
const VALUES = [80e6, 78e6, 75e6];
const MARKET = { format: 'uniform-price', floor: 0, ties: 'hash', clearingPrice: 'highest-losing' };
const inMicros = ({ prices }) => prices.map((round) => round.map((price) => Math.round(price * 1e6)));

function playRound(plan, account, prices, terms?) {
  const bid = chooseBid(plan, account, VALUES, terms);
  const ladder = ladderMicros(plan, bid);
  openRound(plan, account, bid);
  settleRound(plan, account, bid, {
    unitsWon: ladder.filter((price, unit) => price >= prices[unit]).length,
    pricesToBeatMicros: prices,
  });
  return ladder;
}

describe('over 40 rounds', () => {
  test.each(['steady', 'rising', 'falling'])('of %s prices the defaults beat the simple rules', (path) => {
    const worlds = integersFrom(500, 510).map((seed) => ({
      ...permitWorld(PATHS[path], seed),
      priceStep: 0.25,
    }));
    const [full, bandit] = ['full', 'bandit'].map((feedback) =>
      sum(worlds.map((world) => play(world, feedback).utility)),
    );
    expect(Math.min(full, bandit)).toBeGreaterThan(sum(worlds.map(lastPricePlusStep)));
    expect(full).toBeGreaterThan(0.85 * sum(worlds.map(bestFixedLadder)));
  });

  test('a bandit finds a price near 70 within ten rounds, and owns up to what the search cost', () => {
    const worlds = integersFrom(600, 610).map((seed) => ({
      ...permitWorld(PATHS.steady, seed),
      priceStep: 0.25,
    }));
    const runs = worlds.map((world) => play(world, 'bandit'));
    for (const { ladders } of runs) expect(Math.abs(ladders[9][1] - 71.5)).toBeLessThan(3.5);
    const best = sum(worlds.map(bestFixedLadder));
    expect(sum(runs.map(({ utility, regret }) => utility + regret)) / best).toBeCloseTo(1, 0.7);
    expect(runs.every(({ regret }) => regret > 0)).toBe(true);
  });

  test.each(['tracking-leader', 'tracking-optimistic', 'optimistic'])(
    'the regret of %s is exact where prices are reported',
    (learner) => {
      const world = { ...permitWorld(PATHS.steady, 1), priceStep: 0.25 };
      const plan = planOf({ ...PERMITS, learner, feedback: learner.endsWith('leader') ? 'full' : 'bandit' });
      const account = accountAfterWatching(plan, inMicros(permitWorld(PATHS.rising, 2)));
      for (const prices of inMicros(world)) playRound(plan, account, prices);
      const { regret, utility } = statusOf(plan, account);
      expect(regret + utility).toBeCloseTo(bestFixedLadder(world), 3);
    },
  );
});

test('a bandit keeps a thin margin long after its first rounds', () => {
  const prices = integersFrom(0, 10).flatMap((seed) => permitWorld(PATHS.steady, seed).prices);
  const world = { values: [80, 78, 75], priceStep: 0.5, raise: 1, prices };
  expect(play(world, 'bandit').utility).toBeGreaterThan(0.85 * bestFixedLadder(world));
});

test.each(['full', 'bandit'])(
  'under %s feedback past auctions set the first bid, and cost nothing',
  (feedback) => {
    const plan = planOf({ ...PERMITS, feedback, budget: 9000 });
    const account = accountAfterWatching(plan, inMicros(permitWorld(PATHS.falling, 3)));
    expect(statusOf(plan, account)).toMatchObject({ pastAuctions: 40, spent: 0, available: 9000, regret: 0 });
    for (const price of ladderMicros(plan, chooseBid(plan, account, VALUES)))
      expect(Math.abs(price - 57e6)).toBeLessThan(2.5e6);
  },
);

test.each(
  Object.entries(LEARNER_NAMES).flatMap(([feedback, names]) =>
    names.map((learner) => ({ feedback, learner })),
  ),
)('$learner bids only what the auction accepts', (settings) => {
  const contexts = settings.learner === 'known-contexts' ? [{ values: [80, 78, 75], weight: 1 }] : undefined;
  const [plan, account] = [
    planOf({ ...PERMITS, ...settings, contexts, priceStep: 1, minPrice: 30 }),
    newAccount(),
  ];
  const terms = { floorMicros: 60e6, priceStepMicros: 5e6 };
  const prices = integersFrom(0, 20).flatMap(() => playRound(plan, account, [60e6, 60e6, 65e6], terms));
  expect(prices.filter((price) => price > 0 && (price < 60e6 || price % 5e6 > 0))).toEqual([]);
  expect(account.unitsWon).toBeGreaterThan(0);
});

test('with a lowest price and a floor, the solver agrees with brute force', () => {
  const random = seededRandom(8);
  for (let trial = 0; trial < 100; trial++) {
    const plan = planOf({ ...PERMITS, priceStep: 1, maxValue: 10, minPrice: randomIndex(random, 9) });
    const values = [0, 1, 2].map(() => 1e6 * randomIndex(random, 11)).sort((one, other) => other - one);
    const [available, floorMicros] = [30e6 * random(), 1e6 * randomIndex(random, 8)];
    const scores = Float64Array.from({ length: 3 * plan.levelCount }, random);
    const levels = integersFrom(0, plan.levelCount);
    const totals = levels
      .flatMap((a) => levels.flatMap((b) => levels.map((c) => [a, b, c])))
      .filter((bid) => bid[0] >= bid[1] && bid[1] >= bid[2])
      .filter((bid) => {
        const prices = bid.map((level) => priceMicrosAt(plan, level));
        const isWorthIt = (unit) =>
          sum(prices.slice(0, unit + 1)) <= Math.min(available, sum(values.slice(0, unit + 1)));
        return prices.every((price, unit) => isWorthIt(unit) && (price === 0 || price >= floorMicros));
      })
      .map((bid) => sum(bid.map((level, unit) => scores[unit * plan.levelCount + level])));
    const space = legalBids(plan, values, available, { floorMicros, priceStepMicros: 1 });
    expect(bestBid(space, scores).score).toBeCloseTo(Math.max(...totals), 9);
    expect(weighBids(space, scores, random).logTotal).toBeCloseTo(Math.log(sum(totals.map(Math.exp))), 9);
  }
});

test('prices to beat, and the expected payment of a uniform price, agree with clearing', () => {
  const [plan, random] = [planOf({ ...PERMITS, priceStep: 1, maxValue: 9 }), seededRandom(4)];
  const rivals = integersFrom(0, 50).map(() =>
    [0, 1, 2, 3].map(() => ({
      priceMicros: 1e6 * (1 + randomIndex(random, 9)),
      quantity: 1 + randomIndex(random, 2),
    })),
  );
  const requestOf = (steps, ladder) => ({
    id: 'a',
    units: 4,
    bids: [
      { bidder: 'us', ladder },
      ...steps.map(({ priceMicros, quantity }) => ({
        bidder: 'them',
        steps: [{ price: priceMicros / 1e6, quantity }],
      })),
    ],
  });
  const past = pricesToBeatIn(
    rivals.map((steps) => ({ units: 4, steps })),
    { unitCount: 3 },
  ).map((prices) => prices.map((price) => price - 1));
  const cleared = rivals.map((steps) => pricesToBeatMicros(requestOf(steps, []), MARKET, 0, 3));
  expect(past).toEqual(cleared.map((prices) => prices.map((price) => price - (price % 1e6))));
  const chances = Float64Array.from(
    { length: 30 },
    (_, cell) => past.filter((prices) => prices[Math.floor(cell / 10)] <= (cell % 10) * 1e6).length / 50,
  );
  const costs = expectedCostsMicros(plan, chances, 'uniform-price');
  for (const levels of [
    [9, 9, 9],
    [8, 6, 3],
    [7, 7, 1],
    [5, 0, 0],
  ]) {
    // A micro more settles ties in our favour.
    const ladder = levels.map((level) => level && level + 1e-6);
    const paid =
      sum(rivals.map((steps) => allocate(requestOf(steps, ladder), MARKET).paymentsMicros[0])) / 50;
    expect(sum(levels.map((level, unit) => costs[unit * 10 + level])) / 1e6).toBeCloseTo(paid / 1e6, 4);
  }
});

describe('the next ladder', () => {
  const past = inMicros(permitWorld(PATHS.steady, 9));
  const ladderWith = (options) =>
    nextLadder({ values: [80, 78, 75], pricing: 'pay-as-bid', priceStep: 0.01, ...options }, past);

  test('wins about as often as it claims', () => {
    const claims = Object.values(PATHS).flatMap((path, at) =>
      integersFrom(0, 50).flatMap((run) => {
        const [world, known] = [drawnWorld(path, 9000 + 7 * run + at), 3 + (run % 25)];
        const minReturn = run % 2 ? 1 : Math.max(1, world.values[0] / world.prices[known - 1][0]);
        return claimsAfter(world, known, { pricing: 'pay-as-bid', minReturn });
      }),
    );
    for (const isLikely of [true, false]) {
      const { claimed, won } = tally(claims.filter(({ chance }) => chance > 0.6 === isLikely));
      expect(Math.abs(claimed - won)).toBeLessThan(5);
    }
  });

  test.each([
    [
      'follows prices that have doubled',
      [...past.map((prices) => prices.map((price) => price / 2)), ...past.slice(0, 2)],
    ],
    ['passes over a mistyped price', [...past, [7012e6, 7012e6, 7012e6]]],
  ])('%s', (_, prices) => {
    const { ladder } = nextLadder({ values: [80, 78, 75], pricing: 'pay-as-bid', priceStep: 0.1 }, prices);
    expect(Math.abs(ladder[0] - 72)).toBeLessThan(3);
  });

  test('keeps to a budget, a return and a floor', () => {
    expect(ladderWith({ lot: 100, budget: 15_000 })).toMatchObject({
      ladder: [expect.any(Number), expect.any(Number), 0],
      maxPayment: expect.toSatisfy((total) => total > 14_000 && total <= 15_000),
    });
    expect(ladderWith({ minReturn: 1.15, alpha: 0 }).ladder[0]).toBeCloseTo(80 / 1.15, 1);
    expect(ladderWith({ floor: 76 }).ladder).toEqual([76, 76, 0]);
    expect(ladderWith({ floor: 80 }).expectedProfit).toBe(0);
  });

  test('bids its values, to a step, where a uniform price does not depend on them', () => {
    const { ladder, expectedPayment, expectedUnits } = ladderWith({ pricing: 'uniform-price' });
    expect(ladder.map(Math.round)).toEqual([80, 78, 75]);
    expect(expectedPayment / expectedUnits).toBeCloseTo(sum(past.map(([price]) => price)) / 40e6, 0);
  });
});
