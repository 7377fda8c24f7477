import { add, divide, matmul, multiply, softmax, sqrt, square, sum, tanh, transpose } from './operators.js';
import { type Tensor, weight } from './tensor.js';

export interface DenseOptions {
  /** What every bias starts at. */
  bias?: number;
  /** Scales the starting weights. */
  gain?: number;
  /** Learns each unit's length apart from its direction (Salimans and Kingma, "Weight Normalization"). */
  normalised?: boolean;
}

/** An affine map of the last axis. */
export function dense(name: string, x: Tensor, width: number, options: DenseOptions = {}): Tensor {
  const { bias = 0, gain = 1, normalised = false } = options;
  const inputs = Number(x.shape.at(-1));
  let matrix = weight(`${name}.matrix`, [inputs, width], {
    deviation: (normalised ? 1 : gain) / Math.sqrt(inputs),
  });
  if (normalised) {
    const length = weight(`${name}.length`, [1, width], { mean: gain });
    matrix = multiply(matrix, divide(length, sqrt(add(sum(square(matrix), 0), 1e-12))));
  }
  return add(matmul(x, matrix), weight(`${name}.bias`, [width], { mean: bias }));
}

/** Dense layers of the given widths, each followed by tanh. */
export function perceptron(
  name: string,
  x: Tensor,
  widths: readonly number[],
  options?: DenseOptions,
): Tensor {
  return widths.reduce((hidden, width, layer) => tanh(dense(`${name}.${layer}`, hidden, width, options)), x);
}

/** Self-attention with one head, among the tokens along the last axis but one. */
export function attention(name: string, tokens: Tensor): Tensor {
  const width = Number(tokens.shape.at(-1));
  // With one head, the query and key maps are one map, and so are the value and output maps.
  const queries = dense(`${name}.query`, tokens, width, { gain: 1 / Math.sqrt(width) });
  return dense(`${name}.value`, matmul(softmax(matmul(queries, transpose(tokens))), tokens), width);
}
