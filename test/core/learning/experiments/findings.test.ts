import { describe, expect, test } from 'vitest';
import { randomNormal, seededRandom } from '../../../../src/core/base/random.js';
import { billingRatesOf } from '../../../../src/core/learning/experiments/billing-rate.js';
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

test('clicks that are still to come count', () => {
  // Of what is billable, 30% is billed in the end, a day later on average. 1 - 1/e of the first day's is still out.
  const billed = 300 * Math.exp(-1);
  const sums = { auctions: 1, billable: 1000, billed, charges: 100, chargeDelayDays: 100, filled: 1000 };
  const { served } = billingRatesOf([{ ...noSums(), ...sums, day: 0, strength: 1, isHoldout: false }], 1);
  expect(served).toBeCloseTo(0.3, 6);
});
