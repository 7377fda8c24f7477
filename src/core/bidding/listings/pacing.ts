/**
 * Multiplicative pacing. As with an autobidder, what is left of a budget is spread over the auctions that are left.
 * Clicks are too few and too late to steer by, so the multiplier is solved from the expected spend of recent wins.
 * A "click" here is whichever event bills a win. The constants were chosen on other seeds than the tests' and bench's.
 */
import { clamp } from '../../base/statistics.js';
import { Sums } from './sums.js';
import { type Forecast, HOURS } from './traffic.js';

/** Spend is taken to grow as this power of the multiplier. A wrong guess only changes how fast the level is found. */
export const ELASTICITY = 2;
const MULTIPLIER_MIN = 1e-4;
/** A campaign's recent wins are joined by this many wins' worth of older ones, which steadies a small campaign. */
const OLDER_WINS = 100;
/** Expected spend is believed as firmly as this many clicks, against what the real ones cost. */
const CORRECTION_PRIOR_CLICKS = 200;
/** The aim is so many standard deviations of the click count above what is left: little, until money would be lost. */
const MARGIN = { usual: 0.1, closing: 0.5, lastHour: 5 };
const CLOSING_HOURS = 2;
/** A day whose traffic ends early closes once less than this share of it is an hour or more away. */
const CLOSING_SHARE = 0.002;
/** Until the closing hours, it aims to finish a little early, and keeps back a click or two for them. */
const EARLY_HOURS = 0.5;
const KEPT_CLICKS = 1.5;
/** The ceiling also keeps back this share of the budget at the start of a day, and less as the traffic passes. */
const KEPT_SHARE = 0.25;
/** A campaign's sales for each click are believed to be the market's, as firmly as this many sales would show. */
const VALUE_PRIOR_SALES = 3;
/** A return that is off target is made good over this many sales, or this share of those so far if that is more. */
const RECOVERY_SALES = 5;
const RECOVERY_SHARE = 0.04;
/** The most that making good may raise or lower a bid by, and the least share of its bid that a click is taken to cost. */
const RECOVERY_FACTOR_MAX = 2;
const PAID_SHARE_MIN = 0.25;
/** A surplus from many sales is no accident, and may raise a bid once more for each so many. */
const SALES_PER_RECOVERY_FACTOR = 20;
/** A seller reads its return without the purchases that are still to come. They count for half at this many sales. */
const PATIENT_SALES = 25;
/** A campaign is half idle when the clicks of its last day or two would bring this many sales. */
const IDLE_SALES = 0.25;
/** The trials of an idle campaign stop once it is short by what this many sales would earn, at its hoped-for worth. */
const TRIAL_SALES = 4;

export const HALF_LIFE_DAYS = { recent: 2 / HOURS, older: 1, sales: 60 };

/** Times are local days, as in `Traffic`. */
export interface Goal {
  /** Infinity where there is none, as is `toDay`. */
  dailyBudgetMicros: number;
  budgetMicros: number;
  targetReturn: number | undefined;
  fromDay: number;
  toDay: number;
  spentTodayMicros: number;
  spentMicros: number;
  /** What the clicks that are still to come today are expected to cost. */
  pendingMicros: number;
}

/** How a campaign bids until the next update. */
export interface Plan {
  multiplier: number;
  /** What it may spend today. */
  budgetMicros: number;
  /** The most that its return allows it to bid. Undefined without a target, or before the market's first sale. */
  capMicros: number | undefined;
  /** It sits out once today's spend, with the clicks that are on their way, reaches this. */
  ceilingMicros: number;
}

/** What all the campaigns of a market have in common. */
export interface Conditions {
  day: number;
  forecast: Forecast;
  /** What a click costs for each unit of its price: a thousandth, where prices are by the thousand. */
  costPerPrice: number;
  /** The mean cost of a click. */
  clickMicros: number;
  /** Both are zero before the first sale. */
  salesPerClick: number;
  salesPerClickMicros: number;
}

const { recent, older, sales } = HALF_LIFE_DAYS;
const CAMPAIGN_SUMS = {
  /** The auctions that ran while it was bidding, each weighted by the multiplier's power. */
  recentPressure: recent,
  pressure: older,
  recentExpectedMicros: recent,
  expectedMicros: older,
  wins: older,
  expectedClicks: older,
  /** What the expected clicks would have cost at the cap. */
  recentCapMicros: recent,
  /** What the real clicks cost, billed or not. */
  clickedMicros: older,
  /** The clicks whose sale may still come. The half-life follows the market's delays. */
  pendingClicks: 0,
  clicks: sales,
  sales,
  salesMicros: sales,
  /** The spend that its sales have earned at the target return, less what it spent. */
  surplusMicros: sales,
};
export type CampaignSums = typeof CAMPAIGN_SUMS;

export function campaignSums(): Sums<keyof CampaignSums> {
  return new Sums({ ...CAMPAIGN_SUMS });
}

export function pressureOf(auctions: number, multiplier: number): number {
  return auctions * multiplier ** ELASTICITY;
}

export function planFor(goal: Goal, sums: CampaignSums, conditions: Conditions): Plan {
  const { day, forecast } = conditions;
  const capMicros = goal.targetReturn ? returnCapMicros(goal.targetReturn, sums, conditions) : undefined;
  const [fromDay, toDay] = [
    Math.max(Math.floor(day), goal.fromDay),
    Math.min(Math.floor(day) + 1, goal.toDay),
  ];
  const totalShareMicros = todaysShareMicros(goal, fromDay, toDay, forecast);
  const budgetMicros = Math.min(goal.dailyBudgetMicros, totalShareMicros);
  if (budgetMicros === Infinity) return { multiplier: 1, budgetMicros, capMicros, ceilingMicros: Infinity };

  const clickMicros = sums.expectedMicros / sums.expectedClicks || 0;
  const hoursLeft = (toDay - day) * HOURS - 1e-6;
  const laterShare = forecast(day + 1 / HOURS, toDay) / forecast(fromDay, toDay) || 0;
  const isClosing = hoursLeft <= CLOSING_HOURS || laterShare < CLOSING_SHARE;
  // The ceiling stops a burst, or a multiplier that is still far off.
  const keptMicros = Math.max(
    KEPT_SHARE * laterShare ** 2 * budgetMicros,
    Math.min(KEPT_CLICKS * clickMicros, budgetMicros / 2),
  );
  const ceilingMicros = isClosing ? Infinity : budgetMicros - keptMicros;

  const leftMicros = Math.max(clickMicros / 4, budgetMicros - goal.spentTodayMicros - goal.pendingMicros);
  const isLostAfter = budgetMicros < totalShareMicros || toDay === goal.toDay;
  const margin = MARGIN[!isLostAfter || !isClosing ? 'usual' : hoursLeft > 1 ? 'closing' : 'lastHour'];
  const aimMicros = leftMicros + margin * Math.sqrt(leftMicros * clickMicros);
  const fullMicros =
    fullRateMicros(sums, goal, clickMicros) * forecast(day, isClosing ? toDay : toDay - EARLY_HOURS / HOURS);
  const multiplier = fullMicros > aimMicros ? (aimMicros / fullMicros) ** (1 / ELASTICITY) : 1;
  return { multiplier: Math.max(MULTIPLIER_MIN, multiplier), budgetMicros, capMicros, ceilingMicros };
}

/** A total budget with an end gives today the share that today has of the traffic until then. */
function todaysShareMicros(goal: Goal, fromDay: number, toDay: number, forecast: Forecast): number {
  if (goal.toDay === Infinity) return Infinity;
  const share = forecast(fromDay, toDay) / forecast(fromDay, goal.toDay) || 1;
  return share * (goal.budgetMicros - goal.spentMicros + goal.spentTodayMicros);
}

/** What it would be billed for each of the market's auctions at a multiplier of 1. NaN before its first win. */
function fullRateMicros(sums: CampaignSums, { pendingMicros }: Goal, clickMicros: number): number {
  const olderShare = Math.min(1, OLDER_WINS / sums.wins);
  const priorMicros = CORRECTION_PRIOR_CLICKS * clickMicros;
  const correction = (sums.clickedMicros + pendingMicros + priorMicros) / (sums.expectedMicros + priorMicros);
  return (
    (correction * (sums.recentExpectedMicros + olderShare * sums.expectedMicros)) /
    (sums.recentPressure + olderShare * sums.pressure)
  );
}

/** The bid at which a click costs what it brings at the target return, more or less by what there is to make good. */
function returnCapMicros(target: number, sums: CampaignSums, market: Conditions): number | undefined {
  if (market.salesPerClickMicros === 0) return undefined;
  const priorClicks = VALUE_PRIOR_SALES / market.salesPerClick;
  const settledClicks = Math.max(0, sums.clicks - sums.pendingClicks) + priorClicks;
  const worthMicros = (sums.salesMicros + priorClicks * market.salesPerClickMicros) / settledClicks / target;
  const clicksPerSale = settledClicks / (sums.sales + VALUE_PRIOR_SALES);
  const saleMicros = clicksPerSale * worthMicros;
  const horizonMicros = Math.max(RECOVERY_SALES, RECOVERY_SHARE * sums.sales) * saleMicros;
  const pendingMicros = sums.pendingClicks * worthMicros;
  const surplusMicros = sums.surplusMicros + pendingMicros / (1 + (sums.sales / PATIENT_SALES) ** 2);
  const recoveryMax = Math.max(RECOVERY_FACTOR_MAX, sums.sales / SALES_PER_RECOVERY_FACTOR);
  const recovery = clamp(1 + surplusMicros / horizonMicros, 1 / RECOVERY_FACTOR_MAX, recoveryMax);
  const paidShare = clamp(sums.recentExpectedMicros / sums.recentCapMicros || 1, PAID_SHARE_MIN, 1);
  const usual = recovery / paidShare;

  // A campaign that wins nothing learns nothing, so its bid drifts up to a standard deviation above its worth.
  const hoped = 1 + 1 / Math.sqrt(sums.sales + VALUE_PRIOR_SALES);
  const idleness = 1 / (1 + (sums.expectedClicks / (IDLE_SALES * clicksPerSale)) ** 2);
  const usedShare = -(sums.surplusMicros + pendingMicros) / (TRIAL_SALES * hoped * saleMicros);
  const trial = idleness * clamp(2 * (1 - usedShare), 0, 1) * Math.max(0, hoped - usual);
  return (worthMicros * (usual + trial)) / market.costPerPrice;
}
