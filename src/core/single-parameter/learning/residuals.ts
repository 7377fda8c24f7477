import type { Samples } from '../../samples/table.js';
import { estimateMean } from '../../statistics.js';
import { BID_COLUMN, cell } from '../columns.js';
import { censoringFloor, evenDraw } from './bids.js';
import { placeOf } from './signal-grid.js';
import { findSplits, quantile, runningTotals } from './splits.js';
import type { Values } from './values.js';

const RECENT_AUCTIONS_MIN = 30;
/** In squared standard errors. */
const CHANGE_EVIDENCE = 16;
/** A smaller move in the mean rank of bids is not worth the samples that it would cost. */
const CHANGE_MIN = 0.05;
const CHANGES_MAX = 12;
/** How many times the usual swing, over as many auctions, a change must be. */
const SWINGS = 4;
const CORRELATION_HARMLESS = 0.05;

/** Where each bid falls among those that the model expected, from -0.5 to 0.5. NaN for a row without a bid. */
export function residualsOf(samples: Samples, { signalled, unsignalled }: Values): Float64Array {
  const prices = samples.numbers.get(BID_COLUMN.price)!;
  const [signals, floors] = [
    samples.numbers.get(BID_COLUMN.signal),
    samples.numbers.get(BID_COLUMN.floorInForce),
  ];
  return prices.map((price, row) => {
    if (!(price > 0)) return NaN;
    const signal = cell(signals, row, NaN);
    const { grid, accounts, roundPrices } = Number.isNaN(signal) ? unsignalled : signalled;
    const [{ account }] = accounts;
    const place = placeOf(grid.nodes, signal);
    const floor = censoringFloor(floors, prices, row);
    let reaching = account.reaching(price, place);
    if (roundPrices.prices.length > 0)
      reaching += evenDraw(row * row) * (account.reaching(price + 1, place) - reaching);
    return 0.5 - Math.min(1, reaching / (floor > 0 ? account.reaching(floor, place) + 1e-12 : 1));
  });
}

interface AuctionResiduals {
  totals: Float64Array;
  squares: Float64Array;
  counts: Float64Array;
}

function byAuction({ auctionCount, starts }: Samples, residuals: Float64Array): AuctionResiduals {
  const [totals, squares, counts] = [0, 1, 2].map(() => new Float64Array(auctionCount));
  for (let auction = 0; auction < auctionCount; auction++) {
    for (let row = starts[auction]; row < starts[auction + 1]; row++) {
      if (Number.isNaN(residuals[row])) continue;
      totals[auction] += residuals[row];
      squares[auction] += residuals[row] ** 2;
      counts[auction]++;
    }
  }
  return { totals, squares, counts };
}

/** How far the bids of one auction move together beyond their signals, and whether that is more than chance. */
export function correlationOf(
  samples: Samples,
  residuals: Float64Array,
): { correlation: number; isClear: boolean } {
  const { totals, squares, counts } = byAuction(samples, residuals);
  // An even spread of residuals has a variance of a twelfth.
  const products = counts
    .map((count, auction) =>
      count > 1 ? (12 * (totals[auction] ** 2 - squares[auction])) / (count * (count - 1)) : NaN,
    )
    .filter((product) => !Number.isNaN(product));
  const { mean, standardError } = estimateMean(products);
  return { correlation: mean, isClear: mean > Math.max(CORRELATION_HARMLESS, 2.5 * standardError) };
}

/** The first auction since prices last moved for good, or 0. Swings like those of the past do not count. */
export function lastChange(samples: Samples, residuals: Float64Array): number {
  const { totals, counts } = byAuction(samples, residuals);
  const auctions = Uint32Array.from(counts.keys()).filter((auction) => counts[auction] > 0);
  const levels = Float64Array.from(auctions).map((auction) => totals[auction] / counts[auction]);
  const running = runningTotals(levels);
  const meanOf = (from: number, to: number): number => (running[to] - running[from]) / (to - from);
  const noise = estimateMean(levels).standardError ** 2 * levels.length;
  const explained = (from: number, to: number): number =>
    to - from < RECENT_AUCTIONS_MIN ? -Infinity : (to - from) * meanOf(from, to) ** 2;
  const cuts = findSplits(explained, levels.length, CHANGE_EVIDENCE * noise, CHANGES_MAX);
  const cut = cuts.findLast((at) => {
    const change = Math.abs(meanOf(at, levels.length) - meanOf(0, at));
    const length = Math.min(levels.length - at, Math.floor(at / 6));
    const swings = Float64Array.from({ length: Math.floor(at / length) - 1 }, (_, back) => {
      const end = at - back * length;
      return Math.abs(meanOf(end - length, end) - meanOf(end - 2 * length, end - length));
    }).sort();
    const step = Math.abs(meanOf(at, levels.length) - meanOf(cuts[cuts.indexOf(at) - 1] ?? 0, at));
    return Math.min(change, step) > CHANGE_MIN && change > SWINGS * quantile(swings, 0.5);
  });
  return cut === undefined ? 0 : auctions[cut];
}
