import { describe, expect, test } from 'vitest';
import {
  checkOutcome,
  chooseBid,
  ladderMicros,
  newAccount,
  openRound,
  settleRound,
  standingOf,
} from '../../../../src/core/bidding/autobidder/account.js';
import {
  hindsightUtilityMicros,
  utilityBoundMicros,
} from '../../../../src/core/bidding/autobidder/regret.js';
import { LEARNER_NAMES, planOf } from '../../../../src/core/bidding/autobidder/settings.js';
import { randomIndex, seededRandom } from '../../../../src/core/base/random.js';
import { sum } from '../../../../src/core/base/statistics.js';

const CONTEXTS = [
  [1, 0.8, 0.5],
  [0.6, 0.5, 0.1],
  [0.8, 0.7],
];
const BASE = { maxUnits: 3, priceStep: 0.1, maxValue: 1, alpha: 0.5, rounds: 1500, feedback: 'full' };
const LEARNERS = Object.entries(LEARNER_NAMES).flatMap(([feedback, names]) =>
  names.map((learner) => ({
    feedback,
    learner,
    ...(learner === 'known-contexts' && { contexts: CONTEXTS.map((values) => ({ values, weight: 1 })) }),
  })),
);

/** Plays against three uniform rivals. Outcomes arrive in a random order, with up to `delay` rounds open. */
function play(settings, { scale = 1, delay = 0, rivalScale = () => 0.8, onBid = () => {} } = {}) {
  const [plan, account, random] = [planOf({ ...BASE, ...settings }), newAccount(), seededRandom(5)];
  const open = [];
  for (let round = 0; round < plan.rounds; round++) {
    const valuesMicros = CONTEXTS[randomIndex(random, 3)].map((value) => Math.round(value * scale * 1e6));
    open.push(chooseBid(plan, account, valuesMicros));
    openRound(plan, account, open.at(-1));
    onBid(plan, account, open.at(-1));
    if (open.length <= delay) continue;
    const [bid] = open.splice(randomIndex(random, open.length), 1);
    const prices = [1, 2, 3]
      .map(() => Math.ceil(random() * rivalScale(round) * 1000) * 1000 * scale)
      .sort((a, b) => a - b);
    const unitsWon = ladderMicros(plan, bid).filter((price, unit) => price >= prices[unit]).length;
    settleRound(plan, account, bid, { unitsWon, pricesToBeatMicros: prices });
  }
  return { plan, account, utility: standingOf(plan, account).utilityMicros / 1e6 };
}

describe.each(LEARNERS)('$learner', (settings) => {
  test.each(['paced', 'plain'])('never overspends with %s pacing and late outcomes', (pacing) => {
    let [overspent, overbid] = [0, 0];
    const onBid = (plan, account, bid) => {
      const ladder = ladderMicros(plan, bid);
      overspent += account.spentMicros + account.heldMicros > plan.budgetMicros;
      overbid += ladder.some(
        (_, unit) => sum(ladder.slice(0, unit + 1)) > sum(bid.valuesMicros.slice(0, unit + 1)),
      );
    };
    const { account } = play({ ...settings, pacing, budget: 30, rounds: 400 }, { delay: 8, onBid });
    expect(overspent).toBe(0);
    expect(overbid > 0).toBe(settings.learner === 'unknown-contexts');
    expect(account.spentMicros).toBeGreaterThan(pacing === 'paced' ? 25e6 : 5e6);
    expect(Object.values(account.tables).every((table) => table.every(Number.isFinite))).toBe(true);
  });

  test('earns more than bids drawn at random', () => {
    const random = play({ learner: 'exponential-weights', rate: 1e-9 }).utility;
    expect(play(settings).utility).toBeGreaterThan(
      random * (settings.learner.endsWith('contexts') ? 1 : 1.15),
    );
  });
});

describe.each(['full', 'bandit'])('the default under %s feedback', (feedback) => {
  test('earns the same at any scale of money', () => {
    const at = (scale) =>
      play({ feedback, priceStep: scale / 10, maxValue: scale, budget: 400 * scale }, { scale }).utility /
      scale;
    expect(at(0.001) / at(1)).toBeCloseTo(1, 2);
    expect(at(1e6) / at(1)).toBeCloseTo(1, 2);
  });

  test('spends its budget and reports a regret near zero', () => {
    const { plan, account, utility } = play({ feedback, budget: 400 });
    expect(Number(account.spentMicros)).toBeGreaterThan(395e6);
    const best = hindsightUtilityMicros(plan, account.tables, plan.budgetMicros) / 1e6;
    expect(Math.abs(utility / best - 1)).toBeLessThan(0.05);
  });

  test('earns more than a learner that never forgets when prices double', () => {
    const market = { rivalScale: (round) => (round < 750 ? 0.35 : 0.7) };
    const learner = feedback === 'full' ? 'leader' : 'optimistic';
    expect(play({ feedback }, market).utility).toBeGreaterThan(
      1.01 * play({ feedback, learner }, market).utility,
    );
  });
});

test.each(['known-contexts', 'unknown-contexts'])('%s estimates wins without bias', (learner) => {
  const contexts = [
    [1, 0.5],
    [0.5, 0.5],
  ];
  const known = learner === 'known-contexts' && {
    contexts: contexts.map((values) => ({ values, weight: 1 })),
  };
  const plan = planOf({ ...BASE, maxUnits: 2, priceStep: 0.5, feedback: 'bandit', learner, ...known });
  const estimate = new Float64Array(6);
  for (const values of contexts) {
    const bids = new Map();
    for (let roundsBid = 0; roundsBid < 500; roundsBid++) {
      const bid = chooseBid(
        plan,
        { ...newAccount(), roundsBid },
        values.map((value) => value * 1e6),
      );
      bids.set(String(bid.levels), bid);
    }
    // With nothing learned, the legal bids are equally likely, and so are the three flat ones in exploration.
    const legal = values[0] === 1 ? ['0,0', '1,0', '1,1', '2,0', '2,1'] : ['0,0', '1,0', '1,1'];
    const share = known ? 0 : Math.cbrt(3 / (2 * plan.rounds));
    for (const [key, bid] of bids) {
      const chance = (legal.includes(key) * (1 - share)) / legal.length + ((key[0] === key[2]) * share) / 3;
      const account = newAccount();
      settleRound(plan, account, bid, { unitsWon: bid.levels.filter((level) => level >= 1).length });
      account.tables.wins.forEach((win, cell) => (estimate[cell] += (chance * win) / 2));
    }
  }
  expect([...estimate].map((win) => Number(win.toFixed(9)))).toEqual([0, 1, 1, 0, 1, known ? 0 : 1]);
});

test('finds the best expected utility of five units against five uniform rivals', () => {
  const plan = planOf({ ...BASE, maxUnits: 5, priceStep: 0.05 });
  const ways = [1, 5, 10, 10, 5, 1];
  const chances = Float64Array.from({ length: 105 }, (_, cell) => {
    const price = (cell % 21) / 20;
    return sum(
      ways.map(
        (count, beaten) => (beaten > cell / 21) * count * price ** beaten * (1 - price) ** (5 - beaten),
      ),
    );
  });
  const contexts = [0.4, 0.6, 0.8, 1].flatMap((top) =>
    [0.05, 0.15].map((slope) => ({
      weight: 1250,
      valuesMicros: [0, 1, 2, 3, 4].map((unit) => Math.round(1e6 * top * (1 - slope * unit))),
    })),
  );
  expect(utilityBoundMicros(plan, contexts, chances, Infinity) / 1e6).toBeCloseTo(10_317.42, 2);
  expect(utilityBoundMicros(plan, contexts, chances, 2500e6) / 1e6).toBeCloseTo(6536.1, 0);
});

test.each([
  [{ unitsWon: 3, pricesToBeatMicros: [0, 0] }, /unitsWon is more/],
  [{ unitsWon: 1 }, /pricesToBeat is required/],
  [{ unitsWon: 1, pricesToBeatMicros: [0] }, /each of the 2 units/],
  [{ unitsWon: 2, pricesToBeatMicros: [2e5, 1e5] }, /below the price before/],
  [{ unitsWon: 1, pricesToBeatMicros: [6e5, 7e5] }, /includes unit 1/],
  [{ unitsWon: 1, pricesToBeatMicros: [1e5, 2e5] }, /leaves out unit 2/],
])('refuses the outcome %j', (outcome, message) => {
  expect(() => checkOutcome(planOf(BASE), { levels: [5, 3], valuesMicros: [1e6, 1e6] }, outcome)).toThrow(
    message,
  );
});

test.each([
  [{ priceStep: 0.0001 }, /raise priceStep/],
  [{ priceStep: 2 }, /priceStep must be at most/],
  [{ maxValue: 2e9, priceStep: 1e9 }, /maxUnits times maxValue/],
  [{ learner: 'residual' }, /under full feedback/],
  [{ feedback: 'bandit', learner: 'known-contexts' }, /contexts/],
])('refuses the settings %j', (settings, message) => {
  expect(() => planOf({ ...BASE, ...settings })).toThrow(message);
});
