/**
 * Gives the holdout its own share of every budget, and its own pacing (Liu, Mao and Kang, 2020). It is then a small
 * market with no model, and what a model gains over it is what is left once pacing has answered.
 */
import { clamp } from '../../base/statistics.js';
import { ELASTICITY, type Plan } from './pacing.js';
import { Sums } from './sums.js';

/** A campaign's multiplier in the holdout starts from its usual one, which is believed as firmly as this many wins. */
const PRIOR_WINS = 2;
/** A gap in what a group of campaigns spends is closed over this many wins, plus this share of a day's. */
const CLOSING = { wins: 50, ofRecent: 0.2 };
const CORRECTION_MAX = 4;
const HALF_LIFE_DAYS = 7;

/** Where an auction stands while a model serves beside a holdout. */
export interface Arm {
  isHoldout: boolean;
  holdoutShare: number;
}

/** Campaigns that a budget holds back in the holdout, and those that only a target return does. */
type Group = 'budget' | 'target';

/** How a campaign bids in the holdout until its next plan. */
export interface HoldoutPlan {
  multiplier: number;
  group: Group | undefined;
  /** What a click costs it in the whole market. */
  clickMicros: number;
  /** Its budget for a day, if that holds it back in the holdout alone. Otherwise 0. */
  ownBudgetMicros: number;
  /** The holdout's days on this replica that it has had its share for. */
  sharedDays: number;
}

export class BudgetSplit {
  /** By campaign: what its wins in the holdout would have cost at a multiplier of 1. */
  readonly campaigns = new Sums({ fullMicros: HALF_LIFE_DAYS });
  /** Under no key, the days' worth of traffic that the holdout has had. By group, what it has spent and may yet spend. */
  readonly groups = new Sums({
    days: HALF_LIFE_DAYS,
    slackMicros: HALF_LIFE_DAYS,
    recentMicros: 1,
    recentWins: 1,
  });

  private ownDays = 0;

  /** `usual` is what the campaign's recent wins have been, in both arms together. */
  planFor(
    campaign: string,
    { multiplier, budgetMicros, capMicros }: Plan,
    usual: { expectedMicros: number; expectedClicks: number; wins: number },
    day: number,
  ): HoldoutPlan {
    const priorMicros = (PRIOR_WINS * usual.expectedMicros) / usual.wins || 1;
    const shareMicros = budgetMicros === Infinity ? Infinity : budgetMicros * this.groups.read('', day).days;
    const fullMicros = this.campaigns.read(campaign, day).fullMicros + priorMicros / multiplier ** ELASTICITY;
    const own = Math.min(1, ((shareMicros + priorMicros) / fullMicros) ** (1 / ELASTICITY));
    const clickMicros = usual.expectedMicros / usual.expectedClicks;
    const plan = {
      multiplier: 1,
      group: undefined,
      clickMicros,
      ownBudgetMicros: 0,
      sharedDays: this.ownDays,
    };
    if (own < 1 || multiplier < 1) {
      const corrected = Math.min(1, own * this.correctionOf('budget', day));
      if (corrected === 1) return plan;
      return {
        ...plan,
        multiplier: corrected,
        group: 'budget',
        ownBudgetMicros: multiplier < 1 ? 0 : budgetMicros,
      };
    }
    if (capMicros === undefined || !(clickMicros > 0)) return plan;
    return { ...plan, multiplier: this.correctionOf('target', day), group: 'target' };
  }

  countHoldoutAuction(auctionsPerDay: number, day: number): void {
    // A new market has no forecast yet.
    if (auctionsPerDay < 1) return;
    const days = 1 / auctionsPerDay;
    this.ownDays += days;
    this.groups.add('', day, { days });
  }

  /** Adds to the holdout's money the share that a budget has had since this was last called. */
  share(plan: HoldoutPlan, day: number): void {
    if (plan.ownBudgetMicros > 0)
      this.groups.add('budget', day, {
        slackMicros: plan.ownBudgetMicros * (this.ownDays - plan.sharedDays),
      });
    plan.sharedDays = this.ownDays;
  }

  /** A budget buys as much for each auction in both arms. A target return pays as much for each click. */
  countWin(
    campaign: string,
    plan: HoldoutPlan,
    arm: Arm,
    chance: number,
    costMicros: number,
    day: number,
  ): void {
    const { group, multiplier, clickMicros } = plan;
    const expectedMicros = chance * costMicros;
    if (!arm.isHoldout) {
      const odds = arm.holdoutShare / (1 - arm.holdoutShare);
      if (group === 'budget' && plan.ownBudgetMicros === 0)
        this.groups.add(group, day, { slackMicros: odds * expectedMicros });
      return;
    }
    this.campaigns.add(campaign, day, { fullMicros: expectedMicros / Math.min(1, multiplier) ** ELASTICITY });
    if (!group) return;
    const slackMicros = (group === 'target' ? chance * clickMicros : 0) - expectedMicros;
    this.groups.add(group, day, { slackMicros, recentMicros: expectedMicros, recentWins: 1 });
  }

  /** One campaign has few wins in the holdout, so the errors of all of them are made good together. */
  private correctionOf(group: Group, day: number): number {
    const { slackMicros, recentMicros, recentWins } = this.groups.read(group, day);
    const horizonMicros = recentMicros * (CLOSING.ofRecent + CLOSING.wins / recentWins);
    return clamp(Math.exp(slackMicros / horizonMicros || 0), 1 / CORRECTION_MAX, CORRECTION_MAX);
  }
}
