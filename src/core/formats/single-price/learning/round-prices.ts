// Dequantisation of heaped data: bids at a round price are spread over the interval that rounds to it.
import { countAtMost } from '../../../base/statistics.js';
import { evenDraw } from './bids.js';
import { placeOf, valueAt } from './signal-grid.js';
import { runsOf } from './splits.js';

/** Each adds a term to the hazard, so this bounds the time of a fit. */
const ROUND_PRICES_MAX = 48;
/** A price with a smaller share of the bids is left to the smooth fit, since a reserve gains little by sitting on it. */
const SHARE_MIN = 0.005;

/**
 * Prices that many bids share. A trend cannot move these, so each is spread over the range that would round to
 * it, smooth models are fitted to the spread prices, and their answers are rounded back.
 */
export class RoundPrices {
  readonly prices: number[];
  /** The share of bids at any of them. */
  readonly share: number;
  /** A rising map from prices to spread prices, with a step at each round price. */
  private readonly from: Float64Array;
  private readonly to: Float64Array;

  constructor(prices: Float64Array) {
    const ascending = prices.toSorted();
    const { values, starts } = runsOf(ascending);
    const countOf = (run: number): number => starts[run + 1] - starts[run];
    const isLattice = values.length <= Math.min(ROUND_PRICES_MAX, prices.length / 8);
    const runs = [...values.keys()]
      .filter((run) => isLattice || countOf(run) >= Math.max(4, SHARE_MIN * prices.length))
      .sort((one, other) => countOf(other) - countOf(one))
      .slice(0, ROUND_PRICES_MAX)
      .sort((one, other) => one - other);
    this.prices = runs.map((run) => values[run]);
    this.share = runs.reduce((total, run) => total + countOf(run), 0) / prices.length;
    const [from, to] = [[0], [0]];
    this.prices.forEach((price, at) => {
      const [first, end] = [starts[runs[at]], starts[runs[at] + 1]];
      const below = ascending[Math.max(0, 2 * first - end)];
      const above = ascending[Math.min(prices.length - 1, 2 * end - first - 1)];
      const reach = Math.max(price - below, above - price, 1);
      const low = Math.max(price - reach, ((this.prices[at - 1] ?? 0) + price) / 2);
      const high = Math.min(price + reach, (price + (this.prices[at + 1] ?? 2 * price)) / 2);
      const [lowest, highest] = [countAtMost(ascending, low), countAtMost(ascending, high)];
      const spreadAt = (rank: number): number => low + ((high - low) * (rank - lowest)) / (highest - lowest);
      from.push(low, price, price + 0.25, high);
      to.push(low, spreadAt(first), spreadAt(end), high);
    });
    [this.from, this.to] = [Float64Array.from(from), Float64Array.from(to)];
  }

  /** The lowest spread price of any bid at this price or above. */
  spread(price: number): number {
    return price >= this.from[this.from.length - 1] ? price : valueAt(this.to, placeOf(this.from, price));
  }

  spreadAll(prices: Float64Array): Float64Array {
    return this.prices.length === 0
      ? prices
      : prices.map((price, row) => this.spread(price + 0.25 * evenDraw(row * 7)));
  }

  /** The price that a spread price stands for. */
  round(spread: number): number {
    return spread >= this.to[this.to.length - 1]
      ? spread
      : Math.floor(valueAt(this.from, placeOf(this.to, spread)));
  }
}
