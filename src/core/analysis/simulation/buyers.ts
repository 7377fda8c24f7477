// Buyers who react to what they pay. Each kind steers by what it alone can see: its own spend and what it won.
import { clamp } from '../../base/statistics.js';

export const HOURS_PER_DAY = 24;

/** What a buyer paid over some time, and what the goods were worth to it. */
export interface Purchases {
  spend: number;
  value: number;
}

export interface Buyer {
  readonly name: string;
  readonly kind: BuyerKind;
  /** How its values stand to the signal. */
  readonly taste: number;
  /** On an average day with no reserve, when all bid their values. */
  readonly usual: Purchases;
  dailyBudget: number;
  /** It bids this multiple of its value. */
  multiplier: number;
  /** The share of the auctions that suit it in which it bids. */
  turnout: number;
  today: Purchases;
}

interface Behaviour {
  stopsAtBudget?: boolean;
  /** `step` is the share of the way to its aim that it goes in a day. */
  overnight?(buyer: Buyer, step: number): void;
}

/** The ratio of what it wanted to what it got, kept within what one day can show. */
const shortfall = (wanted: number, got: number): number => clamp(wanted / Math.max(got, 1e-9), 0.5, 2);

const KINDS = {
  /** Bids its value whatever happens. */
  steady: {},
  /** Bids its value until the day's budget is gone. */
  'hard-budget': { stopsAtBudget: true },
  /** Lowers all of its bids until it spends its budget. */
  pacing: {
    overnight(buyer, step) {
      const change = shortfall(buyer.dailyBudget, buyer.today.spend) ** (step / 2);
      buyer.multiplier = clamp(buyer.multiplier * change, 0.1, 1);
    },
  },
  /** Skips auctions until it spends its budget. */
  throttling: {
    overnight(buyer, step) {
      buyer.turnout = clamp(buyer.turnout * shortfall(buyer.dailyBudget, buyer.today.spend) ** step, 0.05, 1);
    },
  },
  /** Bids as high as it can while the goods are worth a fifth more than it pays. */
  'return-target': {
    overnight(buyer, step) {
      if (buyer.today.spend === 0) return;
      const change = shortfall(buyer.today.value, 1.2 * buyer.today.spend) ** step;
      buyer.multiplier = clamp(buyer.multiplier * change, 0.3, 3);
    },
  },
  /** Moves its business elsewhere as its margin shrinks. */
  leaving: {
    overnight(buyer, step) {
      const { today, usual } = buyer;
      if (today.value === 0) return;
      const marginLost = today.spend / today.value - usual.spend / usual.value;
      buyer.turnout += step * (clamp(1 - 2.5 * marginLost, 0.2, 1) - buyer.turnout);
    },
  },
} satisfies Record<string, Behaviour>;

export type BuyerKind = keyof typeof KINDS;
export const BUYER_KINDS: Record<BuyerKind, Behaviour> = KINDS;
