import type { Budget } from '../../core/campaigns/budget.js';
import { int4Array, textArray } from '../../platform/database/binary-arrays.js';
import type { Queries } from '../../platform/database/sql.js';
import { mapInTurns } from '../../platform/runtime/turns.js';

/** The account whose traffic is that of the whole market. It has no budget. */
export const MARKET_ACCOUNT = 'market';
export const campaignAccount = (campaign: string): string => `campaign ${campaign}`;
export const isCampaignAccount = (account: string): boolean => account.startsWith(campaignAccount(''));
export const bidderAccount = (bidder: string): string => `bidder ${bidder}`;

export interface AccountKey {
  marketId: number;
  account: string;
}

export interface StoredBudget extends Budget, AccountKey {
  version: number;
}

const AMOUNTS = ['limitNanos', 'dailyLimitNanos', 'spentNanos', 'daySpentNanos', 'waivedNanos'] as const;

const COLUMNS = `market_id AS "marketId", account, version::float8 AS version, limit_nanos AS "limitNanos",
  daily_limit_nanos AS "dailyLimitNanos", spent_nanos AS "spentNanos", day, day_spent_nanos AS "daySpentNanos",
  waived_nanos AS "waivedNanos"`;

/** `rest` is SQL from `WHERE` on, and never a caller's text. */
export async function readBudgets(sql: Queries, rest: string, values: unknown[]): Promise<StoredBudget[]> {
  const rows = await sql.query<StoredBudget>(`SELECT ${COLUMNS} FROM budgets ${rest}`, values);
  // They arrive as text.
  return mapInTurns(rows, (row) => {
    for (const amount of AMOUNTS) if (row[amount] !== null) row[amount] = BigInt(row[amount]);
    return row;
  });
}

export function keyArrays(keys: readonly AccountKey[]): Buffer[] {
  return [int4Array(keys, ({ marketId }) => marketId), textArray(keys, ({ account }) => account)];
}

export const HAVING_KEYS = 'WHERE (market_id, account) IN (SELECT * FROM unnest($1::int[], $2::text[]))';

export function findBudgets(sql: Queries, keys: readonly AccountKey[]): Promise<StoredBudget[]> {
  return readBudgets(sql, HAVING_KEYS, keyArrays(keys));
}

/** In one order for every writer, or two would deadlock. */
export function lockBudgets(transaction: Queries, keys: readonly AccountKey[]): Promise<StoredBudget[]> {
  return readBudgets(transaction, `${HAVING_KEYS} ORDER BY market_id, account FOR UPDATE`, keyArrays(keys));
}

/** Makes those that are missing, without limits, and locks them all. */
export async function openBudgets(
  transaction: Queries,
  keys: readonly AccountKey[],
): Promise<StoredBudget[]> {
  await transaction.query(
    'INSERT INTO budgets (market_id, account) SELECT * FROM unnest($1::int[], $2::text[]) ON CONFLICT DO NOTHING',
    keyArrays(keys),
  );
  return lockBudgets(transaction, keys);
}

/** The caller must hold their locks. */
export async function saveBudgets(transaction: Queries, budgets: readonly StoredBudget[]): Promise<void> {
  for (const budget of budgets) budget.version++;
  await transaction.query(
    `UPDATE budgets b SET version = b.version + 1, written_in = txid_current(), day = n.day, limit_nanos = n.total::numeric,
       daily_limit_nanos = n.daily::numeric, spent_nanos = n.spent::numeric, day_spent_nanos = n.today::numeric,
       waived_nanos = n.waived::numeric
     FROM unnest($1::int[], $2::text[], $3::int[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[])
       n (market_id, account, day, total, daily, spent, today, waived)
     WHERE (b.market_id, b.account) = (n.market_id, n.account)`,
    [
      ...keyArrays(budgets),
      int4Array(budgets, ({ day }) => day),
      ...AMOUNTS.map((amount) => textArray(budgets, (budget) => budget[amount]?.toString())),
    ],
  );
}
