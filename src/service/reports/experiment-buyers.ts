// Counts who keeps bidding, who runs out of budget and who has left, from the daily totals by bidder.
import type { Queries } from '../../platform/database/sql.js';
import type { BuyerCounts } from '../markets/market.js';

const DAYS = { read: 28, regular: 4, toShowCeiling: 12, absent: 7 };
/** With less of the bids from bidders who return, there is nobody to react. */
const RECURRING_SHARE_MIN = 0.1;
/**
 * Chance alone spreads the spend on n charges by at least 1 / sqrt(n). A bidder whose better days lie much closer
 * together than that is held back by a budget. The spread that is allowed stays between `min` and `max`.
 */
const CEILING_SPREAD = { ofChance: 0.55, min: 0.02, max: 0.15 };

const COUNT_BUYERS = `
  WITH daily AS (
    SELECT bidder, day, sum(bids)::float8 AS bids, sum(charged_nanos)::float8 AS spend, sum(billed_wins)::float8 AS charges
    FROM party_totals WHERE market_id = $1 AND day >= $2::int - ${DAYS.read} AND day < $2 GROUP BY 1, 2 HAVING sum(bids) > 0
  ), buyers AS (
    SELECT count(*) AS days, sum(bids) AS bids, min(day) AS first, max(day) AS last,
      sum(spend) FILTER (WHERE day = $2::int - 1) AS last_spend,
      percentile_cont(ARRAY[0.6, 0.9]) WITHIN GROUP (ORDER BY spend) AS spends,
      1 - least(${CEILING_SPREAD.max}, greatest(${CEILING_SPREAD.min}, ${CEILING_SPREAD.ofChance} / sqrt(1 + avg(charges)))) AS near
    FROM daily GROUP BY bidder
  )
  SELECT coalesce(min(first) = max(last)
      OR coalesce(sum(bids) FILTER (WHERE days > 1), 0) >= ${RECURRING_SHARE_MIN} * sum(bids), true) AS recur,
    count(*) FILTER (WHERE days >= ${DAYS.regular})::int AS regular,
    count(*) FILTER (WHERE days >= ${DAYS.toShowCeiling} AND spends[1] > near * spends[2] AND last_spend > near * spends[1])::int AS "atCeiling",
    count(*) FILTER (WHERE days >= ${DAYS.regular} AND last < $2::int - ${DAYS.absent})::int AS left
  FROM buyers`;

/** As of the start of `today`. Bidders are taken to recur until two days show that they do not. */
export async function countBuyers(sql: Queries, marketId: number, today: number): Promise<BuyerCounts> {
  return (await sql.query<BuyerCounts>(COUNT_BUYERS, [marketId, today]))[0];
}
