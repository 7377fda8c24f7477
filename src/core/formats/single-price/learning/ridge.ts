// Bayesian ridge regression with automatic relevance determination, by MacKay's evidence updates.
import { addToGroup } from '../../../base/groups.js';
import { clamp } from '../../../base/statistics.js';

/** A normal prior on a coefficient, with a mean of zero. */
export interface Prior {
  variance: number;
  /** The variances of a group are scaled together, to whatever makes the data likeliest. */
  group?: string;
}

/** How far a group's precision may move from its prior. The bounds keep the equations well conditioned. */
const PRECISION_FACTOR_MIN = 1e-3;
const PRECISION_FACTOR_MAX = 1e9;
/** MacKay's update has 1. Above that, a group must explain more than noise would to be kept, so fits are sparser. */
const SPARSITY_FACTOR = 1.3;

export class Ridge {
  readonly coefficients: Float64Array;
  /** Of each coefficient, given the data. */
  readonly variances: Float64Array;
  /** The effective number of parameters: how many coefficients the data decided, rather than the prior. */
  degreesOfFreedom = 0;
  private readonly precisions: Float64Array;
  private readonly groups: number[][];
  private readonly factor: Float64Array;
  /** Kept between solves, since typed arrays are slow to make. */
  private readonly scratch: { column: Float64Array; forward: Float64Array };

  constructor(private readonly priors: Prior[]) {
    const size = priors.length;
    const memory = new Float64Array(size * (size + 5));
    const part = (at: number): Float64Array => memory.subarray(at * size, (at + 1) * size);
    [this.coefficients, this.variances, this.precisions] = [part(0), part(1), part(2)];
    this.scratch = { column: part(3), forward: part(4) };
    this.factor = memory.subarray(5 * size);
    const groups = new Map<string, number[]>();
    priors.forEach(({ variance, group }, term) => {
      this.precisions[term] = 1 / variance;
      if (group) addToGroup(groups, group, term);
    });
    this.groups = [...groups.values()];
  }

  /**
   * Solves the normal equations. Only the lower triangle of `gram` is read. This is a fifth of a small refit's time,
   * and the Cholesky solver of ml-matrix 6.15 took 7 to 13 times as long for the same results at 11 to 90 terms.
   */
  solve(gram: Float64Array, target: Float64Array): void {
    const { factor, precisions, variances } = this;
    const size = precisions.length;
    this.decompose(gram);
    const { column, forward } = this.scratch;
    const solution = this.coefficients.fill(0);
    forward.set(target);
    substitute(factor, forward, 0);
    this.degreesOfFreedom = 0;
    for (let term = 0; term < size; term++) {
      column.fill(0, term)[term] = 1;
      substitute(factor, column, term);
      let variance = 0;
      for (let row = term; row < size; row++) {
        variance += column[row] * column[row];
        solution[term] += column[row] * forward[row];
      }
      variances[term] = variance;
      this.degreesOfFreedom += 1 - precisions[term] * variance;
    }
  }

  /** Moves each group's shrinkage towards the best for the last solution. */
  adapt(): void {
    const { priors, precisions, variances, coefficients } = this;
    for (const terms of this.groups) {
      let [degreesOfFreedom, size] = [0, 0];
      for (const term of terms) {
        degreesOfFreedom += 1 - precisions[term] * variances[term];
        size += coefficients[term] ** 2 / priors[term].variance;
      }
      const wanted = (SPARSITY_FACTOR * Math.max(degreesOfFreedom, 1e-9)) / size;
      const factor = clamp(wanted, PRECISION_FACTOR_MIN, PRECISION_FACTOR_MAX);
      for (const term of terms) precisions[term] = factor / priors[term].variance;
    }
  }

  /** Cholesky decomposition. An exact pivot is never below the prior's precision, so a rounded one is kept above it. */
  private decompose(gram: Float64Array): void {
    const { factor, precisions } = this;
    const size = precisions.length;
    for (let row = 0; row < size; row++) {
      for (let other = 0; other <= row; other++) {
        let rest = gram[row * size + other];
        for (let at = 0; at < other; at++) rest -= factor[row * size + at] * factor[other * size + at];
        factor[row * size + other] =
          other < row
            ? rest / factor[other * size + other]
            : Math.sqrt(Math.max(rest, 1e-12 * gram[row * size + row]) + precisions[row]);
      }
    }
  }
}

/** Forward substitution in place, for values that are zero before `from`. */
function substitute(triangle: Float64Array, values: Float64Array, from: number): void {
  const size = values.length;
  for (let row = from; row < size; row++) {
    let rest = values[row];
    for (let at = from; at < row; at++) rest -= triangle[row * size + at] * values[at];
    values[row] = rest / triangle[row * size + row];
  }
}

/** A regressor, with its value at each observation. */
export interface Term extends Prior {
  values: Float64Array;
}

export function weightedDot(one: Float64Array, other: Float64Array, weights: Float64Array): number {
  let total = 0;
  for (let at = 0; at < one.length; at++) total += one[at] * other[at] * weights[at];
  return total;
}

export function combine(terms: { values: Float64Array }[], coefficients: Float64Array): Float64Array {
  const total = new Float64Array(terms[0].values.length);
  for (let term = 0; term < terms.length; term++) {
    const { values } = terms[term];
    for (let at = 0; at < total.length; at++) total[at] += coefficients[term] * values[at];
  }
  return total;
}

/** More rounds come closer to the best shrinkage, and each costs a solve. */
const ADAPTATIONS = 6;

/** `precisions` are the inverse variances of the observations. */
export function regress(terms: Term[], observed: Float64Array, precisions: Float64Array): Ridge {
  const gram = new Float64Array(terms.length ** 2);
  const target = new Float64Array(terms.length);
  terms.forEach(({ values }, row) => {
    target[row] = weightedDot(values, observed, precisions);
    for (let other = 0; other <= row; other++)
      gram[row * terms.length + other] = weightedDot(values, terms[other].values, precisions);
  });
  const ridge = new Ridge(terms);
  ridge.solve(gram, target);
  for (let round = 0; round < ADAPTATIONS && terms.some(({ group }) => group); round++) {
    ridge.adapt();
    ridge.solve(gram, target);
  }
  return ridge;
}
