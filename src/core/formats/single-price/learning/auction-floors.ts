// Floors by empirical risk minimisation over whole auctions, on a lower confidence bound of the revenue gained.
import { toMicros } from '../../../base/money.js';
import { countAtMost, quantile } from '../../../base/statistics.js';
import { type Bands, reserveRanking, singleBand } from '../model/model.js';
import { type Auction, competitorOf } from '../terms/request.js';
import { RARE_SHARE } from './bids.js';

/** Floors are tried at this many quantiles of the winning bids. Each costs a pass over the sales. */
const FACTORS_TRIED = 128;

/** A sale without a learned reserve. Money is in micros. */
export interface Sale {
  signal: number;
  quality: number;
  bid: number;
  payment: number;
  /** The payment that would only cover the seller's cost. */
  breakEven: number;
}

/** What second price sells, and for how much. Floors fitted to these assume nothing of how bids relate. */
export function salesOf(auctions: Iterable<Auction>, marketFloor: number): Sale[] {
  const sales: Sale[] = [];
  for (const { bids, slots = 1, cost = 0, winsPerBidder = 1 } of auctions) {
    const ranked = bids
      .map(({ bidder, seat, price, signal = NaN, quality = 1, floor = 0, pacing }) => ({
        competitor: competitorOf({ bidder, seat }),
        price,
        signal,
        quality,
        floor: Math.max(floor, marketFloor),
        worth: price * quality,
        pacing,
      }))
      .filter(({ price, floor, worth }) => price >= floor && worth > 0 && worth >= cost)
      .sort((one, other) => other.worth - one.worth);
    const counts = new Map<string, number>();
    const best = ranked.filter(({ competitor }) => {
      const count = (counts.get(competitor) ?? 0) + 1;
      counts.set(competitor, count);
      return count <= winsPerBidder;
    });
    for (const { price, signal, quality, floor, pacing } of best.slice(0, slots)) {
      const payment = toMicros(Math.max(floor, (best[slots]?.worth ?? cost) / quality));
      const sale = { signal, quality, bid: toMicros(price), payment, breakEven: toMicros(cost / quality) };
      sales.push(pacing === undefined ? sale : atFullPrice(sale, pacing));
    }
  }
  return sales;
}

/** The same money as fewer sales at the bidder's full price: a floor cannot raise it, and loses it only above that. */
function atFullPrice({ signal, quality, bid, payment, breakEven }: Sale, pacing: number): Sale {
  const fullMicros = bid / pacing;
  const share = (payment - breakEven) / (fullMicros - breakEven) || 0;
  return { signal, quality: share * quality, bid: fullMicros, payment: fullMicros, breakEven };
}

/**
 * The multiple of some reserves that would have added most to the sales, less so many standard errors. That margin
 * favours low floors, since a floor too low gives up a little and one too high loses the sale.
 */
export function bestMultiple(sales: Sale[], reserves: Bands<number>, standardErrors: number): number {
  const ranking = reserveRanking(reserves);
  const bases = Float64Array.from(sales, ({ signal }) => ranking.ruleFor(signal, '').reserveMicros);
  const ratios = bases
    .map((base, at) => sales[at].bid / base)
    .filter(Number.isFinite)
    .sort();
  const factors = new Set(
    Array.from({ length: ratios.length && FACTORS_TRIED }, (_, at) =>
      quantile(ratios, at / FACTORS_TRIED),
    ).slice(0, (1 - RARE_SHARE) * FACTORS_TRIED),
  );
  let [best, bestWorth] = [0, 0];
  for (const factor of factors) {
    let [total, squares] = [0, 0];
    for (let at = 0; at < sales.length; at++) {
      const { quality, bid, payment, breakEven } = sales[at];
      const floor = Math.round(factor * bases[at]);
      const change = quality * (floor > bid ? breakEven - payment : Math.max(0, floor - payment));
      total += change;
      squares += change * change;
    }
    const worth = total - standardErrors * Math.sqrt(Math.max(0, squares - (total * total) / sales.length));
    if (worth > bestWorth) [best, bestWorth] = [factor, worth];
  }
  return best;
}

export function oneFloor(sales: Sale[], standardErrors = 0): Bands<number> {
  return singleBand(Math.round(bestMultiple(sales, singleBand(1), standardErrors)));
}

/** A floor in proportion to the signal, as a seller with an appraisal would set it. */
export function proportionalFloor(sales: Sale[], standardErrors = 0): Bands<number> {
  const signals = Float64Array.from(sales, ({ signal }) => signal)
    .filter((signal) => signal > 0)
    .sort();
  const middle = quantile(signals, 0.5);
  if (!Number.isFinite(1 / middle)) return singleBand(0);
  const level = Math.max(1e9, quantile(Float64Array.from(sales, ({ bid }) => bid).sort(), 0.5));
  // The level is only a unit, large enough that rounding it to whole micros moves no floor.
  const bands = { signals: [middle], rules: [level], growths: [1 / middle], unsignalled: 0 };
  return { ...bands, rules: [level * bestMultiple(sales, bands, standardErrors) * (1 - 1e-9)] };
}

/** A floor for each of `count` ranges of the signal that hold equal numbers of sales. */
export function bucketFloors(sales: Sale[], count: number, standardErrors = 0): Bands<number> {
  const ascending = Float64Array.from(sales, ({ signal }) => signal)
    .filter(Number.isFinite)
    .sort();
  if (ascending.length === 0) return oneFloor(sales, standardErrors);
  const signals = [
    ...new Set(Array.from({ length: count }, (_, bucket) => quantile(ascending, bucket / count))),
  ];
  const buckets = signals.map((): Sale[] => []);
  const unsignalled: Sale[] = [];
  for (const sale of sales) (buckets[countAtMost(signals, sale.signal) - 1] ?? unsignalled).push(sale);
  const floorOf = (bucket: Sale[]): number => oneFloor(bucket, standardErrors).unsignalled;
  // Goods with lower signals than any seen are cheaper than any seen, so their floor falls with the signal.
  const fall = signals[0] > 0 && Number.isFinite(1 / signals[0]) ? 1 / signals[0] : 0;
  const floors = buckets.map(floorOf);
  return {
    signals: [signals[0], ...signals],
    rules: [floors[0], ...floors],
    growths: [fall, ...signals.map(() => 0)],
    unsignalled: floorOf(unsignalled),
  };
}
