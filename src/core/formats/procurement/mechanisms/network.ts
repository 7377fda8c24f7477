/** Serves a trained network: its inputs, and the repair that makes any output a legal award. */
import { type Static, Type } from '@sinclair/typebox';
import { addToGroup } from '../../../base/groups.js';
import { tieRank } from '../../../base/hash.js';
import { Positive } from '../../../base/schema.js';
import { clamp } from '../../../base/statistics.js';
import type { Feeds, Network } from '../../../neural/network.js';
import type { Lot, Offer } from './lots.js';

/** How bids are scaled for a network. Models store this shape. */
export const Scaling = Type.Object({
  priceMeanMicros: Type.Number(),
  /** The unit of all money inside the network. */
  moneyMicros: Positive,
  qualityMicros: Positive,
  attributes: Type.Array(Type.Object({ name: Type.String(), mean: Type.Number(), deviation: Positive })),
});
export type Scaling = Static<typeof Scaling>;

export type AwardNetwork = Network<'share' | 'markup'>;

/** For each offer of a lot: its share of the quantity, and its unit price over its bid in the network's money. */
export interface NetworkOutput {
  share: Float32Array;
  markup: Float32Array;
}

/** The columns of the input `bids`. The scaled attributes follow. */
export const INPUT = { price: 0, capacity: 1, quality: 2, cap: 3, attributes: 4 } as const;

/** Keeps a wild bid within what a float and the network can take. */
const INPUT_MAX = 1e4;
const ROWS_PER_RUN = 32_768;

const clipped = (value: number): number => clamp(value, -INPUT_MAX, INPUT_MAX);

export function inputWidth(scaling: Scaling): number {
  return INPUT.attributes + scaling.attributes.length;
}

/** Lots × seats × columns. An empty seat, or a bid above the cap, is a row of zeros. */
export function encodeLots(lots: readonly Lot[], scaling: Scaling, seats: number): Float32Array {
  const width = inputWidth(scaling);
  const rows = new Float32Array(lots.length * seats * width);
  for (const [at, lot] of lots.entries()) {
    for (const [seat, offer] of lot.offers.entries()) {
      if (offer.priceMicros > lot.capMicros) continue;
      const row = (at * seats + seat) * width;
      rows[row + INPUT.price] = clipped((offer.priceMicros - scaling.priceMeanMicros) / scaling.moneyMicros);
      rows[row + INPUT.capacity] = offer.capacity / lot.quantity;
      rows[row + INPUT.quality] = clipped(offer.qualityMicros / scaling.moneyMicros);
      rows[row + INPUT.cap] = clipped((lot.capMicros - scaling.priceMeanMicros) / scaling.moneyMicros);
      for (let column = 0; column < scaling.attributes.length; column++) {
        const { name, mean, deviation } = scaling.attributes[column];
        rows[row + INPUT.attributes + column] = clipped((offer.attributes[name] - mean) / deviation) || 0;
      }
    }
  }
  return rows;
}

export function seatsOf(lots: readonly Lot[]): number {
  return lots.reduce((most, { offers }) => Math.max(most, offers.length), 1);
}

export async function runNetwork(
  network: AwardNetwork,
  scaling: Scaling,
  lots: Lot[],
): Promise<NetworkOutput[]> {
  const outputs: NetworkOutput[] = [];
  // Lots of one size run together, so that no answer depends on what else is in the batch.
  const bySize = new Map<number, number[]>();
  for (const [at, lot] of lots.entries()) {
    const seats = seatsOf([lot]);
    addToGroup(bySize, seats, at);
  }
  for (const [seats, places] of bySize) {
    while (places.length > 0) {
      const batch = places.splice(-Math.ceil(ROWS_PER_RUN / seats));
      const feeds: Feeds = {
        bids: encodeLots(
          batch.map((at) => lots[at]),
          scaling,
          seats,
        ),
      };
      const { share, markup } = await network.run(feeds, { seats });
      for (const [row, at] of batch.entries()) {
        const [from, to] = [row * seats, (row + 1) * seats];
        outputs[at] = { share: share.subarray(from, to), markup: markup.subarray(from, to) };
      }
    }
  }
  return outputs;
}

/**
 * Awards the lot in place, and returns its winners. Whatever the network said, the full quantity is bought if it can
 * be, no capacity is exceeded, and every unit price lies between the bid and the cap. With a `draw` from 0 to 1,
 * quantities are rounded to whole units in a way that keeps their means; without one, they are those means.
 */
export function awardByNetwork(
  lot: Lot,
  { share, markup }: NetworkOutput,
  moneyMicros: number,
  draw?: number,
): Offer[] {
  const entries = lot.offers
    .map((offer, seat) => ({
      offer,
      wish: Math.max(1e-12, share[seat] || 0),
      markup: markup[seat] || 0,
      rest: 0,
    }))
    .filter(({ offer }) => offer.priceMicros <= lot.capMicros)
    .sort((first, second) => first.wish / first.offer.capacity - second.wish / second.offer.capacity);
  for (const offer of lot.offers) offer.quantity = offer.paymentMicros = 0;
  let wishes = 0;
  for (const entry of entries) entry.rest = wishes += entry.wish;
  let left = lot.quantity;
  for (const { offer, wish, rest } of entries.reverse())
    left -= offer.quantity = clamp(left * (wish / rest), 0, offer.capacity);
  const offers = entries.map(({ offer }) => offer);
  if (draw !== undefined) roundQuantities(lot, offers, draw);
  for (const { offer, markup: over } of entries) {
    const unitPriceMicros = Math.min(lot.capMicros, offer.priceMicros + Math.max(0, over * moneyMicros));
    offer.paymentMicros = Math.round(offer.quantity * unitPriceMicros);
  }
  return offers
    .filter(({ quantity }) => quantity > 0)
    .sort((first, second) => second.quantity - first.quantity);
}

/** Systematic sampling: the odd units fall at `draw`, `draw + 1` and so on along the fractions laid end to end. */
function roundQuantities(lot: Lot, offers: Offer[], draw: number): void {
  offers.sort(
    (first, second) => tieRank(lot.auctionId, first.bidder) - tieRank(lot.auctionId, second.bidder),
  );
  let [passed, next, left] = [0, draw, lot.quantity];
  for (const offer of offers) {
    passed += offer.quantity % 1;
    offer.quantity = Math.min(left, Math.floor(offer.quantity) + Number(passed > next));
    if (passed > next) next++;
    left -= offer.quantity;
  }
  // The fractions may add up to a hair under a whole number.
  for (const offer of offers) {
    const extra = Math.min(left, offer.capacity - offer.quantity);
    offer.quantity += extra;
    left -= extra;
  }
}
