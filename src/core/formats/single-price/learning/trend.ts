// Smooths a function of the signal by averaging several ridge regressions, weighted by an information criterion.
import { sum } from '../../../base/statistics.js';
import { combine, regress, type Term, weightedDot } from './ridge.js';
import { JUMP_EVIDENCE, type SignalGrid } from './signal-grid.js';

/** A function of the signal, by node. */
export interface Trend {
  values: Float64Array;
  /** How many parameters it took. */
  degreesOfFreedom: number;
}

/** What the bids say of a trend at each node. */
export interface TrendEvidence {
  current: Float64Array;
  /** The step of Fisher scoring from `current`. */
  moves: Float64Array;
  precisions: Float64Array;
}

/** Sine terms that let a trend bend. More follow finer bends, and take longer. */
const WAVES = 10;
/** What a parameter must gain, in squared standard errors. AIC has 2; more favours plain trends when many are tried. */
const PARAMETER_PENALTY = 3;

/**
 * Signals come in any unit, so this tries a line in the signal, in its logarithm and in its rank. It fits each to the
 * trend and to its logarithm, with and without the jumps, and lets it bend where the data need that.
 */
export class TrendSmoother {
  private readonly designs: { terms: Term[]; jumpCount: number }[];

  constructor({ nodes, ranks, jumps }: SignalGrid) {
    const axes = [ranks, nodes, ...(nodes[0] > 0 ? [nodes.map(Math.log)] : [])];
    const level = { values: ranks.map(() => 1), variance: 1e4 };
    const waves = Array.from({ length: Math.min(WAVES, Math.max(0, nodes.length - 2) * 2) }, (_, wave) => ({
      values: ranks.map((rank) => Math.sin((wave + 1) * Math.PI * rank)),
      variance: 0.1 / (wave + 1) ** 4,
      group: 'bend',
    }));
    const steps = jumps.map((jump) => ({
      values: ranks.map((_, node) => Number(node >= jump)),
      variance: 100,
    }));
    this.designs = axes.flatMap((axis) => {
      const [low, high] = [axis[0] / 2, axis[axis.length - 1] / 2];
      const line = {
        values: axis.map((at) => (at / 2 - low) / (high - low) || 0),
        variance: 100,
        group: 'line',
      };
      const smooth = { terms: [level, line, ...waves], jumpCount: 0 };
      return jumps.length > 0
        ? [smooth, { terms: [...smooth.terms, ...steps], jumpCount: jumps.length }]
        : [smooth];
    });
  }

  smooth({ current, moves, precisions }: TrendEvidence): Trend {
    const observed = current.map((value, node) => value + moves[node]);
    const unit = Math.sqrt(weightedDot(observed, observed, precisions) / sum(precisions)) || 1;
    const fits = this.fit(
      observed.map((value) => value / unit),
      precisions.map((precision) => precision * unit * unit),
      (value) => value * unit,
    );
    if (current.every((value) => value > 0)) {
      const logarithms = current.map((value, node) => Math.log(value / unit) + moves[node] / value);
      const relative = precisions.map((precision, node) => precision * current[node] ** 2);
      fits.push(...this.fit(logarithms, relative, (value) => Math.exp(Math.min(value, 50)) * unit));
    }
    const least = Math.min(...fits.map(({ cost }) => cost));
    const odds = Float64Array.from(fits, ({ cost }) => Math.exp((least - cost) / 2));
    const shares = odds.map((chance) => chance / sum(odds));
    return {
      values: combine(fits, shares),
      degreesOfFreedom: sum(fits.map(({ degreesOfFreedom }, at) => degreesOfFreedom * shares[at])),
    };
  }

  private fit(
    observed: Float64Array,
    precisions: Float64Array,
    restore: (value: number) => number,
  ): (Trend & { cost: number })[] {
    return this.designs.map(({ terms, jumpCount }) => {
      const { coefficients, degreesOfFreedom } = regress(terms, observed, precisions);
      const fitted = combine(terms, coefficients);
      const errors = fitted.map((value, node) => value - observed[node]);
      const penalty = PARAMETER_PENALTY * (degreesOfFreedom - jumpCount) + JUMP_EVIDENCE * jumpCount;
      return {
        values: fitted.map(restore),
        degreesOfFreedom,
        cost: weightedDot(errors, errors, precisions) + penalty,
      };
    });
  }
}
