// Leaves out absurd bids, by Tukey's fences on the logarithm of the price among bids of similar signal.
import { clamp, countAtMost, quantile } from '../../../base/statistics.js';
import { COLUMN, type Samples } from '../../../samples/table.js';
import { BID_COLUMN, cell } from '../terms/columns.js';
import { evenDraw, gather, indicesWhere, pricesOf, RARE_SHARE, withoutBids } from './bids.js';
import { runsOf } from './splits.js';

/** Fences are set from this many bids, which bounds the time. They apply to all. */
const SURVEY_BIDS_MAX = 10_000;
/** In a bucket of this size, 2% of absurd bids hardly ever add up to `RARE_SHARE` by chance. */
const BUCKET_BIDS_MIN = 300;
/** A fence stands this many times above the price that few bids reach. It is further out where the tail is heavy. */
const FENCE_FACTOR = { least: 3, most: 100 };
/** The median of this many bids follows a steep trend within a bucket, and no handful can move it. */
const NEIGHBOURS = 11;
/** A fence is set without the leading bidder only if this many others, and this many of their bids, are left. */
const OTHERS_MIN = { bidders: 2, bids: 20 };
/** An auction counts for at most this share of the bids, or so many times the median auction if that is more. */
const AUCTION_SIZE_MAX = { share: 0.01, medians: 4 };

interface Fence {
  median: number;
  limit: number;
}

/** The same auctions without bids that lie far above those like them, and with any giant auction thinned. */
export function withoutOutliers(given: Samples): Samples {
  const samples = withoutGiantAuctions(given);
  const [prices, signals] = [pricesOf(samples), samples.numbers.get(BID_COLUMN.signal)];
  const survey = indicesWhere(
    samples.rowCount,
    (row) => prices[row] > 0 && evenDraw(row) * samples.rowCount < SURVEY_BIDS_MAX,
  );
  if (survey.length === 0) return samples;
  const hasSignal = (row: number): boolean => !Number.isNaN(cell(signals, row, NaN));
  const [signalled, unsignalled] = [survey.filter(hasSignal), survey.filter((row) => !hasSignal(row))];
  const { limit } = fenceOf(samples, unsignalled.length > RARE_SHARE * survey.length ? unsignalled : survey);
  const isAbsurd = signals && signalled.length > 0 ? testBySignal(samples, signals, signalled) : undefined;
  const isFencedOut = (row: number): boolean =>
    isAbsurd && hasSignal(row) ? isAbsurd(row) : prices[row] > limit;
  const inside = pricesOf(withoutBids(samples, isFencedOut));
  // A bid with a plausible rival close behind is honest. Without it the auction would look thinner, and flatter floors.
  const isRivalled = (row: number): boolean => {
    const next = countAtMost(samples.starts, row);
    const rivals = inside.subarray(samples.starts[next - 1], samples.starts[next]);
    return rivals.some((price) => price * FENCE_FACTOR.least >= prices[row]);
  };
  return withoutBids(samples, (row) => prices[row] > 0 && Number.isNaN(inside[row]) && !isRivalled(row));
}

function withoutGiantAuctions(samples: Samples): Samples {
  const { starts, rowCount } = samples;
  const sizes = starts.subarray(1).map((end, auction) => end - starts[auction]);
  if (!sizes.some((size) => size > AUCTION_SIZE_MAX.share * rowCount)) return samples;
  const median = sizes.toSorted()[sizes.length >> 1];
  const most = Math.max(AUCTION_SIZE_MAX.share * rowCount, AUCTION_SIZE_MAX.medians * median);
  return withoutBids(samples, (row) => evenDraw(row) * sizes[countAtMost(starts, row) - 1] > most);
}

/** Returns a test of whether a row is beyond its bucket's fence, which is raised where its nearest bids are high too. */
function testBySignal(
  samples: Samples,
  signals: Float64Array,
  survey: Uint32Array,
): (row: number) => boolean {
  const prices = pricesOf(samples);
  // Equal signals are shuffled, so that a burst of bids does not become its own neighbours.
  const rows = survey.toSorted((a, b) => signals[a] - signals[b] || evenDraw(a) - evenDraw(b));
  const { values, starts } = runsOf(gather(rows, (row) => signals[row]));
  const bounds = [0];
  for (const start of starts)
    if (Math.min(start - bounds[bounds.length - 1], rows.length - start) >= BUCKET_BIDS_MIN)
      bounds.push(start);
  const lowestSignals = bounds.map((start) => signals[rows[start]]);
  const fences = bounds.map((start, bucket) => fenceOf(samples, rows.subarray(start, bounds[bucket + 1])));
  return (row) => {
    const { median, limit } = fences[Math.max(0, countAtMost(lowestSignals, signals[row]) - 1)];
    if (!(prices[row] > limit)) return false;
    const run = Math.max(0, countAtMost(values, signals[row]) - 1);
    const centred = (starts[run] + starts[run + 1] - NEIGHBOURS) >> 1;
    const first = Math.max(0, Math.min(centred, rows.length - NEIGHBOURS));
    const nearest = gather(rows.subarray(first, first + NEIGHBOURS), (other) => prices[other]);
    return prices[row] > (limit * quantile(nearest.sort(), 0.5)) / median;
  };
}

function fenceOf(samples: Samples, rows: Uint32Array): Fence {
  const prices = pricesOf(samples);
  const ascending = gather(withoutLeader(samples, rows), (row) => prices[row]).sort();
  const [high, usual] = [1, 4].map((times) => quantile(ascending, 1 - times * RARE_SHARE));
  const factor = clamp((high / usual) ** 2, FENCE_FACTOR.least, FENCE_FACTOR.most);
  return { median: quantile(ascending, 0.5), limit: high * factor };
}

/** Leaves out the bidder with most of the highest bids, so that nobody lifts a fence by bidding often. */
function withoutLeader(samples: Samples, rows: Uint32Array): Uint32Array {
  const [prices, codes] = [pricesOf(samples), samples.labels.get(COLUMN.bidder)?.codes];
  if (!codes) return rows;
  const high = quantile(gather(rows, (row) => prices[row]).sort(), 1 - RARE_SHARE);
  const highBids = new Map<number, number>();
  for (const row of rows)
    if (codes[row] > 0)
      highBids.set(codes[row], (highBids.get(codes[row]) ?? 0) + Number(prices[row] >= high));
  if (highBids.size <= OTHERS_MIN.bidders) return rows;
  const [leader] = [...highBids].reduce((most, other) => (other[1] > most[1] ? other : most));
  const others = rows.filter((row) => codes[row] !== leader);
  return others.length >= OTHERS_MIN.bids ? others : rows;
}
