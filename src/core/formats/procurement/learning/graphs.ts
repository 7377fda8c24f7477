/** The two networks. Each maps lots × seats × columns of bids to a share and a markup for every seat. */
import { dense, perceptron } from '../../../neural/layers.js';
import {
  add,
  broadcastLike,
  clip,
  concat,
  divide,
  exp,
  greater,
  highest,
  maximum,
  minimum,
  multiply,
  negate,
  sigmoid,
  slice,
  softmax,
  stopGradient,
  subtract,
  sum,
  tanh,
} from '../../../neural/operators.js';
import { type Tensor, weight } from '../../../neural/tensor.js';
import { INPUT, type Scaling } from '../mechanisms/network.js';

export interface Heads {
  share: Tensor;
  markup: Tensor;
}

export type Architecture = (bids: Tensor, scaling: Scaling) => Heads;

/** Small, because a supplier has few inputs and the network runs in every tender. */
const HIDDEN = 16;
/** One corrects the ranking, and the rest inform the payment. */
const ENCODED_FEATURES = 4;
const SEAT_AXIS = 1;
/** They narrow the level to 1/262,144 of its range, which is close enough for one Newton step to finish. */
const BISECTIONS = 18;
/** A logit this far from the level leaves a supplier all but full, or all but empty. */
const SATURATED = 16;

export function column(bids: Tensor, name: keyof typeof INPUT): Tensor {
  return slice(bids, INPUT[name], INPUT[name] + 1);
}

/** Four layers, with the same weights for every supplier. */
function encode(bids: Tensor, scaling: Scaling, features: number): Tensor {
  const inputs = [
    column(bids, 'price'),
    multiply(subtract(column(bids, 'capacity'), 0.25), 4),
    multiply(column(bids, 'quality'), scaling.moneyMicros / scaling.qualityMicros),
  ];
  if (scaling.attributes.length > 0) inputs.push(slice(bids, INPUT.attributes, Number(bids.shape.at(-1))));
  return dense('encoder.out', perceptron('encoder', concat(inputs), [HIDDEN, HIDDEN, HIDDEN]), features);
}

/**
 * The dual network of "Optimal Multi-Attribute Auctions Based on Multi-Scale Loss Network": one feature a supplier, a
 * softmax that may exceed capacities, and a price of the bid times Rigmoid, which may fall below the bid.
 */
export const dualNetwork: Architecture = (bids, scaling) => {
  const present = greater(column(bids, 'capacity'), 0);
  const feature = encode(bids, scaling, 1);
  const average = divide(sum(multiply(feature, present), SEAT_AXIS), maximum(sum(present, SEAT_AXIS), 1));
  const context = concat([feature, broadcastLike(average, feature)]);
  const head = (name: string, options: object): Tensor =>
    dense(`${name}.out`, perceptron(name, context, [HIDDEN]), 1, options);
  const share = softmax(add(head('allocation', {}), multiply(subtract(present, 1), 1e4)), SEAT_AXIS);
  // Rigmoid is 1 at ln 2, so this bias starts every price a little above its bid.
  const rigmoid = divide(1, add(0.5, exp(negate(head('payment', { bias: 1, gain: 0.1 })))));
  const price = add(column(bids, 'price'), scaling.priceMeanMicros / scaling.moneyMicros);
  return { share, markup: multiply(price, subtract(rigmoid, 1)) };
};

/** The level at which the suppliers' shares, capacity * sigmoid(logit - level), add up to the whole lot. */
function fillingLevel(logits: Tensor, capacity: Tensor): Tensor {
  const wanted = minimum(multiply(sum(capacity, SEAT_AXIS), 0.9999), 1);
  const excessAt = (of: Tensor, level: Tensor): Tensor =>
    subtract(sum(multiply(capacity, sigmoid(subtract(of, level))), SEAT_AXIS), wanted);
  const fixed = stopGradient(logits);
  let level = subtract(negate(highest(negate(fixed), SEAT_AXIS)), SATURATED);
  let width = subtract(add(highest(fixed, SEAT_AXIS), SATURATED), level);
  for (let step = 0; step < BISECTIONS; step++) {
    width = multiply(width, 0.5);
    level = add(level, multiply(width, greater(excessAt(fixed, add(level, width)), 0)));
  }
  // One Newton step sharpens the root, and carries the gradient that the bisection has none of.
  const fill = sigmoid(subtract(fixed, level));
  const slope = sum(multiply(capacity, multiply(fill, subtract(1, fill))), SEAT_AXIS);
  return add(level, divide(excessAt(logits, level), maximum(slope, 1e-4)));
}

/** Capacities and the range of prices hold by construction, so training has only cost and regret to weigh. */
export const exactNetwork: Architecture = (bids, scaling) => {
  const [price, capacity] = [column(bids, 'price'), column(bids, 'capacity')];
  const features = encode(bids, scaling, ENCODED_FEATURES);
  // Training starts near a ranking by price plus quality cost, and the first feature corrects it.
  const cost = add(multiply(price, weight('price', [1], { mean: 1.5 })), column(bids, 'quality'));
  const logits = multiply(subtract(slice(features, 0, 1), cost), exp(weight('sharpness', [1], { mean: 1 })));
  const margin = subtract(logits, fillingLevel(logits, capacity));
  const fill = sigmoid(margin);
  const headroom = subtract(column(bids, 'cap'), price);
  const context = [
    features,
    price,
    fill,
    tanh(multiply(margin, 0.1)),
    tanh(multiply(margin, 0.03)),
    clip(multiply(headroom, 0.5), 0, 4),
  ];
  const payment = dense('payment.out', perceptron('payment', concat(context), [HIDDEN, HIDDEN]), 1);
  return { share: multiply(capacity, fill), markup: multiply(headroom, sigmoid(payment)) };
};
