// An archive is JSON lines: a header, then each table's rows in batches, then an end mark. A row is in Postgres's
// own text form, which keeps every type exact. The header names the migrations that shaped those rows.
import pg from 'pg';
import { Problem } from '../../core/base/problem.js';
import { claimSchema } from './claim-schema.js';
import { applyMigrations, migrationNames } from './migrate.js';
import type { Queries, Sql } from './sql.js';

const ARCHIVE_VERSION = 1;
const STATEMENT_TIMEOUT_MS = 3_600_000;
const BATCH_BYTES = 4 * 1024 * 1024;
const BATCH_ROWS_MAX = 5_000;

interface Header {
  outcryArchive: number;
  migrations: string[];
}

type Line = Header | { table: string; rows: string[] } | { end: true; sequences?: Record<string, string> };

/** Rows by table. */
export type RowCounts = Record<string, number>;

type OnProgress = (counts: RowCounts) => void;

/** In the order of their making, so that a table comes after any that it refers to. */
async function tablesOf(transaction: Queries): Promise<string[]> {
  const tables = await transaction.query<{ name: string }>(
    `SELECT relname AS name FROM pg_class WHERE relkind = 'r' AND relnamespace = quote_ident(current_schema())::regnamespace
       AND relname <> '_prisma_migrations' ORDER BY oid`,
  );
  return tables.map(({ name }) => name);
}

async function appliedMigrations(transaction: Queries): Promise<string[]> {
  const rows = await transaction.query<{ name: string }>(
    'SELECT migration_name AS name FROM _prisma_migrations ORDER BY 1',
  );
  return rows.map(({ name }) => name);
}

/** Rows run from bytes to megabytes, so one cursor goes ahead and measures them. */
async function* batchesOf(transaction: Queries, table: string): AsyncGenerator<string[]> {
  const from = `FROM ${pg.escapeIdentifier(table)} t`;
  await transaction.query(
    `SET LOCAL synchronize_seqscans = off;
     DECLARE sizes CURSOR FOR SELECT octet_length(ROW(t.*)::text) AS bytes ${from};
     DECLARE texts CURSOR FOR SELECT ROW(t.*)::text AS text ${from}`,
  );
  const fetchRows = async (count: number): Promise<string[]> =>
    (await transaction.query<{ text: string }>(`FETCH ${count} FROM texts`)).map(({ text }) => text);
  for (;;) {
    const sizes = await transaction.query<{ bytes: number }>(`FETCH ${BATCH_ROWS_MAX} FROM sizes`);
    if (sizes.length === 0) break;
    let [count, batchBytes] = [0, 0];
    for (const { bytes } of sizes) {
      if (count > 0 && batchBytes + bytes > BATCH_BYTES) {
        yield fetchRows(count);
        [count, batchBytes] = [0, 0];
      }
      [count, batchBytes] = [count + 1, batchBytes + bytes];
    }
    yield fetchRows(count);
  }
  await transaction.query('CLOSE sizes; CLOSE texts');
}

/** Writes one consistent snapshot. */
export function exportArchive(
  sql: Sql,
  write: (line: string) => Promise<void>,
  onProgress: OnProgress,
): Promise<RowCounts> {
  const emit = (line: Line): Promise<void> => write(`${JSON.stringify(line)}\n`);
  const work = async (transaction: Queries): Promise<RowCounts> => {
    const tables = await tablesOf(transaction);
    if (!tables.includes('markets')) throw new Problem('wrong-state', 'this database holds no Outcry data');
    await emit({ outcryArchive: ARCHIVE_VERSION, migrations: await appliedMigrations(transaction) });
    const counts: RowCounts = {};
    for (const table of tables) {
      for await (const rows of batchesOf(transaction, table)) {
        await emit({ table, rows });
        counts[table] = (counts[table] ?? 0) + rows.length;
        onProgress(counts);
      }
    }
    // A sequence that no column owns cannot be worked out from the rows.
    const [{ sequences }] = await transaction.query<{ sequences: Record<string, string> }>(
      `SELECT coalesce(json_object_agg(sequencename, last_value::text), '{}') AS sequences FROM pg_sequences
       WHERE schemaname = current_schema() AND last_value IS NOT NULL`,
    );
    await emit({ end: true, sequences });
    return counts;
  };
  const begin = 'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY';
  return sql.transaction(work, { begin, timeoutMs: STATEMENT_TIMEOUT_MS });
}

/** Loads an archive into an empty database and migrates it to this release: all of it, or nothing. */
export function restoreArchive(
  sql: Sql,
  readLines: () => AsyncIterable<string>,
  onProgress: OnProgress,
): Promise<RowCounts> {
  const work = async (transaction: Queries): Promise<RowCounts> => {
    const counts: RowCounts = {};
    let tables: string[] | undefined;
    await claimSchema(transaction, sql.connection.address.schema);
    for await (const text of readLines()) {
      const line = parseLine(text);
      if (!tables) tables = await prepare(transaction, line as Header);
      else if ('table' in line && tables.includes(line.table)) {
        const table = pg.escapeIdentifier(line.table);
        await transaction.query(
          `INSERT INTO ${table} OVERRIDING SYSTEM VALUE SELECT * FROM unnest($1::text[]::${table}[])`,
          [line.rows],
        );
        counts[line.table] = (counts[line.table] ?? 0) + line.rows.length;
        onProgress(counts);
      } else if ('end' in line) {
        await advanceSequences(transaction);
        for (const [name, value] of Object.entries(line.sequences ?? {}))
          await transaction.query('SELECT setval(quote_ident($1), $2)', [name, value]);
        await applyMigrations(transaction, migrationNames());
        return counts;
      } else break;
    }
    throw new Problem('invalid-file', 'the archive is cut short or damaged, and nothing was restored');
  };
  return sql.transaction(work, { timeoutMs: STATEMENT_TIMEOUT_MS });
}

function parseLine(text: string): Line {
  try {
    return Object(JSON.parse(text));
  } catch {
    throw new Problem('invalid-file', 'this is not a whole Outcry archive, and nothing was restored');
  }
}

/** Gives the database the shape that the archive's rows have. */
async function prepare(transaction: Queries, { outcryArchive, migrations }: Header): Promise<string[]> {
  if (outcryArchive === undefined) throw new Problem('invalid-file', 'this is not an Outcry archive');
  if (outcryArchive > ARCHIVE_VERSION || migrations.some((name) => !migrationNames().includes(name))) {
    throw new Problem('invalid-file', 'a newer release of Outcry wrote this archive: upgrade first');
  }
  await applyMigrations(transaction, migrations);
  const tables = await tablesOf(transaction);
  const hasRows = tables.map((table) => `EXISTS (SELECT FROM ${pg.escapeIdentifier(table)})`).join(' OR ');
  const [{ isUsed }] = await transaction.query<{ isUsed: boolean }>(`SELECT ${hasRows} AS "isUsed"`);
  if (isUsed || (await appliedMigrations(transaction)).length > migrations.length) {
    throw new Problem('wrong-state', 'this database is already in use: restore into a new one');
  }
  return tables;
}

async function advanceSequences(transaction: Queries): Promise<void> {
  const columns = await transaction.query<{ table: string; column: string; sequence: string | null }>(
    `SELECT quote_ident(table_name) AS table, quote_ident(column_name) AS column,
       pg_get_serial_sequence(format('%I.%I', table_schema, table_name), column_name) AS sequence
     FROM information_schema.columns WHERE table_schema = current_schema()`,
  );
  for (const { table, column, sequence } of columns) {
    if (sequence) await transaction.query(`SELECT setval($1, max(${column})) FROM ${table}`, [sequence]);
  }
}
