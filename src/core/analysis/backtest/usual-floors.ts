import { fromMicros } from '../../base/money.js';
import type { Samples } from '../../samples/table.js';
import { BID_COLUMN } from '../../formats/single-price/terms/columns.js';
import {
  bucketFloors,
  oneFloor,
  proportionalFloor,
  salesOf,
} from '../../formats/single-price/learning/auction-floors.js';
import { newestAuctions } from '../../formats/single-price/learning/evidence.js';
import { reserveRanking } from '../../formats/single-price/model/model.js';
import type { Ranking } from '../../formats/single-price/terms/ranking.js';
import { auctionsOf } from '../../formats/single-price/model/replay.js';
import { clamp } from '../../base/statistics.js';

export type UsualFloor = 'one-floor' | 'scaled-floor' | 'bucket-floors';

const BIDS_MAX = 200_000;
const BUCKETS_MAX = 10;
const SALES_PER_BUCKET_MIN = 50;

/** What a seller could set without Outcry, each at the level that earned most on the training auctions. */
export function usualFloors(training: Samples, floorMicros: number): [UsualFloor, Ranking][] {
  const sales = salesOf(auctionsOf(newestAuctions(training, BIDS_MAX)), fromMicros(floorMicros));
  const floors: [UsualFloor, Ranking][] = [['one-floor', reserveRanking(oneFloor(sales))]];
  if (!training.numbers.has(BID_COLUMN.signal)) return floors;
  const bucketCount = clamp(Math.floor(sales.length / SALES_PER_BUCKET_MIN), 2, BUCKETS_MAX);
  return [
    ...floors,
    ['scaled-floor', reserveRanking(proportionalFloor(sales))],
    ['bucket-floors', reserveRanking(bucketFloors(sales, bucketCount))],
  ];
}
