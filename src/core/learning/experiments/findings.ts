import { sum } from '../../base/statistics.js';
import { Billing } from './billing-rate.js';
import { type Day, type History, historyOf } from './days.js';
import type { Range } from './range.js';
import { fallUnder, fitReaction, noReaction, rangeOver, type Reaction, varianceOfFall } from './reaction.js';
import { type Strength, STRENGTHS, type Totals } from './totals.js';

/** With fewer whole days on either side, an interval would only repeat the prior. */
const DAYS_MIN = 3;
/** A day counts as one without the model under this mean strength. */
const STRENGTH_OFF = 0.05;
/** Buyers may react in ways that the regression has no term for. This share of the reaction is allowed for that. */
const MISFIT = 0.025;

export function isOff({ strength }: Day): boolean {
  return strength < STRENGTH_OFF;
}

/** What a market's totals say about its models, once buyers have reacted. */
export class Findings {
  readonly history: History;
  readonly today: number;
  private readonly reaction: Reaction;
  private readonly billing: Billing;

  /** `now` is the day number with its fraction. */
  constructor(
    allTotals: Totals[],
    now: number,
    readonly biddersRecur: boolean,
  ) {
    this.today = Math.floor(now);
    // Charges may still come for auctions from before the totals were kept.
    const totals = allTotals.filter(({ auctions }) => auctions > 0);
    this.history = historyOf(totals);
    this.billing = new Billing(totals, now);
    const hasServed = this.history.days.some(({ strength }) => strength > 0);
    this.reaction =
      biddersRecur && hasServed ? fitReaction(this.history, this.today) : noReaction(this.history);
  }

  /** Whether there have been enough days with and without the model to say anything. */
  get isInformed(): boolean {
    const { days } = this.history;
    // Days before the first model are no trial: anything else may have changed at the same time.
    const firstServedDay = days.find((day) => !isOff(day))?.day ?? Infinity;
    const past = days.filter(({ day }) => day >= firstServedDay && day < this.today);
    const offCount = past.filter(isOff).length;
    return (
      past.length - offCount >= (this.biddersRecur ? DAYS_MIN : 1) &&
      (!this.biddersRecur || offCount >= DAYS_MIN)
    );
  }

  get chanceOfReaction(): number {
    return sum(this.reaction.accounts.map(({ weight, isReacting }) => (isReacting ? weight : 0)));
  }

  /** What a strength would add if it were kept for good, as a share of the gain with no model. */
  longRunLift(strength: Strength): Range {
    const pressure = this.history.pressures[STRENGTHS.indexOf(strength)];
    const sign = sum(this.history.days.map(({ gain }) => gain)) < 0 ? -1 : 1;
    const billing = 1 + strength * (this.billing.servedOverPlain.ratio - 1);
    return rangeOver(this.reaction, (account) => {
      const ratio = billing * (1 + sign * pressure.gain) * Math.exp(-sign * fallUnder(account, pressure));
      const variance =
        ratio ** 2 * varianceOfFall(account, pressure) + (strength * this.unexplainedError) ** 2;
      return { mean: sign * (ratio - 1), variance };
    });
  }

  /** What these days will have been billed once every charge has come, less the seller's cost. */
  earnedOn(days: Day[]): number {
    return sum(days.map((day) => this.billing.earnedOn(day)));
  }

  /** The billed money that models added from one day up to another, against never having used one. */
  added(fromDay = -Infinity, toDay = Infinity): Range | null {
    if (!this.isInformed) return null;
    const { days } = this.history;
    const plainGains = days.map((day) => this.billing.earnedWithoutModelOn(day));
    const within = days.flatMap(({ day }, at) => (day >= fromDay && day < toDay ? at : []));
    const earned = this.earnedOn(within.map((at) => days[at]));
    const pressed = sum(within.map((at) => days[at].strength * Math.abs(plainGains[at])));
    const atOwnBids = sum(within.map((at) => plainGains[at]));
    return rangeOver(this.reaction, (account) => {
      let never = 0;
      const gradient = { gain: 0, lostSales: 0 };
      for (const at of within) {
        const [plainGain, felt] = [plainGains[at], this.reaction.felt[account.lag][at]];
        const unpressed = plainGain * Math.exp(Math.sign(plainGain) * fallUnder(account, felt));
        never += unpressed;
        gradient.gain += Math.abs(unpressed) * felt.gain;
        gradient.lostSales += Math.abs(unpressed) * felt.lostSales;
      }
      const variance =
        varianceOfFall(account, gradient) +
        (MISFIT * (never - atOwnBids)) ** 2 +
        (pressed * this.unexplainedError) ** 2;
      return { mean: earned - never, variance };
    });
  }

  /** Where buyers recur, the days off also correct an error in the gain at unchanged bids, so it is not counted twice. */
  private get unexplainedError(): number {
    return Math.hypot(this.biddersRecur ? 0 : this.history.gainError, this.billing.servedOverPlain.error);
  }
}
