import { countAtMost, sum } from '../../../base/statistics.js';
import type { Alignment } from './alignment.js';
import type { Bids } from './bids.js';
import type { Hazards } from './hazard.js';
import type { PriceBins } from './price-bins.js';
import type { RoundPrices } from './round-prices.js';
import { valueAt } from './signal-grid.js';

/** A bid is scored by the chance of a price this near it, which puts round prices and densities on one footing. */
const NEARNESS = 0.01;
const WEIGHT_MIN = 0.04;
const BLEND_ROUNDS = 40;

/** One account of how prices depend on the signal. */
export class Account {
  constructor(
    readonly alignment: Alignment,
    readonly bins: PriceBins,
    readonly hazards: Hazards,
    private readonly rounding: RoundPrices | undefined,
  ) {}

  /** The chance of a bid of at least this price. */
  reaching(price: number, place: number): number {
    const { edges, isAtom, tailMean } = this.bins;
    const aligned = this.alignment.align(this.rounding?.spread(price) ?? price, place);
    const bin = countAtMost(edges, aligned) - 1;
    if (bin < 0) return 1;
    const before = valueAt(this.hazards.cumulative[bin], place);
    const excess = aligned - edges[bin];
    if (excess === 0) return Math.exp(-before);
    if (bin === edges.length - 1) return Math.exp(-before - excess / tailMean);
    const share = isAtom[bin] ? 1 : excess / (edges[bin + 1] - edges[bin]);
    return Math.exp(-before - share * (valueAt(this.hazards.cumulative[bin + 1], place) - before));
  }

  /** The price at which a bin starts. */
  priceAt(bin: number, place: number): number {
    const price = this.alignment.restore(this.bins.edges[bin], place);
    return Math.max(0, Math.floor(this.rounding?.round(price) ?? price));
  }
}

/** The weightiest first. */
export type Blend = { account: Account; weight: number }[];

/** The blend that makes the bids likeliest, once each account has paid for its parameters as Akaike would have it. */
export function blend(accounts: Account[], bids: Bids, places: Float64Array): Blend {
  if (accounts.length === 1) return [{ account: accounts[0], weight: 1 }];
  const likelihoods = accounts.map((account) => likelihoodsOf(account, bids, places));
  let weights = accounts.map(() => 1 / accounts.length);
  for (let round = 0; round < BLEND_ROUNDS; round++) {
    const pulls = new Float64Array(accounts.length);
    for (let row = 0; row < bids.count; row++) {
      let blended = 0;
      for (let at = 0; at < accounts.length; at++) blended += weights[at] * likelihoods[at][row];
      const share = bids.weights[row] / blended;
      for (let at = 0; at < accounts.length; at++) pulls[at] += share * likelihoods[at][row];
    }
    // Steps of expectation-maximisation, three at a time, since single ones crawl.
    const next = weights.map((weight, at) => weight * pulls[at] ** (round < 5 ? 1 : 3));
    weights = next.map((weight) => weight / sum(next));
  }
  const kept = accounts
    .map((account, at) => ({ account, weight: weights[at] }))
    .filter(({ weight }) => weight >= WEIGHT_MIN);
  const total = sum(kept.map(({ weight }) => weight));
  return kept
    .map(({ account, weight }) => ({ account, weight: weight / total }))
    .sort((one, other) => other.weight - one.weight);
}

function likelihoodsOf(account: Account, bids: Bids, places: Float64Array): Float64Array {
  const freedom = account.alignment.freedom + account.hazards.freedom + 2 * account.bins.breaks.length;
  const discount = Math.exp(-freedom / bids.count);
  return bids.prices.map((price, row) => {
    const [floor, place] = [bids.floors[row], places[row]];
    const near =
      account.reaching(Math.max(floor, price * (1 - NEARNESS)), place) -
      account.reaching(price * (1 + NEARNESS), place);
    const heard = floor > 0 ? account.reaching(floor, place) : 1;
    return discount * (1e-6 + (near > 0 ? near / heard : 0));
  });
}
