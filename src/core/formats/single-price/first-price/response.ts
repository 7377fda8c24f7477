import { clamp } from '../../../base/statistics.js';
import { type ArmTotals, type Baseline, type Evidence, soldVariance, totalsByRung } from './evidence.js';
import { type Belief, dot, type Information, type Matrix, matrixOf, relatedPosteriors } from './gaussian.js';

/** Curves have their knots at even steps in the logarithm of the floor, from here up. */
const LOWEST_LOG_FLOOR = -2.5;
const KNOT_STEP_MIN = 0.15;
const KNOTS_MAX = 48;
const KNOTS_PAST_TRIED = 4;
const TRIED_TRIALS_MIN = 10;
/** However large an arm is, the curves are not expected to fit it closer than this. */
const MISFIT = 0.01;
/** Evidence halves in weight over this share of the samples, or over this many rows if that is longer. */
const HALF_LIFE = { share: 1 / 3, rows: 200_000 };

/** Standard deviations of a curve's parts. */
interface Shape {
  level: number;
  slope: number;
  bend: number;
  kink: number;
}

/** One of the two ways in which bidders answer a floor. Both are zero for bidders who ignore it. */
interface Effect {
  shared: Shape;
  own: Shape;
  /** An arm's mean outcome less the baseline's, and what the curve is multiplied by to predict that. */
  observe(arm: ArmTotals, floor: number, baseline: Baseline): { change: number; reach: number };
  variance(arm: ArmTotals): number;
}

/** The share of the sales under a floor that are saved, because a bidder comes up to meet it. */
const RESCUE: Effect = {
  shared: { level: 0.5, slope: 0.25, bend: 0.2, kink: 0.03 },
  own: { level: 0.2, slope: 0.08, bend: 0.08, kink: 0.03 },
  observe(arm, floor, baseline) {
    const reach = baseline.shareUnder(floor);
    return { change: arm.sold / arm.count - (baseline.sellRate - reach), reach };
  },
  variance: soldVariance,
};

/** How far bids above the floor rise as well. Revenue is noisy up there, so the prior is tight. */
const PUSH: Effect = {
  shared: { level: 0.12, slope: 0.12, bend: 0.08, kink: 0 },
  own: { level: 0.04, slope: 0.04, bend: 0.03, kink: 0 },
  observe: (arm, floor, baseline) => ({
    change: arm.excess / arm.count - baseline.excessOver(floor),
    reach: floor * baseline.shareUnder(floor),
  }),
  variance: ({ excess, excessSquares, count }) => (excessSquares - excess ** 2 / count + 2) / (count + 2),
};

class Knots {
  readonly count: number;
  private readonly step: number;

  constructor(highestFloor: number) {
    const span = Math.max(1, Math.log(highestFloor) - LOWEST_LOG_FLOOR);
    this.step = Math.max(KNOT_STEP_MIN, span / (KNOTS_MAX - 1));
    this.count = Math.ceil(span / this.step) + 1;
  }

  /** The weights that read a curve at a floor, times `factor`. */
  weights(floor: number, factor: number): Float64Array {
    const place = clamp((Math.log(floor) - LOWEST_LOG_FLOOR) / this.step, 0, this.count - 1);
    const below = Math.min(Math.floor(place), this.count - 2);
    const weights = new Float64Array(this.count);
    weights[below] = factor * (below + 1 - place);
    weights[below + 1] = factor * (place - below);
    return weights;
  }

  covariance({ level, slope, bend, kink }: Shape): Matrix {
    return matrixOf(this.count, (row, column) => {
      const [one, other] = [LOWEST_LOG_FLOOR + row * this.step, LOWEST_LOG_FLOOR + column * this.step];
      const gap = Math.abs(one - other);
      const trend = Math.asinh(one) * Math.asinh(other);
      return (
        level ** 2 + slope ** 2 * trend + bend ** 2 * Math.exp(-(gap ** 2)) + kink ** 2 * Math.exp(-3 * gap)
      );
    });
  }
}

/** A segment's revenue by floor, as far as the experiment tells. Amounts are multiples of its scale. */
export class RevenueCurve {
  constructor(
    readonly baseline: Baseline,
    readonly highestTried: number,
    private readonly knots: Knots,
    private readonly rescue: Belief,
    private readonly push: Belief,
  ) {}

  /** The least that a floor can add to the mean revenue: no bidder answers it. */
  liftIfIgnored(floor: number): number {
    const { baseline } = this;
    return (
      floor * (baseline.sellRate - baseline.shareUnder(floor)) +
      baseline.excessOver(floor) -
      baseline.excessOver(0)
    );
  }

  lift(floor: number): number {
    const { baseline } = this;
    const pushed = dot(this.knots.weights(floor, floor * baseline.shareUnder(floor)), this.push.mean);
    return floor * this.sellRate(floor) + baseline.excessOver(floor) + pushed - baseline.excessOver(0);
  }

  sellRate(floor: number): number {
    const rescued = clamp(dot(this.knots.weights(floor, 1), this.rescue.mean), 0, 1);
    return this.baseline.sellRate - (1 - rescued) * this.baseline.shareUnder(floor);
  }

  /** The standard error of the difference between two floors' lifts. */
  error(floor: number, other: number): number {
    const [one, two] = [floor, other].map((at) => this.knots.weights(at, at * this.baseline.shareUnder(at)));
    const contrast = one.map((weight, knot) => weight - two[knot]);
    let variance = 0;
    contrast.forEach((weight, knot) => {
      if (weight === 0) return;
      variance +=
        weight * (dot(this.rescue.covariance[knot], contrast) + dot(this.push.covariance[knot], contrast));
    });
    return Math.sqrt(Math.max(variance, 0));
  }
}

/** Fits smooth curves to the differences between arms of the same lottery. */
export function revenueCurves(segments: Evidence[], rowCount: number): RevenueCurve[] {
  const tried = segments.map(highestFloorTried);
  const knots = new Knots(Math.max(1, ...tried) * KNOTS_PAST_TRIED);
  const [rescues, pushes] = [RESCUE, PUSH].map((effect) =>
    relatedPosteriors(
      segments.map((evidence) => informationOf(evidence, effect, knots, rowCount)),
      knots.covariance(effect.shared),
      knots.covariance(effect.own),
    ),
  );
  return segments.map(
    ({ baseline }, at) => new RevenueCurve(baseline, tried[at], knots, rescues[at], pushes[at]),
  );
}

function highestFloorTried({ lotteries }: Evidence): number {
  const tried = [...totalsByRung(lotteries).values()].filter(({ count }) => count >= TRIED_TRIALS_MIN);
  return Math.max(0, ...tried.map(({ floors, count }) => floors / count));
}

function informationOf(
  { baseline, lotteries }: Evidence,
  effect: Effect,
  knots: Knots,
  rowCount: number,
): Information {
  const pull = new Float64Array(knots.count);
  const precision = matrixOf(knots.count, () => 0);
  const add = (weights: Float64Array, change: number, trust: number): void =>
    weights.forEach((weight, row) => {
      if (weight === 0) return;
      pull[row] += trust * weight * change;
      for (let column = 0; column < weights.length; column++)
        precision[row][column] += trust * weight * weights[column];
    });
  const totals = totalsByRung(lotteries);
  for (const { arms, lastRow } of lotteries) {
    const freshness = 0.5 ** ((rowCount - lastRow) / Math.max(HALF_LIFE.rows, HALF_LIFE.share * rowCount));
    const sum = { weights: new Float64Array(knots.count), change: 0, trust: 0 };
    for (const arm of arms) {
      const floor = arm.floors / arm.count;
      const { change, reach } = effect.observe(arm, floor, baseline);
      const trust = freshness / (effect.variance(totals.get(arm.rung)!) / arm.count + (MISFIT * reach) ** 2);
      const weights = knots.weights(floor, reach);
      add(weights, change, trust);
      weights.forEach((weight, knot) => (sum.weights[knot] += trust * weight));
      sum.change += trust * change;
      sum.trust += trust;
    }
    // Taking out the lottery's own level leaves only what the draw caused, whatever the hour or the mix of traffic.
    add(sum.weights, sum.change, -1 / sum.trust);
  }
  return { pull, precision };
}
