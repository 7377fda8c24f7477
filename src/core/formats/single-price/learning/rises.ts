// A rise of prices that is not real stops all sales. So traffic can show one that looks absurd, and no file can overrule traffic.
import { COLUMN, type Samples } from '../../../samples/table.js';
import { pricesOf } from './bids.js';
import { meanResidual } from './residuals.js';

/** A rise is real once auctions with nothing but absurd bids outnumber the others since by this many. */
const ABSURD_AUCTIONS_MIN = 100;
/** A market has traffic if it makes up most of this many auctions. */
const AUCTIONS_EXAMINED = 100;

function isTraffic({ numbers, starts }: Samples, auction: number): boolean {
  return numbers.get(COLUMN.traffic)?.[starts[auction]] === 1;
}

/** The auction from which the newest traffic has been set aside as absurd, or 0. `screened` is without such bids. */
export function startOfSteepRise(samples: Samples, screened: Samples): number {
  const [given, kept] = [pricesOf(samples), pricesOf(screened)];
  let [start, lead, longestLead] = [0, 0, ABSURD_AUCTIONS_MIN - 1];
  for (let auction = samples.auctionCount - 1; auction > 0 && lead > -ABSURD_AUCTIONS_MIN; auction--) {
    const hasBid = (prices: Float64Array): boolean =>
      prices.subarray(samples.starts[auction], samples.starts[auction + 1]).some((price) => price > 0);
    if (hasBid(given)) lead += isTraffic(samples, auction) && !hasBid(kept) ? 1 : -1;
    if (lead > longestLead) [start, longestLead] = [auction, lead];
  }
  return start;
}

/** Whether prices rise at `change` from the market's own traffic to auctions that only files hold. */
export function isRiseInFiles(samples: Samples, residuals: Float64Array, change: number): boolean {
  const traffic = samples.numbers.get(COLUMN.traffic);
  if (!traffic) return false;
  const countOfTraffic = (from: number, to: number): number =>
    samples.starts.subarray(from, to).filter((_, at) => isTraffic(samples, from + at)).length;
  const row = samples.starts[change];
  return (
    2 * countOfTraffic(Math.max(0, change - AUCTIONS_EXAMINED), change) > AUCTIONS_EXAMINED &&
    countOfTraffic(change, samples.auctionCount) < AUCTIONS_EXAMINED / 2 &&
    meanResidual(residuals.subarray(row).filter((_, at) => traffic[row + at] !== 1)) >
      meanResidual(residuals.subarray(0, row))
  );
}
