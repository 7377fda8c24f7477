import { attention, dense, perceptron } from '../../../neural/layers.js';
import { add, mean, multiply, reshape, tanh, transpose } from '../../../neural/operators.js';
import { type Tensor, weight } from '../../../neural/tensor.js';

export interface BodyShape {
  seats: number;
  entries: number;
  width: number;
  depth: number;
  /** Whether seats are told apart. CANet always does. */
  seatCodes: boolean;
}

export interface Corrections {
  /** Rows × (seats · entries): added to the score of every allocation that holds the slot. */
  slots: Tensor;
  /** Rows × seats: added to what the seat keeps of its bid, in standard deviations of the bids. */
  utilities: Tensor;
}

const NORMALISED = { normalised: true };
/** Corrections start near zero, and so training starts near a truthful mechanism. */
const HEAD = { normalised: true, gain: 0.01 };
/** Scales each head's output. Any noise in the utilities head shows up directly as regret, so it is scaled down. */
const PACE = { slots: 2, utilities: 0.2 };

/** Each takes standardised bids, as rows × (seats · entries). */
export const BODIES = { canet, caformer };

function canet(bids: Tensor, { seats, entries, width, depth }: BodyShape): Corrections {
  const hidden = perceptron('body', bids, Array(depth).fill(width), NORMALISED);
  return {
    slots: multiply(dense('allocation', hidden, seats * entries, HEAD), PACE.slots),
    utilities: multiply(dense('utility', hidden, seats, HEAD), PACE.utilities),
  };
}

/** One token for each seat's bid on each entry. Attention runs across entries and across seats in turn. */
function caformer(bids: Tensor, { seats, entries, width, depth, seatCodes }: BodyShape): Corrections {
  const [rows] = bids.shape;
  const codes = weight('codes', [seatCodes ? seats : 1, entries, width], { deviation: 0.1 });
  let tokens = tanh(add(dense('embedding', reshape(bids, [rows, seats, entries, 1]), width), codes));
  for (let block = 0; block < depth; block++) {
    if (entries > 1) tokens = add(tokens, attention(`block.${block}.entries`, tokens));
    if (seats > 1)
      tokens = add(tokens, transpose(attention(`block.${block}.seats`, transpose(tokens, 1, 2)), 1, 2));
    tokens = perceptron(`block.${block}.mix`, tokens, [width], NORMALISED);
  }
  const bySeat = perceptron('seat', mean(tokens, 2), [width], NORMALISED);
  return {
    slots: multiply(reshape(dense('allocation', tokens, 1, HEAD), [rows, seats * entries]), PACE.slots),
    utilities: multiply(reshape(dense('utility', bySeat, 1, HEAD), [rows, seats]), PACE.utilities),
  };
}
