// Imputes the losing bids of a log of winners, as order statistics drawn from a reverse Kaplan-Meier estimate.
import { seededRandom } from '../../../base/random.js';
import { clamp, countAtMost } from '../../../base/statistics.js';
import { COLUMN, pickRows, type Samples, sliceAuctions } from '../../../samples/table.js';
import { BID_COLUMN, cell } from '../terms/columns.js';
import { Aligner } from './alignment.js';
import { bidsOf, indicesWhere, pricesOf, thinBids } from './bids.js';
import { placeOf, placesOf, signalGridOf } from './signal-grid.js';

/** Rivals further down than this set a price only in auctions with ten slots or more. */
const RIVALS_MAX = 9;
/** Each auction grows to as many as ten rows, so this bounds memory. */
const AUCTIONS_MAX = 40_000;
/** Each band of signals has its own estimate. Smaller bands follow the signal more closely, and are noisier. */
const BAND_AUCTIONS_MIN = 400;
const BANDS_MAX = 16;

/** An auction whose lower bids are not in the log. */
interface CensoredAuction {
  auction: number;
  signal: number;
  /** The listed prices, as multiples of the price level at the signal. */
  ratios: number[];
  lowest: number;
  level: number;
  unlisted: number;
}

function unlistedIn(samples: Samples, auction: number): number {
  const { starts, numbers } = samples;
  return Math.max(
    0,
    cell(numbers.get(BID_COLUMN.bidCount), starts[auction], 0) - starts[auction + 1] + starts[auction],
  );
}

/**
 * Fills in the losing bids of a log that lists only the highest, taking the bidders of an auction to be independent
 * and alike. Read as single bids, winners' prices would put every reserve far too high.
 */
export function withLosingBids(samples: Samples): Samples {
  if (!samples.numbers.has(BID_COLUMN.bidCount)) return samples;
  const { starts } = samples;
  const prices = pricesOf(samples);
  const counted = indicesWhere(
    samples.auctionCount,
    (auction) =>
      prices[starts[auction]] > 0 && cell(samples.numbers.get(BID_COLUMN.bidCount), starts[auction], 0) > 0,
  );
  if (!counted.some((auction) => unlistedIn(samples, auction) > 0)) return samples;
  const drawn = drawRivals(describe(samples, counted.subarray(-AUCTIONS_MAX)));
  const first = counted.length > AUCTIONS_MAX ? counted[counted.length - AUCTIONS_MAX] : 0;
  // A drawn bid under the floor in force would have stayed silent, so it cannot have been among those counted.
  const floors = samples.numbers.get(BID_COLUMN.floorInForce);
  for (const [auction, rivals] of drawn) {
    const [floor, listed] = [cell(floors, starts[auction], 0), prices[starts[auction]]];
    drawn.set(
      auction,
      rivals.map((price) => Math.min(listed, Math.max(price, floor))),
    );
  }
  const filled = withRowsAdded(samples, drawn);
  filled.numbers.delete(BID_COLUMN.bidCount);
  return sliceAuctions(filled, first);
}

/** Adds bids at these prices to each auction. They are like its first row, but have no bidder. */
export function withRowsAdded(samples: Samples, added: Map<number, number[]>): Samples {
  const { starts, auctionCount } = samples;
  const [rows, newStarts]: number[][] = [[], [0]];
  for (let auction = 0; auction < auctionCount; auction++) {
    for (let row = starts[auction]; row < starts[auction + 1]; row++) rows.push(row);
    newStarts.push(rows.push(...(added.get(auction) ?? []).map(() => starts[auction])));
  }
  const filled = pickRows(samples, Uint32Array.from(rows));
  for (const [auction, prices] of added) {
    const end = newStarts[auction + 1];
    pricesOf(filled).set(prices, end - prices.length);
    filled.labels.get(COLUMN.bidder)?.codes.fill(0, end - prices.length, end);
  }
  return { ...filled, auctionCount, starts: Uint32Array.from(newStarts) };
}

/** Returns a function that gives the general level of prices at a signal, in proportion. */
export function levelsOf(samples: Samples): (signal: number) => number {
  const signals = samples.numbers.get(BID_COLUMN.signal);
  const bids = thinBids(
    bidsOf(samples, (row) => Number(!Number.isNaN(cell(signals, row, NaN)))),
    20_000,
  );
  if (bids.count < 20) return () => 1;
  const grid = signalGridOf(bids);
  const scale = new Aligner(grid, placesOf(grid, bids)).fit('scale', bids.prices);
  return (signal) => scale.restore(1, placeOf(grid.nodes, signal));
}

function describe(samples: Samples, auctions: Uint32Array): CensoredAuction[] {
  const { starts, numbers } = samples;
  const [prices, signals] = [pricesOf(samples), numbers.get(BID_COLUMN.signal)];
  const levelAt = levelsOf(samples);
  return Array.from(auctions, (auction) => {
    const signal = cell(signals, starts[auction], -Number.MAX_VALUE);
    const level = levelAt(signal);
    const listed = prices.subarray(starts[auction], starts[auction + 1]);
    const ratios = Array.from(listed, (price) => price / level)
      .filter((ratio) => ratio >= 0)
      .sort((one, other) => one - other);
    return { auction, signal, ratios, lowest: ratios[0], level, unlisted: unlistedIn(samples, auction) };
  });
}

/** The highest unlisted prices of each auction, drawn from the distribution that auctions of like signal show. */
function drawRivals(auctions: CensoredAuction[]): Map<number, number[]> {
  const random = seededRandom(auctions.length);
  const drawn = new Map<number, number[]>();
  auctions.sort((one, other) => Math.sign(one.signal - other.signal));
  const bandCount = clamp(Math.floor(auctions.length / BAND_AUCTIONS_MIN), 1, BANDS_MAX);
  for (let band = 0; band < bandCount; band++) {
    const members = auctions.slice(
      (band * auctions.length) / bandCount,
      ((band + 1) * auctions.length) / bandCount,
    );
    const { ratios, shares } = distributionOf(members);
    for (const { auction, lowest, level, unlisted } of members) {
      let share = shares[countAtMost(ratios, lowest) - 1];
      const rivals = Array.from({ length: Math.min(unlisted, RIVALS_MAX) }, (_, rival) => {
        share *= random() ** (1 / (unlisted - rival));
        const above = Math.min(countAtMost(shares, share), ratios.length - 1);
        const ratio = above === 0 ? (ratios[0] * share) / shares[0] : ratios[above];
        return Math.round(Math.min(ratio, lowest) * level);
      });
      drawn.set(auction, rivals);
    }
  }
  return drawn;
}

/** The share of all bids up to each listed one: Kaplan and Meier's estimate, run downwards. */
function distributionOf(auctions: CensoredAuction[]): { ratios: number[]; shares: number[] } {
  const listed = auctions
    .flatMap(({ ratios, unlisted }) =>
      ratios.map((ratio, at) => ({ ratio, bids: at === 0 ? 1 + unlisted : 1 })),
    )
    .sort((one, other) => one.ratio - other.ratio);
  let atOrBelow = listed.reduce((total, { bids }) => total + bids, 0);
  const shares = listed.map(() => 1);
  for (let at = listed.length - 1; at > 0; at--) {
    shares[at - 1] = shares[at] * (1 - 1 / atOrBelow);
    atOrBelow -= listed[at].bids;
  }
  return { ratios: listed.map(({ ratio }) => ratio), shares };
}
