import { addToGroup } from '../../core/base/groups.js';
import { type Totals, TotalsTable } from '../../core/learning/experiments/totals.js';
import type { Queries } from '../../platform/database/sql.js';

/** `toDay` is not included. */
export async function readExperimentTotals(
  sql: Queries,
  marketId: number,
  fromDay: number,
  toDay: number,
): Promise<Totals[]> {
  const rows = await sql.query<{ totals: string }>(
    'SELECT totals FROM experiment_days WHERE market_id = $1 AND day >= $2 AND day < $3',
    [marketId, fromDay, toDay],
  );
  return rows.flatMap(({ totals }): Totals[] => JSON.parse(totals));
}

/** The caller must keep other writers of this market's totals waiting. */
export async function addExperimentTotals(
  transaction: Queries,
  marketId: number,
  added: Totals[],
): Promise<void> {
  if (added.length === 0) return;
  const days = added.map(({ day }) => day);
  const stored = await readExperimentTotals(transaction, marketId, Math.min(...days), Math.max(...days) + 1);
  const table = new TotalsTable();
  for (const totals of [...stored.filter(({ day }) => days.includes(day)), ...added]) table.add(totals);
  const byDay = new Map<number, Totals[]>();
  for (const totals of table.all()) addToGroup(byDay, totals.day, totals);
  await transaction.query(
    `INSERT INTO experiment_days SELECT $1, * FROM unnest($2::int[], $3::text[])
     ON CONFLICT (market_id, day) DO UPDATE SET totals = excluded.totals`,
    [marketId, [...byDay.keys()], [...byDay.values()].map((totals) => JSON.stringify(totals))],
  );
}
