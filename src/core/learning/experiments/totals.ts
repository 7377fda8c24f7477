// What the experiment keeps of a market's auctions: a few sums for each day and strength. They are stored by name.

/** How hard a model may press: from no model at all to the model as it was learned. */
export const STRENGTHS = [0, 0.5, 0.75, 1] as const;
export type Strength = (typeof STRENGTHS)[number];

/** The auctions of one day that were cleared alike. */
export interface TotalsKey {
  /** The local date, in days since 1970. */
  day: number;
  strength: Strength;
  /** Drawn by lot to go without the model, while other auctions had it. Their strength is 0. */
  isHoldout: boolean;
}

/** Money is in the currency. */
export interface Sums {
  auctions: number;
  bids: number;
  pricedBids: number;
  logPrices: number;
  signalled: number;
  signals: number;
  /** Payments weighted by the chance that they are billed, less the seller's cost. To a buyer, minus the total cost. */
  gain: number;
  gainSquares: number;
  /** The same before the seller's cost. */
  billable: number;
  filled: number;
  /** Counted on the day of the auction, whenever the charge came. */
  billed: number;
  charges: number;
  /** The days from each auction to its charge, added up. */
  chargeDelayDays: number;
  /** The auctions that the replays stand for. */
  replayed: number;
  /** The sampling variance of the gain that the replays show. */
  replayVariance: number;
  /** By place in `STRENGTHS`, over the replayed auctions. */
  replayedGains: number[];
  replayedFills: number[];
}

export type Totals = TotalsKey & Sums;

export interface Sale {
  gain: number;
  filled: number;
}

/** One auction, cleared again on the same bids at each of `STRENGTHS`. It stands for `weight` auctions. */
export interface Replay {
  weight: number;
  sales: Sale[];
}

export interface Observation extends Sale {
  bids: number;
  /** Of the bids that name one price above zero: their number, and the sum of the logarithms. */
  pricedBids: number;
  logPrices: number;
  signal: number | undefined;
  billable: number;
  replay: Replay | undefined;
}

/** The bids of an auction, as the experiment counts them. */
export function bidSumsOf(bids: readonly object[]): Pick<Observation, 'bids' | 'pricedBids' | 'logPrices'> {
  let [pricedBids, logPrices] = [0, 0];
  for (const { price } of bids as { price?: number }[]) {
    if (!price) continue;
    pricedBids++;
    logPrices += Math.log(price);
  }
  return { bids: bids.length, pricedBids, logPrices };
}

export function noSums(): Sums {
  // prettier-ignore
  return {
    auctions: 0, bids: 0, pricedBids: 0, logPrices: 0, signalled: 0, signals: 0, gain: 0, gainSquares: 0, billable: 0,
    filled: 0, billed: 0, charges: 0, chargeDelayDays: 0, replayed: 0, replayVariance: 0,
    replayedGains: STRENGTHS.map(() => 0), replayedFills: STRENGTHS.map(() => 0),
  };
}

const SUM_NAMES = Object.keys(noSums()) as (keyof Sums)[];

export function addSums(total: Sums, more: Sums): void {
  for (const name of SUM_NAMES) {
    if (name === 'replayedGains' || name === 'replayedFills')
      more[name].forEach((value, at) => (total[name][at] += value));
    else total[name] += more[name];
  }
}

export function sumOf(all: Sums[]): Sums {
  const total = noSums();
  for (const sums of all) addSums(total, sums);
  return total;
}

/** A signal may be any number, and its sum must stay finite. */
const SIGNAL_MAX = 1e100;

export function addAuction(sums: Sums, auction: Observation, strength: Strength): void {
  const { gain, signal, replay } = auction;
  sums.auctions++;
  sums.bids += auction.bids;
  sums.pricedBids += auction.pricedBids;
  sums.logPrices += auction.logPrices;
  sums.gain += gain;
  sums.gainSquares += gain * gain;
  sums.billable += auction.billable;
  sums.filled += auction.filled;
  if (signal !== undefined && signal > 0 && signal < SIGNAL_MAX) {
    sums.signalled++;
    sums.signals += signal;
  }
  if (!replay) return;
  const { weight, sales } = replay;
  sums.replayed += weight;
  sums.replayVariance +=
    weight * (weight - 1) * (sales[STRENGTHS.indexOf(strength)].gain - sales[0].gain) ** 2;
  sales.forEach((sale, at) => {
    sums.replayedGains[at] += weight * sale.gain;
    sums.replayedFills[at] += weight * sale.filled;
  });
}

/** Voids and refunds are negative, and lower what is billed without counting as charges. */
export function addCharge(sums: Sums, amount: number, delayDays: number): void {
  sums.billed += amount;
  if (amount <= 0) return;
  sums.charges++;
  sums.chargeDelayDays += delayDays;
}

/** Totals by their key. */
export class TotalsTable {
  private readonly byKey = new Map<number, Totals>();

  of(day: number, strength: Strength, isHoldout: boolean): Totals {
    const key = 8 * day + (isHoldout ? 7 : STRENGTHS.indexOf(strength));
    let totals = this.byKey.get(key);
    if (!totals) this.byKey.set(key, (totals = { day, strength, isHoldout, ...noSums() }));
    return totals;
  }

  add(totals: Totals): void {
    addSums(this.of(totals.day, totals.strength, totals.isHoldout), totals);
  }

  all(): Totals[] {
    return [...this.byKey.values()];
  }
}
