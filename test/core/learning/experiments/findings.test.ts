import { describe, expect, test } from 'vitest';
import { randomNormal, seededRandom } from '../../../../src/core/base/random.js';

import { firstPlan, nextPlan } from '../../../../src/core/learning/experiments/controller.js';
import { historyOf } from '../../../../src/core/learning/experiments/days.js';
import { Findings } from '../../../../src/core/learning/experiments/findings.js';
import { noSums, STRENGTHS, type Totals } from '../../../../src/core/learning/experiments/totals.js';

const AUCTIONS = 1000;
const GAINS = [0, 0.08, 0.11, 0.12];
const LOST_SALES = [0, 0.005, 0.03, 0.1];

interface Buyers {
  /** The share of the gain that they take back, and the gain that they take away with each lost sale. */
  takeBack?: number;
  perLostSale?: number;
  noise?: number;
  /** -1 for a market whose owner pays. */
  sign?: number;
  recur?: boolean;
  everyDays?: number;
  dayCount?: number;
}

/** Days whose true effect is known, with a weekly shape, a trend, and buyers who move overnight. */
function run(seed: number, buyers: Buyers) {
  const {
    takeBack = 0,
    perLostSale = 0,
    noise = 0.02,
    sign = 1,
    recur = true,
    everyDays = 1,
    dayCount = 60,
  } = buyers;
  const random = seededRandom(seed);
  const totals: Totals[] = [];
  const plans = [];
  let [plan, fall, truth, never] = [firstPlan(0), 0, 0, 0];
  for (let day = 0; day < dayCount; day++) {
    if (day >= plan.untilDay) plan = nextPlan(plan, new Findings(totals, day, recur), random);
    plans.push(plan);
    if (day % everyDays !== 0) continue;
    const at = STRENGTHS.indexOf(plan.strength);
    const usual =
      sign * 500 * Math.exp(noise * randomNormal(random) + 0.003 * day + (day % 7 > 4 ? -0.2 : 0));
    const plain = usual * Math.exp(-sign * fall);
    const gains = GAINS.map((gain) => plain + gain * Math.abs(plain));
    const gain = gains[at];
    const replays = at > 0 && {
      replayed: AUCTIONS,
      replayedGains: gains,
      replayedFills: LOST_SALES.map((lost) => AUCTIONS * (1 - lost)),
    };
    const sums = { auctions: AUCTIONS, bids: 3 * AUCTIONS, gain, billable: gain, billed: Math.abs(gain) };
    totals.push({ ...noSums(), ...sums, ...replays, day, strength: plan.strength, isHoldout: false });
    truth += gain - usual;
    never += Math.abs(usual);
    fall += 0.6 * (takeBack * GAINS[at] + perLostSale * LOST_SALES[at] - fall);
  }
  return { findings: new Findings(totals, dayCount, recur), totals, plans, truth, never };
}

describe('what was added', () => {
  test.each([
    {},
    { takeBack: 0.5 },
    { takeBack: 0.95 },
    { takeBack: 0.6, perLostSale: 1 },
    { takeBack: 0.5, sign: -1 },
  ])('lies in a narrow interval, for buyers %j', (buyers) => {
    const held = [1, 2, 3, 4, 5, 6].filter((seed) => {
      const { findings, truth, never } = run(seed, buyers);
      const { low, high } = findings.added()!;
      expect(high - low).toBeLessThan(0.07 * never);
      return low <= truth && truth <= high;
    });
    expect(held.length).toBeGreaterThanOrEqual(5);
  });

  test('is null until there are days on both sides', () => {
    const { totals } = run(1, {});
    const after = (days: number) => new Findings(totals.slice(0, days), days, true).added();
    expect([after(0), after(4), after(6)]).toEqual([null, null, null]);
    expect(after(7)).not.toBeNull();
  });

  test('is not read from the days before the first model', () => {
    const { totals } = run(1, {});
    const before = Array.from({ length: 60 }, (_, day) => ({ ...totals[5], day: day - 60 }));
    const findings = new Findings([...before, ...totals.slice(0, 4)], 4, true);
    expect(findings.added()).toBeNull();
    expect(nextPlan(firstPlan(0), findings, seededRandom(1))).toMatchObject({
      phase: 'measuring',
      strength: 0,
    });
  });

  test('adds up over periods', () => {
    const { findings } = run(1, { takeBack: 0.5 });
    const parts = findings.added(0, 20)!.estimate + findings.added(20, 60)!.estimate;
    expect(parts).toBeCloseTo(findings.added()!.estimate, 6);
  });

  test('is exact, and costs no day off, where bidders do not recur', () => {
    const { findings, truth, plans } = run(1, { recur: false });
    expect(findings.added()!.estimate).toBeCloseTo(truth, 6);
    expect(plans.every(({ strength }) => strength === 1)).toBe(true);
  });
});

describe('the controller', () => {
  const laterDaysAt = (buyers: Buyers, wanted: number) =>
    run(1, buyers).plans.filter(({ strength }, day) => day >= 30 && strength === wanted).length;

  test('stops taking days off once it is plain that buyers do not react', () => {
    const daysOff = run(1, { noise: 0.005 }).plans.filter(({ strength }) => strength === 0);
    expect(daysOff.length).toBeLessThanOrEqual(10);
    expect(laterDaysAt({ noise: 0.005 }, 1)).toBe(30);
  });

  test('takes a short turn each way and then a long one, within four weeks', () => {
    const { plans } = run(1, { takeBack: 0.5, noise: 0.08 });
    const turns = plans.map(({ strength }) => (strength > 0 ? 'on' : 'off')[1]).join('');
    expect(turns).toMatch(/^n{4}f{4,5}n{8}f{8}n+$/);
    expect(plans[28].phase).toBe('settled');
  });

  test('goes on measuring a market that sells once a week, until it has an answer', () => {
    const { findings, plans } = run(1, { everyDays: 7, dayCount: 120 });
    expect(findings.added()).not.toBeNull();
    expect(plans.at(-1)!.phase).toBe('settled');
  });

  test('presses less where lost sales drive buyers away', () => {
    expect(laterDaysAt({ takeBack: 0.4, perLostSale: 1.5, noise: 0.01 }, 0.5)).toBeGreaterThanOrEqual(25);
  });

  test('keeps the model out where every strength loses, and tries it again', () => {
    const { plans, totals } = run(1, { takeBack: 1.6, noise: 0.005 });
    const losing = plans.filter(({ phase }) => phase === 'losing');
    expect(losing.length).toBeGreaterThan(20);
    expect(losing.every(({ strength }) => strength === 0)).toBe(true);
    expect(plans.filter(({ strength }) => strength === 0.5).length).toBeGreaterThanOrEqual(8);
    const later = nextPlan(losing[0], new Findings(totals, losing[0].untilDay + 35, true), seededRandom(1));
    expect(later).toMatchObject({ phase: 'losing', strength: 0.5 });
  });
});

test('the holdout stands in for replays that it contradicts', () => {
  const day = (gainWithout: number): Totals[] => [
    // Bidders under the floor stayed silent, so the replay finds half of the revenue.
    {
      ...noSums(),
      day: 0,
      strength: 1,
      isHoldout: false,
      auctions: 10_000,
      gain: 11_000,
      gainSquares: 20_000,
      replayed: 10_000,
      replayedGains: [5_500, 8_000, 10_000, 11_000],
    },
    { ...noSums(), day: 0, strength: 0, isHoldout: true, auctions: 500, gain: gainWithout, gainSquares: 900 },
  ];
  expect(historyOf(day(275)).measuredBy).toBe('replay');
  const { measuredBy, days } = historyOf(day(500));
  expect(measuredBy).toBe('holdout');
  expect(days[0].plainGain).toBeCloseTo(10_500, 6);
});

describe('billed money', () => {
  /** Days on which the model gains a tenth and loses a fifth of the sales. `rateOf` gives the share that is billed. */
  function findingsWith(
    rateOf: (day: number, isServed: boolean) => number,
    { cost = 0, delayDays = 0 } = {},
  ) {
    const totals: Totals[] = [];
    let truth = 0;
    for (let day = 0; day < 30; day++) {
      const isOn = day < 4 || (day >= 8 && day < 16) || day >= 24;
      const sale = (isServed: boolean, auctions: number) => {
        const filled = auctions * (isServed ? 0.8 : 1);
        const billable = auctions * (isServed ? 3.3 : 3);
        const billed = billable * rateOf(day, isServed);
        return {
          auctions,
          filled,
          billable,
          billed,
          gain: billable - cost * filled,
          net: billed - cost * filled,
        };
      };
      for (const [isServed, count] of isOn
        ? ([
            [true, 19_000],
            [false, 1_000],
          ] as const)
        : ([[false, 20_000]] as const)) {
        const [{ net, ...sums }, plain] = [sale(isServed, count), sale(false, count)];
        truth += net - plain.net;
        // Delays are exponential, and auctions are spread over their day.
        const arrived =
          1 - delayDays * Math.exp((day - 29) / (delayDays || 1)) * (1 - Math.exp(-1 / delayDays));
        const charges = (arrived * sums.filled * sums.billed) / sums.billable;
        const replays = isServed && {
          replayed: count,
          replayedGains: [plain.gain, sums.gain, sums.gain, sums.gain],
          replayedFills: [plain.filled, sums.filled, sums.filled, sums.filled],
        };
        const billing = { billed: arrived * sums.billed, charges, chargeDelayDays: delayDays * charges };
        totals.push({
          ...noSums(),
          ...sums,
          ...replays,
          ...billing,
          day,
          strength: isServed ? 1 : 0,
          isHoldout: isOn && !isServed,
        });
      }
    }
    return { said: new Findings(totals, 30, false).added()!.estimate, truth };
  }

  test.each([
    ['clicks halve on both sides', (day) => (day < 24 ? 0.4 : 0.2), {}],
    ['a served day is voided', (day) => (day === 10 ? 0 : 1), {}],
    ['a day off is refunded', (day) => (day === 5 ? 0 : 1), {}],
    ['clicks are first sent in the second week', (day) => (day < 8 ? 0 : 0.3), {}],
    ["the model's winners are clicked less", (_, isServed) => (isServed ? 0.4 : 0.5), {}],
    ["none of the model's wins is billed", (_, isServed) => (isServed ? 0 : 1), {}],
    ['the seller has a cost', () => 0.5, { cost: 1 }],
    ['clicks are still to come', () => 0.3, { delayDays: 2 }],
  ])('gives the truth when %s', (_, rateOf, options) => {
    const { said, truth } = findingsWith(rateOf, options);
    expect(said / truth).toBeCloseTo(1, 3);
  });
});
