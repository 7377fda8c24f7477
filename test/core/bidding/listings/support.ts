// Runs a simulated marketplace in process, on the code that bids and keeps budgets in the service, and scores it.
import {
  type MarketplaceWorld,
  type Search,
  type ShopperEvent,
  type SimulatedCampaign,
  SimulatedMarketplace,
} from '../../../../src/core/analysis/simulation/marketplace.js';
import { getOrCreate } from '../../../../src/core/base/groups.js';
import { hashText } from '../../../../src/core/base/hash.js';
import { toMicros } from '../../../../src/core/base/money.js';
import { randomNormal, type Random, seededRandom } from '../../../../src/core/base/random.js';
import { mean, sum } from '../../../../src/core/base/statistics.js';
import { ListingsModel, type ListingWin } from '../../../../src/core/bidding/listings/listings-model.js';
import { book, type Budget } from '../../../../src/core/campaigns/budget.js';
import { trafficOfClick, trafficOfWin } from '../../../../src/core/campaigns/click-forecast.js';
import { entriesFor } from '../../../../src/core/campaigns/entries.js';
import { clearAuction } from '../../../../src/core/formats/single-price/clearing/clear.js';
import { withAds } from '../../../../src/core/formats/single-price/terms/ads.js';
import { ReserveRule } from '../../../../src/core/formats/single-price/terms/rules.js';
import { Calendar, DAY_MS } from '../../../../src/service/markets/calendar.js';
import { MarketCampaigns, termsOf } from '../../../../src/service/campaigns/market-campaigns.js';

const SETTINGS = { format: 'second-price', priceUnit: 'click', floor: 0.02 } as any;
/** 2027-01-04. */
export const START_DAY = 20_822;
const FIRST_SCORED_DAY = 2;

type Ad = {
  bidder: string;
  campaign: string;
  item: string;
  payment: number;
  win: ListingWin;
  weight: number;
};

export interface Rules {
  updatesPerDay?: number;
  replicas?: number;
  /** With any but `learned`, searches give each item's quality. */
  rates?: 'learned' | 'true' | 'equal';
  /** A learned reserve, and the share of searches that go without it. */
  reserve?: number;
  holdoutShare?: number;
  isSplit?: boolean;
  /** The log deviations of a further factor in each item's price, and in each order's. */
  itemSpread?: number;
  orderSpread?: number;
  edit?(campaign: SimulatedCampaign): object;
}

export function exchange(models: ListingsModel[], day: number) {
  for (const news of models.flatMap((model) => model.takeNews(1000)))
    for (const model of models) model.merge(news);
  for (const model of models) Array.from(model.update(day));
}

export class InProcess {
  readonly world: SimulatedMarketplace<Ad>;
  readonly models: ListingsModel[];
  /** The last two are expectations under the true rates: revenue, and the clicks' worth at the sellers' prices. */
  readonly totals = { clicks: 0, revenue: 0, worth: 0 };
  /** Searches and their expected revenue from the third day, with the reserve and without it. */
  readonly arms = [
    { searches: 0, revenue: 0 },
    { searches: 0, revenue: 0 },
  ];
  steps = 0;
  private readonly updatesPerDay: number;
  private readonly market: any;
  private readonly own = new MarketCampaigns();
  private readonly budgets = new Map<string, Budget>();
  private readonly hindsight = new Hindsight();
  /** By campaign, today's searches that named one of its items, and those whose first slot it won. */
  private readonly leads = new Map<string, { called: number; first: number }>();
  private readonly random: Random;
  private day = 0;
  private turn = 0;

  constructor(
    world: Partial<MarketplaceWorld>,
    seed: number,
    readonly rules: Rules = {},
  ) {
    this.world = new SimulatedMarketplace(world, seed);
    this.random = seededRandom(1000 + seed);
    for (const item of this.world.items.values()) item.price = this.spread(item.price, rules.itemSpread);
    this.updatesPerDay = rules.updatesPerDay ?? 24;
    this.models = Array.from({ length: rules.replicas ?? 1 }, () => new ListingsModel('click'));
    const nowMs = () => Math.round((START_DAY + this.day) * DAY_MS);
    this.market = {
      settings: SETTINGS,
      calendar: new Calendar('UTC'),
      nowMs,
      clock: this.updatesPerDay === 24,
    };
    for (const [name, simulated] of this.world.campaigns) {
      const { ads, ...settings }: any = { ...simulated, ...rules.edit?.(simulated) };
      const row = {
        name,
        bidder: settings.bidder,
        revision: 1,
        settings: JSON.stringify(settings),
        ads: JSON.stringify(ads),
      };
      Array.from(this.own.apply([row], this.market));
      const [limitNanos, dailyLimitNanos] = [settings.budget, settings.dailyBudget].map((amount) =>
        amount === undefined ? null : BigInt(1000 * toMicros(amount)),
      );
      this.budgets.set(name, {
        limitNanos,
        dailyLimitNanos,
        spentNanos: 0n,
        day: 0,
        daySpentNanos: 0n,
        waivedNanos: 0n,
      });
      this.own.campaigns.get(name)!.spending.account.update(this.budgets.get(name)!, ++this.turn);
    }
  }

  /** One update, and the events and searches up to the next. */
  advance(isSelling = true) {
    if (this.steps % this.updatesPerDay === 0) this.leads.clear();
    this.day = this.steps++ / this.updatesPerDay;
    const searches = this.world.searches(this.day, this.steps / this.updatesPerDay);
    if (!isSelling) return;
    exchange(this.models, START_DAY + this.day);
    for (const event of this.world.eventsDue(this.day)) this.report(event);
    for (const search of searches) this.sell(search);
  }

  run(days: number) {
    while (this.steps < days * this.updatesPerDay) this.advance();
    return this;
  }

  /** Each day, from the third, of each campaign that could have spent half as much again as its daily budget. */
  pacedDays() {
    return [...this.world.campaigns].flatMap(([campaign, { dailyBudget = Infinity }]) =>
      (this.hindsight.steps.get(campaign) ?? []).flatMap((steps, day) => {
        if (sum(steps.map(({ cost }) => cost)) < 1.5 * dailyBudget) return [];
        const booked = this.world.bookedDay(campaign, day);
        const spent = booked.billedMicros / toMicros(dailyBudget);
        const lasts = spent < 0.97 || booked.lastBilledDay % 1 > 21.999 / 24;
        return { ...booked, spent, lasts, bestClicks: clicksWithin(steps, dailyBudget) };
      }),
    );
  }

  /** Each campaign's return so far over its target, of those with a hundred sales, and its share of the last day's first slots. */
  returns() {
    return [...this.world.books].flatMap(([campaign, days]) => {
      const total = (key: 'sales' | 'salesMicros' | 'billedMicros') => sum(days.flatMap((day) => day[key]));
      const { targetReturn } = this.world.campaigns.get(campaign)!;
      if (!targetReturn || total('sales') < 100) return [];
      const { called, first } = this.leads.get(campaign)!;
      return {
        share: total('salesMicros') / total('billedMicros') / targetReturn,
        firstShare: first / called,
      };
    });
  }

  private spread(price: number, logDeviation = 0) {
    return (
      Math.ceil(
        100 * price * Math.exp(logDeviation * randomNormal(this.random) - logDeviation ** 2 / 2) - 1e-6,
      ) / 100
    );
  }

  private nextModel() {
    return this.models[++this.turn % this.models.length];
  }

  private sell(search: Search) {
    const { world, own, market, rules } = this;
    const [model, day] = [this.nextModel(), START_DAY + this.day];
    const givenFor = (id: string) =>
      ({ learned: undefined, true: world.chanceOf(id, 0), equal: 1 })[rules.rates ?? 'learned'];
    const sent = {
      ...search,
      items: search.items.map(({ id }) => ({ id, quality: givenFor(id) })),
      bids: [],
    };
    const moment = own.momentOf(market);
    const { reserve = 0, holdoutShare = 0, isSplit } = rules;
    const isHoldout = hashText(search.id) < holdoutShare * 2 ** 32;
    const arm = isSplit ? { isHoldout, holdoutShare } : undefined;
    const tally = this.day >= FIRST_SCORED_DAY ? this.arms[Number(isHoldout)] : { searches: 0, revenue: 0 };
    tally.searches++;
    const bidder = model.bidderFor(sent, {
      arm,
      day,
      nowMs: market.nowMs(),
      moment,
      floorMicros: toMicros(SETTINGS.floor),
    });
    const auction = withAds(
      sent,
      entriesFor(sent, own.ads.search(sent), {
        bidder,
        terms: termsOf(market),
        moment,
        takesNoRisk: false,
        mayRepeat: !market.clock,
      }),
    );
    const learned =
      reserve && !isHoldout ? { ranking: { ruleFor: () => new ReserveRule(toMicros(reserve)) } } : null;
    const { trace } = clearAuction(auction, SETTINGS, learned);
    own.countAuction(market);
    const winners = trace.won.map((at, slot): Ad => {
      const { bidder: seller, campaign: name, item, quality, price } = auction.bids[at] as any;
      const [campaign, costMicros, weight] = [
        own.campaigns.get(name)!,
        trace.paid[slot],
        search.positions[slot],
      ];
      const category = campaign.ads[0].categories![0];
      const win = {
        campaign,
        bidder: seller,
        item,
        category,
        slot,
        weight,
        costMicros,
        givenQuality: givenFor(item),
      };
      own.addTraffic(campaign, trafficOfWin(quality * weight, 1000 * costMicros), moment);
      model.count('sale', win, day);
      model.count('impression', win, day);
      this.totals.revenue += (world.chanceOf(item, slot) * costMicros) / 1e6;
      tally.revenue += (world.chanceOf(item, slot) * costMicros) / 1e6;
      this.totals.worth += world.chanceOf(item, slot) * price;
      return {
        bidder: seller,
        campaign: name,
        item,
        payment: costMicros / 1e6,
        win,
        weight: quality * weight,
      };
    });
    for (const name of new Set(own.ads.search(sent).ads.map(({ campaign }) => campaign.name))) {
      const lead = getOrCreate(this.leads, name, () => ({ called: 0, first: 0 }));
      lead.called++;
      lead.first += Number(name === winners[0]?.campaign);
    }
    model.countAuction(
      winners.map(({ win }) => win),
      day,
      arm,
    );
    if (this.day >= FIRST_SCORED_DAY) {
      const paced: Candidate[] = [];
      own.ads.search(sent).ads.forEach((ad) => {
        const { name, settings } = ad.campaign;
        if (settings.dailyBudget)
          paced.push({
            campaign: name,
            item: ad.item,
            price: ad.priceMicros! / 1e6,
            quality: bidder.qualityOf(ad, givenFor(ad.item))!,
          });
      });
      this.hindsight.add(world, paced, auction.bids as Candidate[], Math.floor(this.day));
    }
    for (const click of world.show(search, winners, this.day)) this.report(click);
  }

  private report(event: ShopperEvent<Ad>) {
    const [model, day, { win }] = [this.nextModel(), START_DAY + this.day, event.ad];
    if (event.type === 'purchase') {
      event.items[0].price = this.spread(event.items[0].price, this.rules.orderSpread);
      const [{ quantity, price }] = event.items;
      model.countPurchase(win.campaign, win.item, quantity * toMicros(price), day, this.day - event.causeDay);
      return this.world.book(event, this.day);
    }
    const budget = this.budgets.get(event.ad.campaign)!;
    const nanos = book(BigInt(1000 * win.costMicros), [budget], Math.floor(day), Math.floor(day));
    win.campaign.spending.account.update(budget, this.turn);
    this.own.addTraffic(
      win.campaign,
      trafficOfClick(event.ad.weight, 1000 * win.costMicros, (this.day - event.causeDay) * DAY_MS),
      this.own.momentOf(this.market),
    );
    model.count('click', win, day);
    this.totals.clicks++;
    this.world.book(event, this.day, Number(nanos) / 1000);
  }
}

type Candidate = { campaign: string; item: string; price: number; quality: number };
/** The expected clicks that a campaign gains in one auction as its multiplier passes a value, and their cost. */
type Step = { multiplier: number; clicks: number; cost: number };

/** What each campaign could have won at any fixed multiplier, with the others' bids as they were. */
class Hindsight {
  readonly steps = new Map<string, Step[][]>();

  add(world: SimulatedMarketplace<Ad>, paced: Candidate[], bids: Candidate[], day: number) {
    const leaders = bestOfEach(bids.filter(({ price }) => price >= SETTINGS.floor));
    for (const { campaign, item, price, quality } of bestOfEach(paced)) {
      const rivals = leaders.filter((bid) => bid.campaign !== campaign);
      const steps = (getOrCreate(this.steps, campaign, () => [])[day] ??= []);
      for (let slot = 0; slot < 3; slot++) {
        const threshold = Math.max(SETTINGS.floor, rivals[slot] ? scoreOf(rivals[slot]) / quality : 0);
        const clicks = world.chanceOf(item, slot) - (slot < 2 ? world.chanceOf(item, slot + 1) : 0);
        if (threshold <= price)
          steps.push({ multiplier: threshold / price, clicks, cost: clicks * threshold });
      }
    }
  }
}

const scoreOf = ({ price, quality }: Candidate) => price * quality;

function bestOfEach(candidates: Candidate[]) {
  return candidates
    .sort((one, other) => scoreOf(other) - scoreOf(one))
    .filter(({ campaign }, at) => candidates.findIndex((other) => other.campaign === campaign) === at);
}

/** The expected clicks of the highest multiplier that a budget pays for. */
function clicksWithin(steps: Step[], budget: number) {
  let [left, total] = [budget, 0];
  for (const { clicks, cost } of steps.sort((one, other) => one.multiplier - other.multiplier)) {
    total += clicks * Math.min(1, left / cost);
    left = Math.max(0, left - cost);
  }
  return total;
}

export function scorePacing(days: ReturnType<InProcess['pacedDays']>) {
  const total = (key: 'billedClicks' | 'clicks' | 'bestClicks' | 'owedMicros' | 'billedMicros') =>
    sum(days.map((day) => day[key]));
  return {
    days: days.length,
    clicksPerDay: total('billedClicks') / days.length,
    spent: mean(days.map(({ spent }) => spent)),
    spentTo97: mean(days.map(({ spent }) => Number(spent >= 0.97))),
    lasts: mean(days.map(({ lasts }) => Number(lasts))),
    ofBestClicks: total('billedClicks') / total('bestClicks'),
    free: total('owedMicros') / total('billedMicros') - 1,
  };
}

/** Revenue and the clicks' worth under learned, equal and true rates, on the same searches after some clicks. */
export function earningsAfter(
  world: Partial<MarketplaceWorld>,
  seed: number,
  clicks = 20_000,
  prepare?: (learner: InProcess) => void,
) {
  const runs = (['learned', 'equal', 'true'] as const).map(
    (rates) => new InProcess({ ...world, budgetShare: 0, targetShare: 0 }, seed, { rates }),
  );
  prepare?.(runs[0]);
  while (runs[0].totals.clicks < clicks) for (const run of runs) run.advance(run === runs[0]);
  const [learned, equal, best] = runs.map((run) => {
    Object.assign(run.totals, { revenue: 0, worth: 0 });
    for (let hour = 0; hour < 6; hour++) run.advance();
    return run.totals;
  });
  return { learned, equal, best, run: runs[0] };
}

export function gapClosed(earnings: ReturnType<typeof earningsAfter>[], key: 'revenue' | 'worth') {
  const gain = (side: 'learned' | 'best') =>
    sum(earnings.map((each) => each[side][key] / each.equal[key] - 1));
  return gain('learned') / gain('best');
}

/**
 * What a holdout shows of a reserve with budgets shared and split, and the truth from two whole markets. The one with
 * no reserve is scored on the holdout's searches, so that the luck of that draw is on both sides.
 */
export function gainsOfReserve(
  world: Partial<MarketplaceWorld>,
  seed: number,
  reserve: number,
  days: number,
) {
  const perSearch = (rules: Rules) =>
    new InProcess({ ...world, hasLuckByItem: true }, seed, { rates: 'true', ...rules })
      .run(days)
      .arms.map(({ searches, revenue }) => revenue / searches);
  const overHoldout = (isSplit: boolean) => {
    const [served, held] = perSearch({ reserve, holdoutShare: 0.05, isSplit });
    return served / held - 1;
  };
  return {
    truth: perSearch({ reserve })[0] / perSearch({ holdoutShare: 0.05 })[1] - 1,
    shared: overHoldout(false),
    split: overHoldout(true),
  };
}
