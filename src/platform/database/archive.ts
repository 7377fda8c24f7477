// An archive is JSON lines: a header, then each table's rows in batches, then an end mark. A row is in Postgres's
// own text form, which keeps every type exact. The header names the migrations that shaped those rows.
import pg from 'pg';
import { Problem } from '../../core/base/problem.js';
import { claimSchema } from './claim-schema.js';
import { appliedMigrations, applyMigrations, migrationNames, relationsMadeBy } from './migrate.js';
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

/** Those of the names that are tables in the schema, in the order given. */
async function tablesAmong(transaction: Queries, names: string[]): Promise<string[]> {
  const tables = await transaction.query<{ name: string }>(
    `SELECT relname AS name FROM pg_class WHERE relkind = 'r' AND relnamespace = quote_ident(current_schema())::regnamespace`,
  );
  return names.filter((name) => tables.some((table) => table.name === name));
}

function isFromNewerRelease(migrations: string[]): boolean {
  const known = migrationNames();
  return migrations.some((name) => !known.includes(name));
}

/** The migrations of a database that can be exported. */
async function migrationsToExport(transaction: Queries): Promise<string[]> {
  const hasLedger = (await tablesAmong(transaction, ['_prisma_migrations'])).length > 0;
  const migrations = hasLedger ? await appliedMigrations(transaction) : [];
  if (!migrations.includes(migrationNames()[0]))
    throw new Problem('wrong-state', 'this database holds no Outcry data');
  if (isFromNewerRelease(migrations))
    throw new Problem(
      'wrong-state',
      'a newer release of Outcry has used this database: export it with that one',
    );
  return migrations;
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
    const migrations = await migrationsToExport(transaction);
    // The schema may hold other programs' tables, and after pg_restore its own order no longer puts a table after
    // those that it refers to. So the migrations say what is written, and in which order.
    const relations = relationsMadeBy(migrations);
    await emit({ outcryArchive: ARCHIVE_VERSION, migrations });
    const counts: RowCounts = {};
    for (const table of await tablesAmong(transaction, relations)) {
      for await (const rows of batchesOf(transaction, table)) {
        await emit({ table, rows });
        counts[table] = (counts[table] ?? 0) + rows.length;
        onProgress(counts);
      }
    }
    // A sequence that no column owns cannot be worked out from the rows.
    const [{ sequences }] = await transaction.query<{ sequences: Record<string, string> }>(
      `SELECT coalesce(json_object_agg(sequencename, last_value::text), '{}') AS sequences FROM pg_sequences
       WHERE schemaname = current_schema() AND last_value IS NOT NULL AND (sequencename = ANY($1) OR sequencename IN (
         SELECT owned.relname FROM pg_depend JOIN pg_class owned ON owned.oid = objid JOIN pg_class owner ON owner.oid = refobjid
         WHERE owner.relname = ANY($1)))`,
      [relations],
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
        await advanceSequences(transaction, tables);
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
  if (outcryArchive > ARCHIVE_VERSION || isFromNewerRelease(migrations)) {
    throw new Problem('invalid-file', 'a newer release of Outcry wrote this archive: upgrade first');
  }
  await applyMigrations(transaction, migrations);
  const tables = await tablesAmong(transaction, relationsMadeBy(migrations));
  const hasRows = tables.map((table) => `EXISTS (SELECT FROM ${pg.escapeIdentifier(table)})`).join(' OR ');
  const [{ isUsed }] = await transaction.query<{ isUsed: boolean }>(`SELECT ${hasRows} AS "isUsed"`);
  if (isUsed || (await appliedMigrations(transaction)).length > migrations.length) {
    throw new Problem(
      'wrong-state',
      'this database is already in use: restore into a new database or schema',
    );
  }
  return tables;
}

async function advanceSequences(transaction: Queries, tables: string[]): Promise<void> {
  const columns = await transaction.query<{ table: string; column: string; sequence: string | null }>(
    `SELECT quote_ident(table_name) AS table, quote_ident(column_name) AS column,
       pg_get_serial_sequence(format('%I.%I', table_schema, table_name), column_name) AS sequence
     FROM information_schema.columns WHERE table_schema = current_schema() AND table_name = ANY($1)`,
    [tables],
  );
  for (const { table, column, sequence } of columns) {
    if (sequence) await transaction.query(`SELECT setval($1, max(${column})) FROM ${table}`, [sequence]);
  }
}
