/** Hierarchical Gaussian-process regression of revenue on the log floor, with a fixed effect for each lottery. */
import { Matrix } from 'ml-matrix';
import { clamp } from '../../../base/statistics.js';
import { type ArmTotals, type Baseline, type Evidence, soldVariance, totalsByBin } from './evidence.js';
import { type Gaussian, hierarchicalPosteriors, type Information } from './gaussian.js';

/** The lowest knot is at 8% of the mean price. A floor below that changes next to nothing. */
const LOWEST_LOG_FLOOR = -2.5;
/** Knots lie 16% apart or more. Closer ones would fit finer detail than the arms, 10% apart, can show. */
const KNOT_STEP_MIN = 0.15;
/** Each segment solves systems of this size, at a cost that grows with its cube. */
const KNOTS_MAX = 48;
/** The knots go on to this multiple of the highest floor tried, which is as far as a trial arm may go. */
const KNOTS_PAST_TRIED = 4;
/** A floor counts as tried after this many trials, so that a few stray reports cannot extend the range. */
const TRIED_TRIALS_MIN = 10;
/** No arm is fitted closer than this. Without it, bidders who only meet floors yield 2% or 3% less of the gain. */
const MISFIT = 0.01;
/** The longer of a share of the samples and a number of rows. A shorter one follows drift, and repeats more trials. */
const HALF_LIFE = { share: 1 / 3, rows: 200_000 };

/** Prior standard deviations of a constant, a trend, a squared-exponential term and a Matérn 1/2 term. */
interface Kernel {
  level: number;
  slope: number;
  bend: number;
  kink: number;
}

/** One of the two ways in which bidders answer a floor. Both are zero for bidders who ignore it. */
interface Effect {
  shared: Kernel;
  own: Kernel;
  /** An arm's mean outcome less the baseline's, and what the curve is multiplied by to predict that. */
  observe(arm: ArmTotals, floor: number, baseline: Baseline): { change: number; exposure: number };
  variance(arm: ArmTotals): number;
}

/**
 * The share of the sales under a floor that are kept, because a bidder comes up to meet it. It may be anything from
 * 0 to 1, so the shared prior is wide. The narrower prior of a segment lets it borrow from the rest.
 */
const FLOOR_MEETING: Effect = {
  shared: { level: 0.5, slope: 0.25, bend: 0.2, kink: 0.03 },
  own: { level: 0.2, slope: 0.08, bend: 0.08, kink: 0.03 },
  observe(arm, floor, baseline) {
    const exposure = baseline.shareUnder(floor);
    return { change: arm.sold / arm.count - (baseline.sellRate - exposure), exposure };
  },
  variance: soldVariance,
};

/** How far bids above the floor rise as well. Revenue is noisy up there, so the prior is tight. */
const BID_RAISING: Effect = {
  shared: { level: 0.12, slope: 0.12, bend: 0.08, kink: 0 },
  own: { level: 0.04, slope: 0.04, bend: 0.03, kink: 0 },
  observe: (arm, floor, baseline) => ({
    change: arm.excess / arm.count - baseline.excessOver(floor),
    exposure: floor * baseline.shareUnder(floor),
  }),
  variance: ({ excess, excessSquares, count }) => (excessSquares - excess ** 2 / count + 2) / (count + 2),
};

/** A linear combination of a curve's values at some of its knots. */
type Weights = [knot: number, weight: number][];

function meanOf({ mean }: Gaussian, weights: Weights): number {
  return weights.reduce((total, [knot, weight]) => total + weight * mean.get(knot, 0), 0);
}

class Knots {
  readonly count: number;
  private readonly step: number;

  constructor(highestFloor: number) {
    const span = Math.max(1, Math.log(highestFloor) - LOWEST_LOG_FLOOR);
    this.step = Math.max(KNOT_STEP_MIN, span / (KNOTS_MAX - 1));
    this.count = Math.ceil(span / this.step) + 1;
  }

  /** The weights that read a curve at a floor, times `factor`. */
  weights(floor: number, factor: number): Weights {
    const place = clamp((Math.log(floor) - LOWEST_LOG_FLOOR) / this.step, 0, this.count - 1);
    const below = Math.min(Math.floor(place), this.count - 2);
    return [
      [below, factor * (below + 1 - place)],
      [below + 1, factor * (place - below)],
    ];
  }

  covariance({ level, slope, bend, kink }: Kernel): Matrix {
    const logFloors = Array.from({ length: this.count }, (_, knot) => LOWEST_LOG_FLOOR + knot * this.step);
    const between = (one: number, other: number): number => {
      const [gap, trend] = [Math.abs(one - other), Math.asinh(one) * Math.asinh(other)];
      return (
        level ** 2 + slope ** 2 * trend + bend ** 2 * Math.exp(-(gap ** 2)) + kink ** 2 * Math.exp(-3 * gap)
      );
    };
    return new Matrix(logFloors.map((one) => logFloors.map((other) => between(one, other))));
  }
}

/** A segment's revenue by floor, as far as the experiment tells. Amounts are multiples of its scale. */
export class RevenueCurve {
  constructor(
    readonly baseline: Baseline,
    readonly highestTried: number,
    private readonly knots: Knots,
    private readonly meeting: Gaussian,
    private readonly raising: Gaussian,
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
    const raised = meanOf(this.raising, this.knots.weights(floor, floor * baseline.shareUnder(floor)));
    return floor * this.sellRate(floor) + baseline.excessOver(floor) + raised - baseline.excessOver(0);
  }

  sellRate(floor: number): number {
    const metShare = clamp(meanOf(this.meeting, this.knots.weights(floor, 1)), 0, 1);
    return this.baseline.sellRate - (1 - metShare) * this.baseline.shareUnder(floor);
  }

  /** The standard error of the difference between two floors' lifts. */
  error(floor: number, other: number): number {
    const { baseline, knots, meeting, raising } = this;
    const contrast = [
      ...knots.weights(floor, floor * baseline.shareUnder(floor)),
      ...knots.weights(other, -other * baseline.shareUnder(other)),
    ];
    let variance = 0;
    for (const [row, left] of contrast)
      for (const [column, right] of contrast)
        variance +=
          left * right * (meeting.covariance.get(row, column) + raising.covariance.get(row, column));
    return Math.sqrt(Math.max(variance, 0));
  }
}

/** Fits smooth curves to the differences between arms of the same lottery. */
export function revenueCurves(segments: Evidence[], rowCount: number): RevenueCurve[] {
  const tried = segments.map(highestFloorTried);
  const knots = new Knots(Math.max(1, ...tried) * KNOTS_PAST_TRIED);
  const [meetings, raisings] = [FLOOR_MEETING, BID_RAISING].map((effect) =>
    hierarchicalPosteriors(
      segments.map((evidence) => informationOf(evidence, effect, knots, rowCount)),
      knots.covariance(effect.shared),
      knots.covariance(effect.own),
    ),
  );
  return segments.map(
    ({ baseline }, at) => new RevenueCurve(baseline, tried[at], knots, meetings[at], raisings[at]),
  );
}

function highestFloorTried({ lotteries }: Evidence): number {
  const tried = [...totalsByBin(lotteries).values()].filter(({ count }) => count >= TRIED_TRIALS_MIN);
  return Math.max(0, ...tried.map(({ floors, count }) => floors / count));
}

function informationOf(
  { baseline, lotteries }: Evidence,
  effect: Effect,
  knots: Knots,
  rowCount: number,
): Information {
  const [vector, precision] = [Matrix.zeros(knots.count, 1), Matrix.zeros(knots.count, knots.count)];
  const add = (weights: Weights, change: number, inverseVariance: number): void => {
    for (const [row, left] of weights) {
      vector.set(row, 0, vector.get(row, 0) + inverseVariance * left * change);
      for (const [column, right] of weights)
        precision.set(row, column, precision.get(row, column) + inverseVariance * left * right);
    }
  };
  const totals = totalsByBin(lotteries);
  for (const { arms, lastRow } of lotteries) {
    const recency = 0.5 ** ((rowCount - lastRow) / Math.max(HALF_LIFE.rows, HALF_LIFE.share * rowCount));
    const sum = { weights: new Float64Array(knots.count), change: 0, inverseVariance: 0 };
    for (const arm of arms) {
      const floor = arm.floors / arm.count;
      const { change, exposure } = effect.observe(arm, floor, baseline);
      const noise = effect.variance(totals.get(arm.bin) ?? arm) / arm.count;
      const inverseVariance = recency / (noise + (MISFIT * exposure) ** 2);
      const weights = knots.weights(floor, exposure);
      add(weights, change, inverseVariance);
      for (const [knot, weight] of weights) sum.weights[knot] += inverseVariance * weight;
      sum.change += inverseVariance * change;
      sum.inverseVariance += inverseVariance;
    }
    // Taking out the lottery's own level leaves only what the draw caused, whatever the hour or the mix of traffic.
    const touched = [...sum.weights.entries()].filter(([, weight]) => weight !== 0);
    add(touched, sum.change, -1 / sum.inverseVariance);
  }
  return { vector, precision };
}
