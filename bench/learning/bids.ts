// Bids from synthetic markets, as samples. The tests use these too, so nothing here imports the build.
import type { Market } from './markets.js';

/** One auction's rows, by sample column. Money is in the market's currency. */
export type Rows = { bidder?: string; pricing?: string; [column: string]: number | string | undefined }[];

const MONEY = new Set(['price', 'floor_in_force', 'seller_floor', 'cost']);
const BIDDERS = 3;
const TEST_RANKS = 128;

export function samplesOf(auctions: Rows[]) {
  const rows = auctions.flatMap((bids, at) => bids.map((bid) => ({ auction_id: at + 1, ...bid }) as Rows[0]));
  const numbers = new Map<string, Float64Array>();
  const labels = new Map<string, { codes: Uint32Array; values: string[] }>();
  const names = new Set<string>();
  for (const row of rows) for (const name in row) names.add(name);
  for (const name of names) {
    if (name === 'bidder' || name === 'pricing') {
      const values = [...new Set(rows.flatMap((row) => row[name] ?? []))];
      const codeOf = new Map(values.map((value, at) => [value, at + 1]));
      const codes = Uint32Array.from(rows, (row) => codeOf.get(row[name]!) ?? 0);
      labels.set(name === 'bidder' ? 'bidder_id' : name, { codes, values });
    } else {
      const cells = Float64Array.from(rows, (row) => (row[name] as number) ?? NaN);
      numbers.set(name, MONEY.has(name) ? cells.map((amount) => Math.round(amount * 1e6)) : cells);
    }
  }
  let start = 0;
  const starts = Uint32Array.from([0, ...auctions.map((bids) => (start += bids.length))]);
  return { rowCount: rows.length, auctionCount: auctions.length, starts, numbers, labels };
}

const bidOf = (market: Market, rank: number, u: number) => ({
  price: market.value(rank, u),
  signal: market.signal?.(rank) ?? rank,
});

export function drawAuctions(market: Market, count: number, random: () => number, bidders = BIDDERS) {
  return Array.from({ length: count }, () =>
    Array.from({ length: bidders }, () => bidOf(market, random(), random())),
  );
}

/** The ranks that test auctions use: few, so that the optimal rule can be worked out for each. */
export const RANKS = Array.from({ length: TEST_RANKS }, (_, at) => (at + 0.5) / TEST_RANKS);

/** Auctions spread evenly over all that can happen, which score a model with far less noise than random ones. */
export function evenAuctions(market: Market, count: number, bidders = BIDDERS) {
  const draw = (at: number, dimension: number): number =>
    ((at + 0.5) * Math.sqrt([2, 3, 5, 7, 11, 13][dimension])) % 1;
  return Array.from({ length: count }, (_, at) =>
    Array.from({ length: bidders }, (_, bidder) =>
      bidOf(market, RANKS[Math.floor(draw(at, BIDDERS + bidder) * TEST_RANKS)], draw(at, bidder)),
    ),
  );
}

/** Equally likely values in micros, for a bidder of this rank. */
export function trueValues(market: Market, rank: number): Float64Array {
  return Float64Array.from({ length: 4000 }, (_, at) =>
    Math.round(1e6 * market.value(rank, (at + 0.5) / 4000)),
  );
}
