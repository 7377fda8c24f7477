// Semiparametric location-scale regression of price on signal. The trends are fitted by Fisher scoring, with a score
// function that is estimated from the residuals by score matching.
import { clamp, mean, quantile, sum } from '../../../base/statistics.js';
import { evenDraw } from './bids.js';
import { Ridge } from './ridge.js';
import { placeOf, type SignalGrid, totalsByNode, valueAt } from './signal-grid.js';
import { type Trend, TrendSmoother } from './trend.js';

/** The ways in which a signal may move prices. `fan` both shifts and scales the logarithm of the price. */
export const SHAPES = ['scale', 'shift', 'fan'] as const;
export type Shape = (typeof SHAPES)[number];

/** Takes the signal's effect out of prices, so that all bids can be pooled. */
export class Alignment {
  constructor(
    readonly shape: Shape | 'fixed' | 'proportional',
    private readonly centres: Float64Array,
    private readonly spreads: Float64Array,
    readonly degreesOfFreedom: number,
  ) {}

  static none({ nodes }: SignalGrid): Alignment {
    return new Alignment('fixed', new Float64Array(nodes.length), new Float64Array(nodes.length).fill(1), 0);
  }

  /** For a signal that is itself a price, such as an appraisal or an opening bid, whose edge must stay sharp. */
  static proportional({ nodes }: SignalGrid): Alignment {
    return new Alignment('proportional', new Float64Array(nodes.length), nodes, 0);
  }

  align(price: number, place: number): number {
    const [centre, spread] = [valueAt(this.centres, place), valueAt(this.spreads, place)];
    return this.shape === 'fan' ? (price / centre) ** (1 / spread) : (price - centre) / spread;
  }

  restore(aligned: number, place: number): number {
    const [centre, spread] = [valueAt(this.centres, place), valueAt(this.spreads, place)];
    return this.shape === 'fan' ? centre * aligned ** spread : centre + aligned * spread;
  }
}

/** The score function is linear between these quantiles. Fine knots would lock on to a poor first trend, so coarse ones go first. */
const COARSE_KNOTS = [0.03, 0.25, 0.5, 0.75, 0.97];
const FINE_KNOTS = [0, 0.02, 0.06, 0.15, 0.3, 0.5, 0.7, 0.85, 0.94, 0.98, 1];
const ROUNDS = [COARSE_KNOTS, COARSE_KNOTS, FINE_KNOTS, FINE_KNOTS, FINE_KNOTS];
/** The knots are placed on this many bids, which bounds the time spent sorting. */
const KNOT_BIDS_MAX = 2000;
/** As a share of the interquartile range. Without jitter, a tight cluster would not attract the bids just outside it. */
const JITTER = 0.05;

/** Fits trends to one set of bids. */
export class Aligner {
  private readonly smoother: TrendSmoother;
  private readonly counts: Float64Array;

  constructor(
    private readonly grid: SignalGrid,
    private readonly places: Float64Array,
  ) {
    this.smoother = new TrendSmoother(grid);
    this.counts = totalsByNode(
      grid,
      places,
      places.map(() => 1),
    );
  }

  /** The trend of the winsorised mean. */
  meanTrend(values: Float64Array): Trend {
    const ascending = values.toSorted();
    const [low, high] = [quantile(ascending, 0.01), quantile(ascending, 0.98)];
    const clipped = values.map((value) => clamp(value, low, high));
    const overall = mean(clipped);
    const means = totalsByNode(this.grid, this.places, clipped).map((total, node) =>
      this.counts[node] > 0 ? total / this.counts[node] : overall,
    );
    const noise = mean(clipped.map((value, row) => (value - valueAt(means, this.places[row])) ** 2));
    const precisions = this.counts.map((count) => count / (noise + 1e-12 * (1 + overall ** 2)));
    return this.smoother.smooth({ current: means.map(() => 0), moves: means, precisions });
  }

  fit(shape: Shape, prices: Float64Array): Alignment {
    const values = shape === 'fan' ? prices.map(Math.log) : prices;
    const flat = (level: number): Trend => ({ values: this.counts.map(() => level), degreesOfFreedom: 0 });
    let centre = shape === 'scale' ? flat(0) : this.meanTrend(values);
    let spread = flat(1);
    if (shape === 'scale') {
      const logarithm = this.meanTrend(prices.map(Math.log));
      spread = { ...logarithm, values: logarithm.values.map(Math.exp) };
    }
    for (const knots of ROUNDS) {
      if (shape !== 'scale') centre = this.improve('centre', values, centre, spread, knots);
      if (shape !== 'shift') spread = this.improve('spread', values, centre, spread, knots);
    }
    const centres = shape === 'fan' ? centre.values.map(Math.exp) : centre.values;
    const typical = shape === 'fan' ? mean(spread.values) : 1;
    const spreads = spread.values.map((value) => (shape === 'fan' ? Math.max(0.1, value / typical) : value));
    // The level of each trend is also among the parameters of the pooled distribution.
    const degreesOfFreedom =
      Math.max(0, centre.degreesOfFreedom - 1) + Math.max(0, spread.degreesOfFreedom - 1);
    return new Alignment(shape, centres, spreads, degreesOfFreedom);
  }

  /** One step of Fisher scoring, under the distribution that the aligned bids themselves show. */
  private improve(
    which: 'centre' | 'spread',
    values: Float64Array,
    centre: Trend,
    spread: Trend,
    knotShares: number[],
  ): Trend {
    const { grid, places, counts } = this;
    const spreads = places.map((place) => valueAt(spread.values, place));
    const aligned = values.map((value, row) => (value - valueAt(centre.values, places[row])) / spreads[row]);
    const { scores, information } = scoresOf(aligned, knotShares, which === 'spread');
    const trend = which === 'centre' ? centre : spread;
    if (!(information > 0 && information < Infinity)) return trend;
    const moves = totalsByNode(grid, places, scores).map((score, node) =>
      counts[node] > 0 ? (spread.values[node] * score) / (counts[node] * information) : 0,
    );
    const precisions = counts.map((count, node) => (count * information) / spread.values[node] ** 2);
    const next = this.smoother.smooth({ current: trend.values, moves, precisions });
    if (which === 'centre') return next;
    const bounded = next.values.map((value, node) =>
      clamp(value, trend.values[node] / 3, trend.values[node] * 3),
    );
    return { ...next, values: bounded };
  }
}

/**
 * The score of each value: the derivative of its log likelihood with respect to location or scale. Score matching
 * estimates it without a density. Outliers get little weight and sharp edges a lot, which is the reverse of a mean.
 */
function scoresOf(
  exact: Float64Array,
  knotShares: number[],
  isScale: boolean,
): { scores: Float64Array; information: number } {
  const stride = Math.ceil(exact.length / KNOT_BIDS_MAX);
  const sorted = (all: Float64Array): Float64Array => all.filter((_, row) => row % stride === 0).sort();
  const before = sorted(exact);
  const jitter = JITTER * (quantile(before, 0.75) - quantile(before, 0.25));
  const values = exact.map((value, row) => value + jitter * (evenDraw(row) - evenDraw(row * row)));
  const ascending = sorted(values);
  const knots = Float64Array.from(new Set(knotShares.map((share) => quantile(ascending, share))));
  const size = knots.length;
  const [gram, target] = [new Float64Array(size * size), new Float64Array(size)];
  if (size < 2) return { scores: values, information: 0 };
  const places = values.map((value) => placeOf(knots, value));
  for (let row = 0; row < values.length; row++) {
    const knot = Math.min(size - 2, Math.floor(places[row]));
    const above = places[row] - knot;
    gram[knot * size + knot] += (1 - above) ** 2;
    gram[(knot + 1) * size + knot] += above * (1 - above);
    gram[(knot + 1) * size + knot + 1] += above ** 2;
    if (values[row] <= knots[0] || values[row] > knots[size - 1]) continue;
    const slope = (isScale ? values[row] : 1) / (knots[knot + 1] - knots[knot]);
    target[knot] -= slope;
    target[knot + 1] += slope;
  }
  const ridge = new Ridge(Array.from(knots, () => ({ variance: 1e3 })));
  ridge.solve(gram, target);
  const { coefficients } = ridge;
  return {
    scores: places.map((place) => valueAt(coefficients, place)),
    information: sum(coefficients.map((score, knot) => score * target[knot])) / values.length,
  };
}
