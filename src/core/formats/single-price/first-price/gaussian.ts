export type Matrix = Float64Array[];

/** A normal belief about a vector. */
export interface Belief {
  mean: Float64Array;
  covariance: Matrix;
}

/** What observations say of a vector: the terms of a log likelihood `pull·x - x·precision·x / 2`. */
export interface Information {
  pull: Float64Array;
  precision: Matrix;
}

export function matrixOf(size: number, cell: (row: number, column: number) => number): Matrix {
  return Array.from({ length: size }, (_, row) =>
    new Float64Array(size).map((_zero, column) => cell(row, column)),
  );
}

export function dot(one: Float64Array, other: Float64Array): number {
  let total = 0;
  for (let at = 0; at < one.length; at++) total += one[at] * other[at];
  return total;
}

/**
 * The posterior of each of several vectors that are one common vector, drawn with the covariance `shared`,
 * plus a departure of their own, drawn with the covariance `own`. So thin segments borrow from the rest.
 */
export function relatedPosteriors(observed: Information[], shared: Matrix, own: Matrix): Belief[] {
  const size = shared.length;
  const ofCommon = observed.map(({ pull, precision }): Information => {
    const [matrix, vector] = damped(precision, own, pull);
    return { precision: matrix, pull: vector };
  });
  const total = (part: (information: Information) => number): number =>
    ofCommon.reduce((sum, information) => sum + part(information), 0);
  const precision = matrixOf(size, (row, column) => total((each) => each.precision[row][column]));
  const pull = new Float64Array(size).map((_, row) => total((each) => each.pull[row]));
  return observed.map((information, at) => {
    const fromOthers = updated(
      { mean: new Float64Array(size), covariance: shared },
      {
        pull: pull.map((value, row) => value - ofCommon[at].pull[row]),
        precision: matrixOf(
          size,
          (row, column) => precision[row][column] - ofCommon[at].precision[row][column],
        ),
      },
    );
    const covariance = matrixOf(size, (row, column) => fromOthers.covariance[row][column] + own[row][column]);
    return updated({ mean: fromOthers.mean, covariance }, information);
  });
}

function updated(prior: Belief, { pull, precision }: Information): Belief {
  const pulled = prior.mean.map((value, row) => value + dot(prior.covariance[row], pull));
  const [covariance, mean] = damped(prior.covariance, precision, pulled);
  return { mean, covariance };
}

/** Divides A and a vector by I + AB, for symmetric A and B, by elimination with pivoting. Neither needs an inverse. */
function damped(first: Matrix, second: Matrix, vector: Float64Array): [Matrix, Float64Array] {
  const size = first.length;
  const rows = first.map((row, at) =>
    Float64Array.of(
      ...second.map((column, other) => dot(row, column) + (other === at ? 1 : 0)),
      ...row,
      vector[at],
    ),
  );
  for (let column = 0; column < size; column++) {
    let best = column;
    for (let row = column + 1; row < size; row++) {
      if (Math.abs(rows[row][column]) > Math.abs(rows[best][column])) best = row;
    }
    const pivot = rows[best].map((value) => value / rows[best][column]);
    rows[best] = rows[column];
    rows[column] = pivot;
    for (const row of rows) {
      const factor = row === pivot ? 0 : row[column];
      for (let at = column; factor !== 0 && at < row.length; at++) row[at] -= factor * pivot[at];
    }
  }
  return [rows.map((row) => row.subarray(size, 2 * size)), Float64Array.from(rows, (row) => row[2 * size])];
}
