import { LIMITS } from '../../base/limits.js';
import { AMOUNT_MAX_MICROS, toMicros } from '../../base/money.js';
import type { Moment } from '../../campaigns/account.js';
import type { Ad, LiveCampaign } from '../../campaigns/ad-index.js';
import { type Arm, BudgetSplit, type HoldoutPlan } from './budget-split.js';
import { ItemWorth, type WorthOf } from './item-worth.js';
import { campaignSums, type Conditions, type Goal, type Plan, planFor, pressureOf } from './pacing.js';

/** A plan is made again after a minute, even if no update came. */
const PLAN_DAYS = 1 / 1440;

/** The time of an auction, and its floor. */
export interface Now {
  /** The local day, as in `Traffic`. */
  day: number;
  nowMs: number;
  /** Undefined unless a model serves beside a holdout. */
  arm?: Arm;
  moment: Moment;
  floorMicros: number;
}

interface Win {
  campaign: LiveCampaign;
  item: string;
  costMicros: number;
}

/** One campaign's plan on this replica, and what it has done under it. */
interface Pace {
  plan: Plan;
  worthOf: WorthOf | undefined;
  holdoutPlan: HoldoutPlan | undefined;
  conditions: Conditions;
  /** Today's spend and the clicks to come when the plan was made, and what its wins since are expected to cost. */
  committedMicros: number;
  /** The market's auctions that ran while it was bidding, and the number of the last that called for it. */
  auctions: number;
  lastAuction: number;
}

/** Paces a market's campaigns. */
export class Pacer {
  readonly sums = campaignSums();
  readonly items = new ItemWorth();
  readonly split = new BudgetSplit();
  /** A campaign that changes is a new object, and so gets a new plan. They are dropped each day. */
  private readonly paces = new Map<LiveCampaign, Pace>();
  private conditions: Conditions | undefined;
  private today = 0;

  constructor(private readonly market: { auctions: number; conditionsAt(day: number): Conditions }) {}

  /** What an ad bids now. Undefined if its campaign is to sit out. */
  priceMicrosOf({ campaign, item, priceMicros }: Ad, now: Now): number | undefined {
    if (!isPaced(campaign)) return priceMicros;
    const pace = this.paceOf(campaign, now);
    const { plan, conditions, committedMicros } = pace;
    const spentMicros = campaign.spending.account.spentOnNanos(now.moment.day) / 1000;
    if (Math.max(spentMicros, committedMicros) >= plan.ceilingMicros) return undefined;
    const usualMicros = Math.max(now.floorMicros, conditions.clickMicros / conditions.costPerPrice);
    const capMicros = capMicrosOf(pace, item) ?? priceMicros ?? usualMicros;
    const { multiplier } = (now.arm?.isHoldout && pace.holdoutPlan) || plan;
    if (multiplier === 0) return undefined;
    const mostMicros =
      priceMicros ?? Math.min(Math.ceil(LIMITS.unpricedBidMeansMax * usualMicros), AMOUNT_MAX_MICROS);
    return Math.min(mostMicros, Math.ceil(multiplier * Math.min(capMicros, mostMicros)));
  }

  /** Takes note that an auction called for a campaign. Auctions that it sat out say nothing of its pace. */
  countCall(campaign: LiveCampaign, isBidding: boolean): void {
    const pace = this.paces.get(campaign);
    if (!pace) return;
    if (isBidding) pace.auctions += this.market.auctions - pace.lastAuction;
    pace.lastAuction = this.market.auctions;
  }

  countHoldoutAuction(day: number): void {
    const today = Math.floor(day);
    this.split.countHoldoutAuction(this.conditionsAt(day).forecast(today, today + 1), day);
  }

  /** `chance` is that of the win being billed. */
  expect({ campaign, item, costMicros }: Win, chance: number, day: number, arm?: Arm): void {
    const pace = this.paces.get(campaign);
    if (!pace) return;
    if (arm && pace.holdoutPlan)
      this.split.countWin(campaign.name, pace.holdoutPlan, arm, chance, costMicros, day);
    const capMicros = capMicrosOf(pace, item);
    const expectedMicros = chance * costMicros;
    pace.committedMicros += expectedMicros;
    this.sums.add(campaign.name, day, {
      wins: 1,
      expectedClicks: chance,
      expectedMicros,
      recentExpectedMicros: expectedMicros,
      recentCapMicros: capMicros
        ? chance * pace.plan.multiplier * capMicros * pace.conditions.costPerPrice
        : expectedMicros,
    });
  }

  /** Adds what was done under each plan to the sums, before they are shared. */
  collect(): void {
    for (const [campaign, pace] of this.paces) this.close(campaign, pace);
  }

  /** Has every plan made again when it is next needed. */
  expirePlans(): void {
    this.conditions = undefined;
  }

  private paceOf(campaign: LiveCampaign, now: Now): Pace {
    const conditions = this.conditionsAt(now.day);
    const past = this.paces.get(campaign);
    if (past?.conditions === conditions) return past;
    if (past) this.close(campaign, past);
    const goal = goalOf(campaign, now);
    const sums = this.sums.read(campaign.name, now.day);
    const plan = planFor(goal, sums, conditions);
    const pace = {
      plan,
      worthOf: plan.capMicros ? this.items.within(campaign.name, sums, now.day) : undefined,
      holdoutPlan: now.arm && this.split.planFor(campaign.name, plan, sums, now.day),
      conditions,
      committedMicros: goal.spentTodayMicros + goal.pendingMicros,
      auctions: 0,
      lastAuction: past?.lastAuction ?? this.market.auctions - 1,
    };
    this.paces.set(campaign, pace);
    return pace;
  }

  private conditionsAt(day: number): Conditions {
    const isToday = Math.floor(day) === this.today;
    if (this.conditions && isToday && Math.abs(day - this.conditions.day) < PLAN_DAYS) return this.conditions;
    if (!isToday) {
      this.collect();
      this.paces.clear();
      this.today = Math.floor(day);
    }
    return (this.conditions = this.market.conditionsAt(day));
  }

  private close({ name }: LiveCampaign, pace: Pace): void {
    if (pace.holdoutPlan) this.split.share(pace.holdoutPlan, pace.conditions.day);
    if (pace.auctions === 0) return;
    const pressure = pressureOf(pace.auctions, pace.plan.multiplier);
    this.sums.add(name, pace.conditions.day, { pressure, recentPressure: pressure });
    pace.auctions = 0;
  }
}

function capMicrosOf({ plan, worthOf }: Pace, item: string): number | undefined {
  return worthOf ? plan.capMicros! * worthOf(item) : plan.capMicros;
}

export function isPaced({ settings, endsAtMs }: LiveCampaign): boolean {
  const hasSpan = settings.budget !== undefined && endsAtMs < Infinity;
  return hasSpan || (settings.dailyBudget ?? settings.targetReturn) !== undefined;
}

function goalOf(
  { settings, startsAtMs, endsAtMs, spending }: LiveCampaign,
  { day, nowMs, moment }: Now,
): Goal {
  // Today's length stands for every day's. A change of the clocks puts a later day off by an hour, until it comes.
  const daysPerMs = (1 - (day % 1)) / moment.dayLeftMs;
  const dayOf = (timeMs: number): number => Math.round(1440 * (day + (timeMs - nowMs) * daysPerMs)) / 1440;
  const { account } = spending;
  const budgetMicros = toMicros(settings.budget ?? Infinity);
  return {
    dailyBudgetMicros: toMicros(settings.dailyBudget ?? Infinity),
    budgetMicros,
    targetReturn: settings.targetReturn,
    fromDay: dayOf(startsAtMs),
    toDay: dayOf(endsAtMs),
    spentTodayMicros: account.spentOnNanos(moment.day) / 1000,
    spentMicros: budgetMicros === Infinity ? 0 : budgetMicros - account.leftNanos() / 1000,
    pendingMicros: account.forecast.expectedNanos(moment.pattern, moment.forecastMs, moment.dayLeftMs) / 1000,
  };
}
