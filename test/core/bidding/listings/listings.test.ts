import { describe, expect, test } from 'vitest';
import { seededRandom } from '../../../../src/core/base/random.js';
import { sum } from '../../../../src/core/base/statistics.js';
import { ClickRates } from '../../../../src/core/bidding/listings/click-rates.js';
import { ListingsModel } from '../../../../src/core/bidding/listings/listings-model.js';
import { campaignSums, type Conditions, planFor } from '../../../../src/core/bidding/listings/pacing.js';
import { type Row, Sums } from '../../../../src/core/bidding/listings/sums.js';
import { type Forecast, Traffic } from '../../../../src/core/bidding/listings/traffic.js';
import { Account } from '../../../../src/core/campaigns/account.js';
import { exchange, InProcess, scorePacing, START_DAY } from './support.js';

const SMALL = {
  sellers: 20,
  categories: 1,
  searchesPerDay: 2500,
  itemsPerSearch: 8,
  clickRate: 0.15,
  budgetScale: 1,
};

const unsharedOf = (sums: Sums<string>) => [...sums.takeUnshared()].map(([key, row]) => [key, ...row] as Row);

test('sums halve in their half-lives, in whatever order they are merged', () => {
  const rows: Row[] = [
    ['a', 10, 8, 8],
    ['a', 12, 1, 1],
    ['a', 11, 4, 4],
  ];
  for (const order of [rows, rows.toReversed()]) {
    const sums = new Sums({ quick: 1, slow: 2 });
    for (const row of order) sums.merge(row);
    expect(sums.read('a', 13).quick).toBeCloseTo(1 + 0.5 + 1);
    expect(sums.read('a', 14).slow).toBeCloseTo(2 + 0.5 + Math.SQRT2);
    sums.forgetFaded(21);
    expect(sums.rows.size).toBe(0);
  }
});

test("the forecast has the days' shape at today's level, and passes over days without traffic", () => {
  const traffic = new Traffic();
  const run = (day: number, hours: number, level: number) => {
    for (let hour = 0; hour < hours; hour++)
      for (let count = level * (hour < 18 ? 10 : 100); count > 0; count--) traffic.count(day + hour / 24);
    for (const row of unsharedOf(traffic.hours)) traffic.hours.merge(row);
  };
  for (const day of [100, 101]) run(day, 24, 1);
  expect(traffic.forecast(104)(104.75, 105)).toBeCloseTo(600, -1);
  expect(traffic.forecast(104)(104, 107) / 780).toBeCloseTo(3, 1);
  run(104, 20, 2);
  expect(traffic.forecast(104 + 20 / 24)(104 + 20 / 24, 105) / 400).toBeGreaterThan(1.85);
});

describe('a plan', () => {
  const goal = {
    dailyBudgetMicros: 100e6,
    budgetMicros: Infinity,
    targetReturn: undefined,
    fromDay: 0,
    toDay: Infinity,
    spentTodayMicros: 40e6,
    spentMicros: 0,
    pendingMicros: 0,
  };
  const sums = {
    ...campaignSums().read('', 0),
    wins: 1e4,
    expectedClicks: 400,
    expectedMicros: 400e6,
    clickedMicros: 400e6,
    pressure: 1000,
  };
  const planAtNoon = (forecast: Forecast) => planFor(goal, sums, { day: 0.5, forecast } as Conditions);

  test('spreads what is left, and keeps some for later hours only if they have traffic', () => {
    const even = planAtNoon((fromDay, toDay) => 1200 * (toDay - fromDay));
    // In full it would spend 240, and 60 are left.
    expect(even.multiplier).toBeCloseTo(Math.sqrt(60 / 240), 1);
    expect(even.ceilingMicros).toBeLessThan(98e6);
    expect(planAtNoon((fromDay) => (fromDay <= 0.5 ? 600 : 0)).ceilingMicros).toBe(Infinity);
  });
});

describe('a target return', () => {
  // A sale is worth 40 and follows a tenth of clicks, so at a target of 4 a click is worth 1.
  const market = { day: 0, costPerPrice: 1, salesPerClick: 0.1, salesPerClickMicros: 4e6 } as Conditions;
  const goal: any = { dailyBudgetMicros: Infinity, toDay: Infinity, targetReturn: 4 };
  const capWith = (sums: object) =>
    planFor(goal, { ...campaignSums().read('', 0), ...sums }, market).capMicros! / 1e6;

  test('waits for the purchases of a new campaign, and has an older one meet it without them', () => {
    const waiting = { expectedClicks: 100, pendingClicks: 20, surplusMicros: -20e6 };
    expect(capWith({ ...waiting, clicks: 20 })).toBeCloseTo(1);
    expect(capWith({ ...waiting, clicks: 1020, sales: 100, salesMicros: 4000e6 })).toBeLessThan(0.65);
  });

  test('lets a campaign that was priced out try again, until it has lost a few sales', () => {
    const unlucky = { clicks: 30, surplusMicros: -30e6 };
    expect(capWith({ ...unlucky, expectedClicks: 30 })).toBeLessThan(0.3);
    expect(capWith(unlucky)).toBeGreaterThan(0.75);
    expect(capWith({ ...unlucky, surplusMicros: -70e6 })).toBeCloseTo(0.25);
  });
});

describe('click rates', () => {
  /** Shows ads and fits. `slotOf` gives an ad's slot in each round, and the second slot really has half the clicks. */
  function learned(chances: Record<string, number>, slotOf: (ad: number, round: number) => number) {
    const [rates, random] = [new ClickRates(), seededRandom(1)];
    for (let round = 0; round < 4000; round++)
      for (const [ad, [name, chance]] of Object.entries(chances).entries()) {
        const [category, bidder] = name.split('/');
        const placement = { category, bidder, item: name, slot: slotOf(ad, round), weight: 1 };
        rates.countImpression(placement, 0);
        if (random() < chance / (1 + placement.slot)) rates.countClick(placement, 0);
      }
    for (const row of unsharedOf(rates.ads)) rates.merge(row);
    for (const row of unsharedOf(rates.slotClicks)) rates.slotClicks.merge(row);
    for (let fits = 0; fits < 12; fits++) Array.from(rates.fit(0));
    return rates;
  }

  test('are free of position, even where the weights that were given are wrong', () => {
    const rates = learned({ 'c/a/1': 0.3, 'c/b/1': 0.3 }, (ad, round) => (round % 5 === 0 ? 1 - ad : ad));
    // Their plain rates are 0.27 and 0.18. The bounds are about three standard errors.
    expect(Math.abs(rates.qualityOf('a', 'c/a/1', 'c', 0) - 0.3)).toBeLessThan(0.03);
    expect(Math.abs(rates.qualityOf('b', 'c/b/1', 'c', 0) - 0.3)).toBeLessThan(0.04);
    expect(Math.abs(rates.slotEffects[1] - 0.5)).toBeLessThan(0.08);
  });

  test("start a new ad from its seller's and its category's, and rank it above a known ad of that rate", () => {
    const names = ['hats', 'shoes'].flatMap((category) =>
      ['a', 'b'].flatMap((bidder) => [1, 2, 3].map((item) => `${category}/${bidder}/${item}`)),
    );
    const chanceOf = (name: string) =>
      0.04 * (name.startsWith('hats') ? 1 : 2) * (name.includes('/a/') ? 1 : 3);
    const rates = learned(Object.fromEntries(names.map((name) => [name, chanceOf(name)])), () => 0);
    for (const name of ['hats/a/new', 'shoes/a/new', 'shoes/b/new']) {
      const [category, bidder] = name.split('/');
      expect(Math.abs(rates.qualityOf(bidder, name, category, 0) / chanceOf(name) - 1)).toBeLessThan(0.25);
    }
    expect(rates.qualityOf('a', 'new', 'hats')).toBeGreaterThan(
      1.2 * rates.qualityOf('a', 'hats/a/1', 'hats'),
    );
  });

  test('do not rise when a seller moves its ad to a better category', () => {
    const names = ['hats', 'shoes'].flatMap((category) =>
      [1, 2, 3, 4].map((item) => `${category}/a/${item}`),
    );
    const rates = learned(Object.fromEntries(names.map((name) => [name, name < 'i' ? 0.02 : 0.2])), () => 0);
    const before = rates.qualityOf('a', 'hats/a/1', 'hats');
    expect(rates.qualityOf('a', 'hats/a/1', 'shoes')).toBe(before);
    for (let count = 0; count < 10; count++)
      rates.countImpression({ category: 'shoes', bidder: 'a', item: 'hats/a/1', slot: 0, weight: 1 }, 0);
    for (const row of unsharedOf(rates.ads)) rates.merge(row);
    expect(rates.qualityOf('a', 'hats/a/1', 'shoes') / before).toBeCloseTo(1, 1);
    Array.from(rates.fit(0));
    expect(rates.qualityOf('a', 'hats/a/1', 'shoes') / before).toBeCloseTo(1, 1);
  });

  test('count impressions where a market reports them, and wins where it does not', () => {
    const win: any = {
      campaign: { name: 'c', settings: {} },
      bidder: 'a',
      item: 'boot',
      slot: 0,
      weight: 1,
      costMicros: 1,
    };
    const rateWith = (isReported: boolean) => {
      const model = new ListingsModel('click');
      for (let at = 0; at < 4000; at++) {
        model.count('sale', win, 0);
        if (isReported && at % 2 === 0) model.count('impression', win, 0);
        if (at % 10 === 0) model.count('click', win, 0);
        if (at % 20 === 19) exchange([model], 0);
      }
      return model.rates.chanceOf(win);
    };
    expect(rateWith(true)).toBeCloseTo(0.2, 2);
    expect(rateWith(false)).toBeCloseTo(0.1, 2);
  });
});

describe('an ad with a target and no price', () => {
  const campaignOf = (name: string, targetReturn: number): any => ({
    name,
    settings: { targetReturn },
    startsAtMs: -Infinity,
    endsAtMs: Infinity,
    spending: { account: new Account(name) },
  });

  /** What a new campaign bids once it is winning, after another's 1,000 clicks at 0.50, and these sales. */
  function bidAfter(sales: number[], targetReturn = 4) {
    const [model, other] = [new ListingsModel('click'), campaignOf('other', 4)];
    const win: any = { campaign: other, bidder: 'a', item: 'boot', slot: 0, weight: 1, costMicros: 5e5 };
    for (let count = 0; count < 1000; count++) model.count('click', win, 0);
    for (const sale of sales) {
      exchange([model], 0);
      model.countPurchase(other, 'boot', 1e6 * sale, 0, 0);
    }
    model.pacer.sums.add('new', 0, { expectedClicks: 1e4 });
    exchange([model], 0);
    return bidOf(model, campaignOf('new', targetReturn));
  }

  function bidOf(model: ListingsModel, campaign: any, item = 'boot') {
    const pattern = campaign.spending.account.forecast.pattern(0.03, 0);
    const now = {
      day: 0,
      nowMs: 0,
      floorMicros: 0,
      moment: { day: 0, dayLeftMs: 864e5, forecastMs: 0, pattern },
    };
    return model.pacer.priceMicrosOf({ campaign, item } as any, now)! / 1e6;
  }

  test('bids little more after one absurd sale, even the first', () => {
    const sales = Array<number>(50).fill(40);
    expect(bidAfter(sales)).toBeCloseTo(0.5);
    for (const forged of [
      [...sales, 4e9],
      [4e9, ...sales],
    ])
      expect(bidAfter(forged)).toBeLessThan(0.65);
  });

  test('learns of dear sales after a few', () => {
    expect(bidAfter(Array<number>(50).fill(4000), 400)).toBeGreaterThan(0.48);
  });

  test("bids by each item's worth, and for a new item by the campaign's, also from a snapshot", () => {
    const [model, campaign] = [new ListingsModel('click'), campaignOf('own', 4)];
    const sales = { boot: [100, 20], coat: [100, 60], sock: [25, 20] };
    for (const [item, [count, amount]] of Object.entries(sales)) {
      const win: any = { campaign, bidder: 'a', item, slot: 0, weight: 1, costMicros: 7e5 };
      for (let click = 0; click < 1000; click++) model.count('click', win, 0);
      for (let sale = 0; sale < count; sale++) model.countPurchase(campaign, item, 1e6 * amount, 0, 0);
    }
    exchange([model], 0);
    const restored = new ListingsModel('click');
    for (const news of model.snapshot(2)) restored.merge(JSON.parse(JSON.stringify(news)));
    exchange([restored], 0);
    for (const each of [model, restored]) {
      const over = (item: string) => bidOf(each, campaign, item) / bidOf(each, campaign, 'boot');
      // A click brings 2, 6 and 0.5, and 2.83 on average.
      expect(over('coat')).toBeCloseTo(3, 0);
      expect(over('sock')).toBeCloseTo(0.3, 1);
      expect(over('new')).toBeCloseTo(1.42, 1);
    }
  });

  test('bids at most twenty times what clicks cost', () => {
    expect(bidAfter([40], 1e-6)).toBe(10);
  });
});

describe('a simulated marketplace', () => {
  test('is paced by three replicas, which agree, and a snapshot restores what they know', () => {
    const run = new InProcess(SMALL, 1, { replicas: 3, updatesPerDay: 96 }).run(5);
    const { days, spent, lasts, ofBestClicks } = scorePacing(run.pacedDays());
    expect(days).toBeGreaterThan(5);
    expect(spent).toBeGreaterThan(0.97);
    expect(lasts).toBeGreaterThan(0.8);
    expect(ofBestClicks).toBeGreaterThan(0.9);

    const restored = new ListingsModel('click');
    for (const news of run.models[0].snapshot(7)) restored.merge(JSON.parse(JSON.stringify(news)));
    for (const model of [restored, run.models[2]])
      expect([...model.snapshot(1000)]).toEqual([...run.models[0].snapshot(1000)]);
  });

  test('spreads a total budget over its days, by their traffic', () => {
    const endsAt = new Date((START_DAY + 5) * 86_400_000).toISOString();
    const edit = ({ ads }: any) => ({ budget: 40 * ads[0].price, endsAt });
    const { world } = new InProcess({ ...SMALL, sellers: 6, budgetShare: 0, targetShare: 0 }, 2, {
      edit,
    }).run(6);
    for (const [name, { ads }] of world.campaigns) {
      const shares = [0, 1, 2, 3, 4, 5].map(
        (day) => world.bookedDay(name, day).billedMicros / 40e6 / ads[0].price!,
      );
      expect(sum(shares)).toBeGreaterThan(0.9);
      expect(Math.min(...shares.slice(1, 5))).toBeGreaterThan(0.1);
      expect(Math.max(...shares)).toBeLessThan(0.33);
    }
  });

  test("shows a caller's true qualities as calibrated, and equal ones as not", () => {
    const ratioWith = (rates: 'true' | 'equal') => {
      const bands = new InProcess(SMALL, 3, { rates }).run(2).models[0].calibrationAt(START_DAY + 2);
      return (
        sum(bands.map(({ clicks }) => clicks)) / sum(bands.map(({ predictedClicks }) => predictedClicks))
      );
    };
    expect(Math.abs(ratioWith('true') - 1)).toBeLessThan(0.1);
    expect(ratioWith('equal')).toBeLessThan(0.5);
  });
});
