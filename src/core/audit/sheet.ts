import { fromMicros } from '../money.js';
import { type Estimate, estimateMean } from '../statistics.js';
import type { Oracle, Search } from './search.js';

/** A bidder tried fewer times than this is counted among "others". */
const CASES_PER_BIDDER_MIN = 50;
const MISREPORTS_SHOWN = 10;

/** What misreports gained, for each bidder and auction, in the market's currency. It is a lower bound on true regret. */
export interface Regret extends Estimate {
  /** The highest mean of any one bidder. */
  worstBidder: number;
  p99: number;
  max: number;
}

export interface Misreport {
  bidder: string;
  oracle: Oracle['family'];
  gain: number;
  /** Only the entries that were changed. */
  changes: { entry: string; value: number; report: number }[];
}

/** The robustness sheet. Amounts are in the market's currency. */
export interface Sheet {
  description: string;
  entries: string[];
  auctions: number;
  /** Bidders in auctions whose misreports were looked for. */
  cases: number;
  /** The mean per auction if all bid truthfully: profit to a seller, minus total cost to a buyer. */
  gain: Estimate;
  /** Of the best misreport that any oracle found for each case. */
  regret: Regret;
  regretBudget: number;
  withinBudget: boolean;
  oracles: {
    family: Oracle['family'];
    budget: string;
    /** False for the families and budgets that networks are trained against. */
    heldOut: boolean;
    evaluationsPerCase: number;
    regret: Regret;
    remark?: string;
  }[];
  /** The worst bidder's regret under the held-out oracles, less that under the others. */
  transferGap: number;
  shifts: { name: string; oracles: string; gain: Estimate; regret: Regret }[];
  misreports: Misreport[];
}

/** Finer than a micro, since a mean regret may be less than one. */
export function inCurrency(micros: number): number {
  return Number(fromMicros(micros).toPrecision(6));
}

export function estimateInCurrency(micros: ArrayLike<number>): Estimate {
  const { mean, standardError } = estimateMean(micros);
  return { mean: inCurrency(mean), standardError: inCurrency(standardError) };
}

/** Of the best that any of these searches, all over the same cases, found for each. */
export function regretOf(searches: Search[]): Regret {
  const gains = searches[0].bestGains.map((_, at) => bestAt(searches, at).bestGains[at]);
  const byBidder = new Map<string, number[]>();
  for (const [at, gain] of gains.entries()) {
    const bidder = bidderAt(searches[0], at);
    (byBidder.get(bidder) ?? byBidder.set(bidder, []).get(bidder)!).push(gain);
  }
  const others = [...byBidder.values()].filter((own) => own.length < CASES_PER_BIDDER_MIN).flat();
  const groups = [...byBidder.values(), others].filter((own) => own.length >= CASES_PER_BIDDER_MIN);
  const ascending = gains.toSorted();
  return {
    ...estimateInCurrency(gains),
    worstBidder: Math.max(...[gains, ...groups].map((own) => estimateInCurrency(own).mean)),
    p99: inCurrency(ascending[Math.floor(0.99 * ascending.length)]),
    max: inCurrency(ascending[ascending.length - 1]),
  };
}

export function bestMisreports(searches: Search[], oracles: Oracle[]): Misreport[] {
  return [...searches[0].bestGains.keys()]
    .map((at) => ({ at, search: bestAt(searches, at) }))
    .filter(({ at, search }) => search.bestGains[at] > 0)
    .sort((left, right) => right.search.bestGains[right.at] - left.search.bestGains[left.at])
    .slice(0, MISREPORTS_SHOWN)
    .map(({ at, search }) => ({
      bidder: bidderAt(search, at),
      oracle: oracles[searches.indexOf(search)].family,
      gain: inCurrency(search.bestGains[at]),
      changes: search.game.entryNames
        .map((entry, place) => ({
          entry,
          value: fromMicros(search.truths[at * search.width + place]),
          report: fromMicros(search.bestReports[at * search.width + place]),
        }))
        .filter(({ value, report }) => value !== report),
    }));
}

function bestAt(searches: Search[], at: number): Search {
  return searches.reduce((best, search) => (search.bestGains[at] > best.bestGains[at] ? search : best));
}

function bidderAt({ game, cases }: Search, at: number): string {
  return game.bidders[cases.auctions[at] * game.seatCount + cases.seats[at]]!;
}
