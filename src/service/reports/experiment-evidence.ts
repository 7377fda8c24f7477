// What the experiment reads from the database.
import { noSums, type Totals, TotalsTable } from '../../core/learning/experiments/totals.js';
import type { Queries } from '../../platform/database/sql.js';
import { readExperimentTotals } from '../books/experiment-days.js';
import type { BuyerCounts, Market } from '../markets/market.js';

const BUYER_DAYS = { read: 28, regular: 4, absent: 7 };
/** With less of the bids from bidders who return, there is nobody to react. */
const RECURRING_SHARE_MIN = 0.1;
/** A bidder is at a ceiling if its best days are within this factor of its median day. */
const CEILING_FACTOR = 1.05;

const BUYERS = `
  WITH daily AS (
    SELECT bidder, day, sum(bids)::float8 AS bids, sum(cleared_nanos)::float8 AS spend FROM party_totals
    WHERE market_id = $1 AND day >= $2::int - ${BUYER_DAYS.read} AND day < $2 AND bids > 0 GROUP BY 1, 2
  ), buyers AS (
    SELECT count(*) AS days, sum(bids) AS bids, min(day) AS first, max(day) AS last,
      percentile_cont(ARRAY[0.5, 0.9]) WITHIN GROUP (ORDER BY spend) AS spends
    FROM daily GROUP BY bidder
  )
  SELECT coalesce(min(first) = max(last)
      OR coalesce(sum(bids) FILTER (WHERE days > 1), 0) >= ${RECURRING_SHARE_MIN} * sum(bids), true) AS recur,
    count(*) FILTER (WHERE days >= ${BUYER_DAYS.regular})::int AS regular,
    count(*) FILTER (WHERE days >= ${BUYER_DAYS.regular} AND spends[1] > 0 AND spends[2] <= ${CEILING_FACTOR} * spends[1])::int AS "atCeiling",
    count(*) FILTER (WHERE days >= ${BUYER_DAYS.regular} AND last < $2::int - ${BUYER_DAYS.absent})::int AS left
  FROM buyers`;

/** Bidders are taken to recur until two days show that they do not. */
export async function countBuyers(sql: Queries, marketId: number, today: number): Promise<BuyerCounts> {
  return (await sql.query<BuyerCounts>(BUYERS, [marketId, today]))[0];
}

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
  const observed = await sql.query<{
    day: number;
    label: string;
    auctions: number;
    revenue: number;
    squares: number;
  }>(
    `SELECT day, label, auctions::float8, revenue, revenue_squares AS squares FROM observation_tallies
     WHERE market_id = $1 AND day >= $2 AND day < $3`,
    [market.id, Math.max(fromDay, market.experiment?.plan.startedDay ?? toDay), toDay],
  );
  const scale = market.settings.priceUnit === 'thousand' ? 1 / 1000 : 1;
  for (const { day, label, auctions, revenue, squares } of observed) {
    const gain = scale * revenue;
    table.add({
      ...noSums(),
      day,
      strength: label === 'skipped' || label === 'undrawn' ? 0 : 1,
      isHoldout: label === 'skipped',
      auctions,
      bids: auctions,
      gain,
      gainSquares: scale ** 2 * squares,
      billable: gain,
      billed: gain,
    });
  }
  return table.all();
}
