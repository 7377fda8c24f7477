import { type Static, Type } from '@sinclair/typebox';
import { gradients } from '../../../neural/gradient.js';
import {
  add,
  clip,
  divide,
  exp,
  logSumExp,
  matmul,
  minimum,
  multiply,
  reshape,
  slice,
  softmax,
  subtract,
  sum,
  transpose,
} from '../../../neural/operators.js';
import { constant, input, type Tensor, weight } from '../../../neural/tensor.js';
import { Closed, OneOf } from '../../../base/schema.js';
import { mean, sum as sumOf } from '../../../base/statistics.js';
import { type Language, languageOf } from './language.js';
import { MarketShape } from './settings.js';
import { BODIES } from './bodies.js';
import { type AllocationSet, allocationSetsOf } from './allocation-sets.js';

/** What is stored beside a network's ONNX file, which alone is enough to serve it. */
export const NetworkDesign = Closed({
  mechanism: OneOf(['canet', 'caformer']),
  market: MarketShape,
  namedSeats: Type.Array(Type.Union([Type.String(), Type.Null()])),
  width: Type.Integer({ minimum: 1 }),
  depth: Type.Integer({ minimum: 1 }),
  /** By entry, in micros above the floor. A bid above the ceiling counts as the ceiling. */
  scales: Type.Array(Closed({ centre: Type.Number(), spread: Type.Number(), ceiling: Type.Number() })),
});
export type NetworkDesign = Static<typeof NetworkDesign>;

export interface Decision {
  /** As `NetworkOutput` has them. */
  chances: Tensor;
  paidShares: Tensor;
  /** Rows × slots. */
  slotChances: Tensor;
  /** Rows × seats: expected, in micros. */
  payments: Tensor;
}

/** The softmax's sharpness for one spread of bids: where it starts, and the most that training can make it. */
const SHARPNESS = { first: 4, most: 15 };
/** Boosts have far to go, so each step moves them further than other weights. */
const BOOST_GAIN = 4;

function matrix(rows: number, columns: number, isOne: (row: number, column: number) => boolean): Tensor {
  const cells = Array.from({ length: rows * columns }, (_, at) =>
    Number(isOne(Math.floor(at / columns), at % columns)),
  );
  return constant(cells, [rows, columns]);
}

/** What one set of allocations gives the seats. */
interface Share {
  chances: Tensor;
  slotChances: Tensor;
  /** Rows × seats, in the units of the offers. */
  utilities: Tensor;
}

/**
 * An affine maximiser with a softmax in place of its maximum. It is exactly truthful when each bidder's utility is what
 * its bid adds to the log-sum-exp. The network's `nudges` shift the logits, so the result is still a feasible lottery.
 */
function chooseIn(
  allocations: AllocationSet,
  boosts: Tensor,
  offers: Tensor,
  nudges: Tensor,
  language: Language,
): Share {
  const [seats, width, rows] = [language.bidders, language.entries.length, offers.shape[0]];
  const [slots, count] = [seats * width, allocations.length];
  const awards = matrix(slots, count, (slot, at) => allocations[at].includes(slot));
  const chances = softmax(add(matmul(add(offers, nudges), awards), boosts));
  // One block of columns without each seat's offers, and a last one with them all.
  const awardsWithout = matrix(
    slots,
    (seats + 1) * count,
    (slot, at) =>
      Math.floor(slot / width) !== Math.floor(at / count) && allocations[at % count].includes(slot),
  );
  const scores = add(reshape(matmul(offers, awardsWithout), [rows, seats + 1, count]), boosts);
  const totals = reshape(logSumExp(scores, 2), [rows, seats + 1]);
  return {
    chances,
    slotChances: matmul(chances, transpose(awards)),
    utilities: subtract(slice(totals, seats, seats + 1), slice(totals, 0, seats)),
  };
}

export function bidsInput(design: NetworkDesign, name: string, rows = 'rows'): Tensor {
  return input(name, [rows, design.market.bidders * design.scales.length]);
}

/** The mechanism, applied to what each slot offers above its floor. */
export function decide(design: NetworkDesign, surpluses: Tensor): Decision {
  const language = languageOf(design.market);
  const [seats, width] = [language.bidders, language.entries.length];
  const bySlot = (field: keyof NetworkDesign['scales'][number]): number[] =>
    Array.from({ length: seats * width }, (_, slot) => design.scales[slot % width][field]);
  const held = minimum(surpluses, constant(bySlot('ceiling')));
  const standardised = divide(subtract(held, constant(bySlot('centre'))), constant(bySlot('spread')));
  const shape = { ...design, seats, entries: width, seatCodes: design.namedSeats.length > 0 };
  const corrections = BODIES[design.mechanism](standardised, shape);

  const spreadMicros = mean(bySlot('spread'));
  const seatTotals = matrix(seats * width, seats, (slot, seat) => Math.floor(slot / width) === seat);
  const sharpness = minimum(multiply(exp(weight('sharpness', [1, 1])), SHARPNESS.first), SHARPNESS.most);
  const scorePerMicro = multiply(exp(weight('seats', [1, seats])), divide(sharpness, spreadMicros));
  const offers = multiply(held, matmul(scorePerMicro, transpose(seatTotals)));
  const shares = allocationSetsOf(language).map((allocations, at) => {
    // Each slot starts with its mean bid as its reserve.
    const reserves = allocations.map(
      (slots) => sumOf(slots.map((slot) => design.scales[slot % width].centre)) / spreadMicros,
    );
    const boosts = multiply(
      subtract(multiply(weight(`boosts.${at}`, [1, allocations.length]), BOOST_GAIN), constant(reserves)),
      sharpness,
    );
    return chooseIn(allocations, boosts, offers, corrections.slots, language);
  });
  const total = (field: keyof Share): Tensor =>
    shares.map((share) => share[field]).reduce((a, b) => add(a, b));
  const slotChances = total('slotChances');
  const worth = matmul(multiply(slotChances, held), seatTotals);
  const kept = add(divide(total('utilities'), scorePerMicro), multiply(corrections.utilities, spreadMicros));
  const payments = clip(subtract(worth, kept), 0, worth);
  const chances = language.shape.valuation === 'combinatorial' ? shares[0].chances : slotChances;
  return { chances, slotChances, payments, paidShares: divide(payments, add(worth, 1e-9)) };
}

/** The feeds of `trialGraph`: in each row one seat may misreport. */
export type TrialFeeds = {
  reported: Float32Array;
  /** That seat's true surpluses in its slots, and 0 in the others. */
  own: Float32Array;
  /** Rows × seats: 1 for that seat. */
  seat: Float32Array;
};

/** The utility of each row's seat, in micros, and its slope in every slot. */
export function trialGraph(design: NetworkDesign): { utilities: Tensor; slopes: Tensor } {
  const reported = bidsInput(design, 'reported', 'trials');
  const { slotChances, payments } = decide(design, reported);
  const paid = sum(multiply(payments, input('seat', ['trials', design.market.bidders])), 1);
  const utilities = subtract(sum(multiply(slotChances, bidsInput(design, 'own', 'trials')), 1), paid);
  return { utilities, slopes: gradients(utilities, [reported])[0] };
}

/** `truths` is rows × entries. */
export function trialFeeds(reported: Float32Array, seats: Uint32Array, truths: Float64Array): TrialFeeds {
  const [slots, width] = [reported.length / seats.length, truths.length / seats.length];
  const [own, seat] = [new Float32Array(reported.length), new Float32Array(reported.length / width)];
  for (let row = 0; row < seats.length; row++) {
    seat[(row * slots) / width + seats[row]] = 1;
    for (let entry = 0; entry < width; entry++)
      own[row * slots + seats[row] * width + entry] = truths[row * width + entry];
  }
  return { reported, own, seat };
}

/** Picks each row's own entries out of rows × slots. */
export function ownEntries(bySlot: Float32Array, seats: Uint32Array, width: number): Float64Array {
  const slots = bySlot.length / seats.length;
  const own = new Float64Array(seats.length * width);
  for (let row = 0; row < seats.length; row++) {
    for (let entry = 0; entry < width; entry++)
      own[row * width + entry] = bySlot[row * slots + seats[row] * width + entry];
  }
  return own;
}
