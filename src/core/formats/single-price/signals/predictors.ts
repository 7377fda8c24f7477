// Two networks that make a signal from features: a regression with the pseudo-Huber loss, and a logistic model of the
// survival function. Each joins an additive model to one hidden layer, under L2 penalties.
import {
  add,
  atLeast,
  divide,
  exp,
  highest,
  log,
  lookUp,
  matmul,
  mean,
  multiply,
  relu,
  reshape,
  sigmoid,
  slice,
  softplus,
  sqrt,
  square,
  subtract,
  sum,
  tanh,
  clip,
} from '../../../neural/operators.js';
import { constant, input, type Tensor, weight } from '../../../neural/tensor.js';
import { countAtMost, estimateMean, quantile, sum as sumOf } from '../../../base/statistics.js';
import type { Encoder } from '../model/encoding.js';

/** A network from encoded features to a signal, with what trains it. Its inputs are `EncodedRows` and `prices`. */
export interface Predictor {
  /** In the market's currency. It does not depend on `prices`. */
  signal: Tensor;
  /** The mean over a batch. */
  dataLoss: Tensor;
  /** Minus the logarithm of the weights' prior. */
  penalty: Tensor;
  /** The significant digits of the signal that are kept. */
  digits: number;
}

/** `prices` ascend, are in the market's currency, and are not all zero. */
export type PredictorDesign = (encoder: Encoder, prices: Float64Array) => Predictor;

/** More units can learn more interactions, and slow every auction. */
const HIDDEN_UNITS = 32;
/** More levels come closer to the best price, and each adds an output to learn. */
const PRICE_LEVELS = 48;
/** Numbers are few and seen in every row, so they are shrunk less than categories. */
const NUMBER_GAIN = 3;
/**
 * The weights of the L2 penalties. Higher ones forget rare categories, and lower ones memorise them. The best price
 * has higher ones because its loss is a sum over all the price levels.
 */
const TYPICAL_BID_PENALTY = { additive: 1, inner: 10, outer: 0.5 };
const BEST_PRICE_PENALTY = { additive: 20, inner: 150, outer: 2 };
const PRICES = input('prices', ['rows', 1]);

/** Builds the weighted sums of a row's features, and collects their penalties. */
class Terms {
  penalty = constant([0], [1, 1]);
  private readonly levels: Tensor;
  private readonly numbers: Tensor;

  constructor(private readonly encoder: Encoder) {
    this.levels = input('levels', ['rows', encoder.levelsPerRow], 'int32');
    this.numbers = input('numbers', ['rows', encoder.numbersPerRow]);
  }

  /** Each feature adds its own effect. */
  additive(name: string, width: number, shrinkage: number, deviation = 0): Tensor {
    const table = this.shrunk(`${name}.table`, [this.encoder.levelCount, width], shrinkage, deviation);
    const slopes = this.shrunk(`${name}.slopes`, [this.encoder.numbersPerRow, width], shrinkage, deviation);
    const ofLevels = reshape(sum(lookUp(table, this.levels), 1), ['rows', width]);
    return add(
      ofLevels,
      add(matmul(this.numbers, multiply(slopes, NUMBER_GAIN)), weight(`${name}.bias`, [width])),
    );
  }

  /** Features act together, through one hidden layer. */
  joint(name: string, width: number, shrinkage: { inner: number; outer: number }): Tensor {
    const hidden = relu(this.additive(name, HIDDEN_UNITS, shrinkage.inner, 0.05));
    return add(
      matmul(hidden, this.shrunk(`${name}.out`, [HIDDEN_UNITS, width], shrinkage.outer, 0.1)),
      weight(`${name}.offset`, [width]),
    );
  }

  private shrunk(name: string, shape: number[], shrinkage: number, deviation: number): Tensor {
    const values = weight(name, shape, { deviation });
    this.penalty = add(this.penalty, multiply(sum(square(values)), shrinkage));
    return values;
  }
}

/** The typical bid: a robust regression of the logarithm of the price. It suits features that scale values. */
export const typicalBid: PredictorDesign = (encoder, prices) => {
  const positive = prices.subarray(countAtMost(prices, 0));
  const least = quantile(positive, 0.01);
  const logs = estimateMean(prices.map((price) => Math.log(Math.max(price, least))));
  const spread = logs.standardError * Math.sqrt(prices.length) || 1;
  const terms = new Terms(encoder);
  const predicted = add(
    terms.additive('additive', 1, TYPICAL_BID_PENALTY.additive),
    terms.joint('joint', 1, TYPICAL_BID_PENALTY),
  );
  const actual = divide(subtract(log(clip(PRICES, least, Infinity)), logs.mean), spread);
  return {
    signal: exp(add(multiply(clip(predicted, -8, 8), spread), logs.mean)),
    dataLoss: mean(sqrt(add(square(subtract(actual, predicted)), 1))),
    penalty: terms.penalty,
    digits: 3,
  };
};

/**
 * The price that earns most from the bid, by the chance that it reaches each of a ladder of prices. It suits features
 * that change the shape of values, and bids that gather at round prices. Two models of those chances are averaged.
 */
export const bestPrice: PredictorDesign = (encoder, prices) => {
  const digits = 6;
  const ladder = priceLadder(prices, digits);
  const rungs = constant(ladder);
  const overall = ladder.map((price) => {
    const below = countAtMost(prices, price * (1 - 1e-9));
    return Math.log((prices.length - below + 0.5) / (below + 0.5));
  });
  const amounts = input('amounts', ['rows', encoder.amountColumns.length]);
  const comparisons = encoder.amountColumns.flatMap((_, at) => {
    const amount = slice(amounts, at, at + 1);
    const cubedLogRatio = subtract(
      multiply(log(add(amount, 1e-9)), 3),
      constant(ladder.map((price) => 3 * Math.log(price))),
    );
    return [
      { value: atLeast(amount, rungs), gain: 3 },
      { value: tanh(cubedLogRatio), gain: 1 },
    ];
  });
  const terms = new Terms(encoder);
  const logits = [
    terms.additive('additive', ladder.length, BEST_PRICE_PENALTY.additive),
    terms.joint('joint', ladder.length, BEST_PRICE_PENALTY),
  ].map((ofFeatures, model) =>
    comparisons.reduce(
      (total, { value, gain }, at) =>
        add(total, multiply(value, multiply(weight(`comparison.${model}.${at}`, [1]), gain))),
      add(ofFeatures, constant(overall)),
    ),
  );
  const reached = atLeast(PRICES, rungs);
  const [first, second] = logits.map((logit) => subtract(softplus(logit), multiply(logit, reached)));
  const revenues = multiply(add(sigmoid(logits[0]), sigmoid(logits[1])), rungs);
  return {
    signal: highest(multiply(atLeast(revenues, highest(revenues, 1)), rungs), 1),
    dataLoss: mean(sum(add(first, second), 1)),
    penalty: terms.penalty,
    digits,
  };
};

/** Prices that were really bid, closer together where more is at stake, and cut down to `digits`. */
function priceLadder(prices: Float64Array, digits: number): number[] {
  const spacing = sumOf(prices.map(Math.sqrt)) / PRICE_LEVELS;
  const ladder = new Set<number>();
  let [covered, next] = [0, spacing / 2];
  for (const price of prices) {
    covered += Math.sqrt(price);
    if (covered < next) continue;
    const rounded = Number(price.toPrecision(digits));
    ladder.add(rounded <= price ? rounded : Number((price * (1 - 10 ** (1 - digits))).toPrecision(digits)));
    while (next <= covered) next += spacing;
  }
  return [...ladder];
}
