import { wideHash } from '../../base/hash.js';
import { toMicros } from '../../base/money.js';
import { type Random, randomNormal, seededRandom } from '../../base/random.js';
import { SampleBuilder } from '../../samples/builder.js';
import { COLUMN, type SampleRows } from '../../samples/table.js';
import { BID_COLUMN } from '../../formats/single-price/terms/columns.js';
import { ironValues } from '../../formats/single-price/terms/ironing.js';
import { rankedBy, steppedCurve } from '../../formats/single-price/learning/curves.js';
import { modelOf } from '../../formats/single-price/model/model.js';
import type { Ranking } from '../../formats/single-price/terms/ranking.js';
import { VALUE_SHAPES, type ValueShape } from './shapes.js';

export interface SimulatedAuction {
  id: string;
  bids: { bidder: string; price: number; signal: number }[];
}

const DRAWS_FOR_OPTIMUM = 200_000;

/** Each bidder draws a signal, which the seller sees, and bids its value. */
export function drawAuction(
  id: string,
  shape: ValueShape,
  bidderCount: number,
  random: Random,
): SimulatedAuction {
  const bids = Array.from({ length: bidderCount }, (_, bidder) => {
    const signal = Math.round(200 * Math.exp(0.6 * randomNormal(random))) / 100;
    const price = Math.round(10_000 * signal * VALUE_SHAPES[shape](random)) / 10_000;
    return { bidder: `simulated-${bidder + 1}`, price, signal };
  });
  return { id, bids };
}

export function rowsOf(auctions: SimulatedAuction[]): SampleRows {
  const builder = new SampleBuilder();
  for (const { id, bids } of auctions) {
    for (const { bidder, price, signal } of bids) {
      builder.addRow();
      builder.setNumber(COLUMN.auction, wideHash(id));
      builder.setLabel(COLUMN.bidder, bidder);
      builder.setNumber(BID_COLUMN.price, toMicros(price));
      builder.setNumber(BID_COLUMN.signal, signal);
    }
  }
  return builder.finish();
}

/** Myerson's auction for a seller who knows the shape. */
export function optimalRanking(shape: ValueShape): Ranking {
  const random = seededRandom(0);
  const values = Float64Array.from({ length: DRAWS_FOR_OPTIMUM }, () =>
    toMicros(VALUE_SHAPES[shape](random)),
  );
  const curve = steppedCurve(ironValues(values));
  return modelOf(rankedBy({ signals: [1], rules: [curve], growths: [1], unsignalled: curve })).ranking;
}
