/**
 * Gives the holdout its own share of every budget, and its own pacing (Liu, Mao and Kang, 2020). It is then a small
 * market with no model, and what a model gains over it is what is left once pacing has answered.
 */
import { hashText } from '../../base/hash.js';
import { clamp } from '../../base/statistics.js';
import { campaignSums, ELASTICITY, type Plan } from './pacing.js';
import { Sums } from './sums.js';

/** A campaign's multiplier in the holdout starts from its usual one, which is believed as firmly as this many wins. */
const PRIOR_WINS = 2;
/** A gap in what a group of campaigns spends is closed over this many wins, plus this share of a day's. */
const CLOSING = { wins: 50, ofRecent: 0.2 };
const CORRECTION_MAX = 4;
const HALF_LIFE_DAYS = 7;
/** The days that a campaign's usual clicks stand for. */
const USUAL_DAYS = campaignSums().halfLivesDays.expectedClicks / Math.LN2;
/** A budget is small if this many clicks put its campaign out for most of the day. */
const SMALL_BUDGET_CLICKS = 2;
const ABSENT_SHARE_MAX = 0.75;

/** Where an auction stands while a model serves beside a holdout. */
export interface Arm {
  isHoldout: boolean;
  holdoutShare: number;
}

/** Campaigns that a budget holds back in the holdout, and those that only a target return does. */
type Group = 'budget' | 'target';

interface Absence {
  /** The share of its time that more clicks would have cost this campaign with no model. */
  lostShare: number;
  /** Its chance of bidding in the holdout. */
  presentShare: number;
}

/** How a campaign bids in the holdout until its next plan. */
export interface HoldoutPlan {
  /** At 0 it sits out. */
  multiplier: number;
  /** Only where its budget is small. */
  small: Absence | undefined;
  group: Group | undefined;
  /** What a click costs it in the whole market. */
  clickMicros: number;
  /** Its budget for a day, if that holds it back in the holdout alone. Otherwise 0. */
  ownBudgetMicros: number;
  /** The holdout's days on this replica that it has had its share for. */
  sharedDays: number;
}

export class BudgetSplit {
  /** By campaign: what its wins in the holdout would have cost at a multiplier of 1, and their clicks had it never sat out. */
  readonly campaigns = new Sums({ fullMicros: HALF_LIFE_DAYS, clicks: HALF_LIFE_DAYS });
  /**
   * Under no key, the days' worth of traffic that the holdout has had, and what small budgets spent there, whole and
   * weighted by `lostShare`. By group, what it has spent and may yet spend.
   */
  readonly groups = new Sums({
    days: HALF_LIFE_DAYS,
    slackMicros: HALF_LIFE_DAYS,
    recentMicros: 1,
    recentWins: 1,
    smallMicros: HALF_LIFE_DAYS,
    lostMicros: HALF_LIFE_DAYS,
  });

  private ownDays = 0;

  /** `usual` is what the campaign's recent wins have been, in both arms together. */
  planFor(
    campaign: string,
    { multiplier, budgetMicros, capMicros, ceilingMicros }: Plan,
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
      small: undefined,
      group: undefined,
      clickMicros,
      ownBudgetMicros: 0,
      sharedDays: this.ownDays,
    };
    const clicksAllowed = Math.ceil(Math.min(ceilingMicros, budgetMicros) / clickMicros);
    if (multiplier === 1 && clicksAllowed <= SMALL_BUDGET_CLICKS) {
      const small = this.absenceOf(campaign, usual.expectedClicks / USUAL_DAYS, clicksAllowed, day);
      const isPresent = hashText(`${campaign} ${day}`) < small.presentShare * 2 ** 32;
      return { ...plan, multiplier: Number(isPresent), small };
    }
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
    const { group, multiplier, clickMicros, small } = plan;
    const expectedMicros = chance * costMicros;
    if (!arm.isHoldout) {
      const odds = arm.holdoutShare / (1 - arm.holdoutShare);
      if (group === 'budget' && plan.ownBudgetMicros === 0)
        this.groups.add(group, day, { slackMicros: odds * expectedMicros });
      return;
    }
    const presentShare = small?.presentShare ?? 1;
    const fullMicros = expectedMicros / Math.min(1, multiplier) ** ELASTICITY / presentShare;
    this.campaigns.add(campaign, day, { fullMicros, clicks: chance / presentShare });
    if (small)
      this.groups.add('', day, { smallMicros: expectedMicros, lostMicros: small.lostShare * expectedMicros });
    if (!group) return;
    const slackMicros = (group === 'target' ? chance * clickMicros : 0) - expectedMicros;
    this.groups.add(group, day, { slackMicros, recentMicros: expectedMicros, recentWins: 1 });
  }

  /**
   * A share of a budget of a click or two cannot be paced. What limits such a campaign is that a click puts it out, and
   * with no model it might have had more of them. So it also sits out of the holdout, by lot, for the time that those
   * would have cost. One campaign's figure is mostly noise, so all go by their mean.
   */
  private absenceOf(campaign: string, usualClicks: number, clicksAllowed: number, day: number): Absence {
    const { days, smallMicros, lostMicros } = this.groups.read('', day);
    // Both rates were seen in the time that its real clicks left it.
    const realShare = presentShareOf(usualClicks, clicksAllowed);
    const [heldShare, usualShare] = [this.campaigns.read(campaign, day).clicks / days, usualClicks].map(
      (clicks) => presentShareOf(clicks / realShare, clicksAllowed),
    );
    return {
      lostShare: 1 - heldShare / usualShare || 0,
      presentShare: 1 - clamp(lostMicros / smallMicros || 0, 0, ABSENT_SHARE_MAX),
    };
  }

  /** One campaign has few wins in the holdout, so the errors of all of them are made good together. */
  private correctionOf(group: Group, day: number): number {
    const { slackMicros, recentMicros, recentWins } = this.groups.read(group, day);
    const horizonMicros = recentMicros * (CLOSING.ofRecent + CLOSING.wins / recentWins);
    return clamp(Math.exp(slackMicros / horizonMicros || 0), 1 / CORRECTION_MAX, CORRECTION_MAX);
  }
}

/** The mean share of a day that passes before the last click allowed, where clicks are Poisson at this daily rate. */
function presentShareOf(dailyClicks: number, clicksAllowed: number): number {
  let [chanceOfCount, chanceOfMore, expectedClicks] = [Math.exp(-dailyClicks), 1, 0];
  for (let count = 0; count < clicksAllowed; count++) {
    chanceOfMore -= chanceOfCount;
    expectedClicks += chanceOfMore;
    chanceOfCount *= dailyClicks / (count + 1);
  }
  return dailyClicks > 1e-6 ? expectedClicks / dailyClicks : 1;
}
