/** Posteriors of a two-level Gaussian model, with observations in information form. */
import { LuDecomposition, Matrix } from 'ml-matrix';

/** A normal distribution of a column vector. */
export interface Gaussian {
  mean: Matrix;
  covariance: Matrix;
}

/** What observations say of a column vector x, as the log likelihood `vector·x - x·precision·x / 2`. */
export interface Information {
  vector: Matrix;
  precision: Matrix;
}

/**
 * The posterior of each of several vectors that are one common vector, drawn with the covariance `shared`,
 * plus a departure of their own, drawn with the covariance `own`. So thin segments borrow from the rest.
 */
export function hierarchicalPosteriors(observed: Information[], shared: Matrix, own: Matrix): Gaussian[] {
  const zero = Matrix.zeros(shared.rows, 1);
  const ofCommon = observed.map(({ vector, precision }) => divided(precision, own, vector));
  const total = ofCommon.reduce(([matrix, vector], next) => [
    Matrix.add(matrix, next[0]),
    Matrix.add(vector, next[1]),
  ]);
  return observed.map((information, at) => {
    const fromOthers = updated(
      { mean: zero, covariance: shared },
      { precision: Matrix.sub(total[0], ofCommon[at][0]), vector: Matrix.sub(total[1], ofCommon[at][1]) },
    );
    return updated({ mean: fromOthers.mean, covariance: fromOthers.covariance.add(own) }, information);
  });
}

function updated(prior: Gaussian, { vector, precision }: Information): Gaussian {
  const shifted = prior.covariance.mmul(vector).add(prior.mean);
  const [covariance, mean] = divided(prior.covariance, precision, shifted);
  return { mean, covariance };
}

/** Divides A and a vector by I + AB. This form needs no inverse of A or B, and either may be singular. */
function divided(first: Matrix, second: Matrix, vector: Matrix): [Matrix, Matrix] {
  const factors = new LuDecomposition(first.mmul(second).add(Matrix.eye(first.rows)));
  return [factors.solve(first), factors.solve(vector)];
}
