// Imputes the bids behind the prices paid in ascending sales. A lot's price is its second bid, or its reserve if one
// bidder met that, and an unsold lot had no bid so high.
import { addToGroup } from '../../../base/groups.js';
import { AMOUNT_MAX_MICROS } from '../../../base/money.js';
import { seededRandom } from '../../../base/random.js';
import { mean, standardDeviation, sum } from '../../../base/statistics.js';
import type { Fit } from '../../../contracts/learner.js';
import { byInferredBids } from '../../../learning/gate.js';
import { FEATURE_PREFIX, type Samples } from '../../../samples/table.js';
import { BID_COLUMN, cell } from '../terms/columns.js';
import { evenDraw, gather, indicesWhere, pricesOf } from './bids.js';
import { BIDDERS_MAX, isSold, likeliestFit, type Lot } from './intensity.js';
import { levelsOf, withRowsAdded } from './winners-only.js';

/** Each lot grows to a row for each bid, so this bounds memory. Older lots are left without bids. */
const LOTS_MAX = 40_000;
/** Kinds of goods are joined until they have this many sold lots, or a tenth of them all. */
const STRATUM_LOTS_MIN = 100;
const STRATA_MAX = 10;
/**
 * Lots differ in ways that no log shows, so a winner's value lies nearer the price than the spread of prices suggests.
 * Its lead is cut to this share, and further where goods are seen to differ.
 */
const LEAD_SHARE = { alike: 0.93, mixed: 0.8 };
/** The F ratio from which a feature is taken to tell kinds of goods apart. */
const F_RATIO_MIN = 4;
/** Counts whose variance is more times their mean than this are of raises, not of bidders. */
const DISPERSION_MAX = 1.3;
/** Where more of the unsold lots than this had bids, reserves were secret, and the counts include bids below them. */
const BID_ON_UNSOLD_SHARE_MAX = 0.1;

/** Learns from a log's prices paid as from the bids behind them, and has the gate say what such a log can show. */
export function learningFromPricesPaid<Context>(
  fit: (samples: Samples, context: Context) => Promise<Fit>,
): typeof fit {
  return async (samples, context) => {
    const { artifact, notes, verdict } = await fit(withBidsBehindPrices(samples), context);
    const has = (column: string, row: number): boolean => cell(samples.numbers.get(column), row, -1) >= 0;
    const judged = samples.starts.subarray(-1 - verdict!.heldOutAuctions, -1);
    const lots = judged.filter((row) => has(BID_COLUMN.payment, row));
    const placed = lots.filter((row) => has(BID_COLUMN.floorInForce, row) || has(BID_COLUMN.bidCount, row));
    const isInferred = lots.length > judged.length / 2 || notes?.losingBidsInferred;
    return {
      artifact,
      notes: { ...notes, ...(samples.numbers.has(BID_COLUMN.payment) && { pricesPaid: true }) },
      verdict: isInferred ? byInferredBids(verdict!, placed.length >= lots.length / 2) : verdict,
    };
  };
}

/** The same auctions, with bids for each that has only a price paid. */
function withBidsBehindPrices(samples: Samples): Samples {
  const lots = lotsOf(samples);
  if (!lots.some(isSold)) return samples;
  const random = seededRandom(lots.length);
  const [payments, floors] = [BID_COLUMN.payment, BID_COLUMN.floorInForce].map((name) =>
    samples.numbers.get(name),
  );
  const prices = pricesOf(samples).slice();
  const drawn = new Map<number, number[]>();
  const strata = strataOf(samples, lots);
  for (const stratum of strata) {
    const intensity = likeliestFit(stratum);
    const leadShare = Math.min(
      LEAD_SHARE[strata.length > 1 ? 'mixed' : 'alike'],
      Math.sqrt(intensity.independence()),
    );
    for (const [at, lot] of stratum.filter(isSold).entries()) {
      const row = samples.starts[lot.auction];
      const microsOf = (price: number): number =>
        Math.min(Math.round(lot.level * Math.exp(price)), AMOUNT_MAX_MICROS);
      const lead = intensity.drawAbove(lot.price, evenDraw(at)) - lot.price;
      prices[row] = Math.max(payments![row], microsOf(lot.price + leadShare * lead));
      if (lot.bidders === 1) continue;
      const lower = intensity
        .drawBelow(lot, random)
        .map((price) => Math.max(microsOf(price), cell(floors, row, 0)));
      drawn.set(lot.auction, [payments![row], ...lower]);
    }
  }
  const numbers = new Map(samples.numbers).set(BID_COLUMN.price, prices);
  // These lots now list all their bids, and must not pass for a log of winners.
  const counts = numbers.get(BID_COLUMN.bidCount)?.map((count, row) => (payments![row] >= 0 ? NaN : count));
  if (counts) numbers.set(BID_COLUMN.bidCount, counts);
  return withRowsAdded({ ...samples, numbers }, drawn);
}

function lotsOf(samples: Samples): Lot[] {
  const { starts, numbers } = samples;
  const payments = numbers.get(BID_COLUMN.payment);
  if (!payments) return [];
  const [floors, counts] = [numbers.get(BID_COLUMN.floorInForce), numbers.get(BID_COLUMN.bidCount)];
  const auctions = indicesWhere(samples.auctionCount, (auction) => payments[starts[auction]] >= 0).subarray(
    -LOTS_MAX,
  );
  const rows = auctions.map((auction) => starts[auction]);
  // A price well under the reserve shows that nobody met it.
  const wasMet = (row: number): boolean => payments[row] > 0.99 * cell(floors, row, 0);
  const unsold = rows.filter((row) => !wasMet(row));
  const areSecret =
    unsold.filter((row) => cell(counts, row, 0) > 0).length > BID_ON_UNSOLD_SHARE_MAX * unsold.length;
  const given = gather(rows, (row) => cell(counts, row, NaN)).filter((count) => count >= 0);
  const areOfRaises = standardDeviation(given) ** 2 > DISPERSION_MAX * mean(given);
  // Without an estimate, the reserve is the best sign of a lot's worth.
  const signals = numbers.get(BID_COLUMN.signal) ?? floors ?? new Float64Array(samples.rowCount).fill(NaN);
  const levelAt = levelsOf({
    ...samples,
    numbers: new Map([
      [BID_COLUMN.price, payments],
      [BID_COLUMN.signal, signals],
    ]),
  });
  return Array.from(rows, (row, at) => {
    const [level, floor] = [levelAt(signals[row]), cell(floors, row, 0)];
    const paid = wasMet(row) ? payments[row] : 0;
    const counted = areSecret || areOfRaises ? NaN : Math.min(cell(counts, row, NaN), BIDDERS_MAX) || NaN;
    return {
      auction: auctions[at],
      level,
      reserve: Math.log(Math.min(floor, paid || floor) / level),
      price: paid > 0 ? Math.log(paid / level) : NaN,
      bidders: paid === 0 ? 0 : paid <= floor ? 1 : counted,
    };
  });
}

/** Groups lots by the category that best explains their prices. Bidders for cheap and dear goods are not alike. */
function strataOf({ labels, starts }: Samples, lots: Lot[]): Lot[][] {
  const soldPrices = (group: Lot[]): number[] => group.filter(isSold).map(({ price }) => price);
  const squaresOf = (prices: number[]): number =>
    prices.length > 1 ? standardDeviation(prices) ** 2 * (prices.length - 1) : 0;
  const all = soldPrices(lots);
  let best = { groups: [lots], variance: Infinity };
  for (const [name, { codes }] of labels) {
    if (!name.startsWith(FEATURE_PREFIX)) continue;
    const byCode = new Map<number, Lot[]>();
    for (const lot of lots) addToGroup(byCode, codes[starts[lot.auction]], lot);
    const groups = [...byCode.values()];
    const within = sum(groups.map((group) => squaresOf(soldPrices(group))));
    const variance = within / (all.length - groups.length);
    const ratio = (squaresOf(all) - within) / (groups.length - 1) / variance;
    if (groups.length < all.length / 2 && ratio > F_RATIO_MIN && variance < best.variance)
      best = { groups, variance };
  }
  const least = Math.max(STRATUM_LOTS_MIN, all.length / STRATA_MAX);
  const kinds = best.groups.map((group) => ({ group, prices: soldPrices(group) }));
  const strata: Lot[][][] = [[]];
  let [held, left] = [0, all.length];
  for (const { group, prices } of kinds.sort(
    (one, other) => (mean(one.prices) || 0) - (mean(other.prices) || 0),
  )) {
    if (Math.min(held, left) >= least) [strata[strata.length], held] = [[], 0];
    strata[strata.length - 1].push(group);
    [held, left] = [held + prices.length, left - prices.length];
  }
  return strata.map((groups) => groups.flat());
}
