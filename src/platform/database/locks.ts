import type { Queries } from './sql.js';

/**
 * Takes an advisory lock until the transaction ends. Such locks belong to the whole database, so each is named by the
 * OID of a table that it guards, which keeps installations in different schemas apart. The table itself stays open.
 */
export async function holdLock(transaction: Queries, table: string, key = 0): Promise<void> {
  await transaction.query('SELECT pg_advisory_xact_lock($1::regclass::integer, $2)', [table, key]);
}
