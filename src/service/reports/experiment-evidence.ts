// What the experiment reads from the database.
import { noSums, type Totals, TotalsTable } from '../../core/learning/experiments/totals.js';
import { squaresByPage } from '../../core/learning/page-clusters.js';
import type { Queries } from '../../platform/database/sql.js';
import { readExperimentTotals } from '../books/experiment-days.js';
import type { Market } from '../markets/market.js';

type ObservedRow = Pick<Totals, 'day' | 'auctions' | 'filled' | 'bids' | 'pricedBids' | 'logPrices'> & {
  label: string;
  revenue: number;
  squares: number;
  pagePairs: number;
  pairedRevenue: number;
};

/** The totals of the market's own auctions, with those of auctions that ran elsewhere on its floors. */
export async function readEvidence(
  sql: Queries,
  market: Market,
  fromDay: number,
  toDay: number,
): Promise<Totals[]> {
  const table = new TotalsTable();
  for (const totals of await readExperimentTotals(sql, market.id, fromDay, toDay)) table.add(totals);
  // Earlier observations ran on the floors of others.
  const observed = await sql.query<ObservedRow>(
    `SELECT day, label, auctions - unvalued AS auctions, revenue, revenue_squares AS squares, filled, bids,
       priced_bids AS "pricedBids", log_prices AS "logPrices", page_pairs AS "pagePairs", paired_revenue AS "pairedRevenue"
     FROM observation_tallies WHERE market_id = $1 AND day >= $2 AND day < $3`,
    [market.id, Math.max(fromDay, market.experiment?.plan.startedDay ?? toDay), toDay],
  );
  const scale = market.settings.priceUnit === 'thousand' ? 1 / 1000 : 1;
  for (const { label, revenue, squares, pagePairs, pairedRevenue, ...counts } of observed) {
    const pages = { count: counts.auctions, sum: revenue, squares, pagePairs, pairedRevenue };
    const gain = scale * revenue;
    table.add({
      ...noSums(),
      ...counts,
      strength: label === 'skipped' || label === 'undrawn' ? 0 : 1,
      isHoldout: label === 'skipped',

      gain,
      gainSquares: scale ** 2 * squaresByPage(pages),
      billable: gain,
      billed: gain,
    });
  }
  return table.all();
}
