import { createHash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import pg from 'pg';
import { claimSchema } from './claim-schema.js';
import type { Queries, Sql } from './sql.js';

const MIGRATIONS_DIR = new URL('../../../migrations/', import.meta.url);
const MIGRATION_TIMEOUT_MS = 3_600_000;
const DUPLICATE_TABLE = '42P07';
const RELATION_CHANGE =
  /^(?:CREATE (?:TABLE|SEQUENCE) (?<made>\w+)|DROP TABLE (?<dropped>\w+)|ALTER TABLE (?<renamed>\w+) RENAME TO (?<newName>\w+))/gm;

/** Prisma's own ledger, so that its tools see the same history. */
const CREATE_LEDGER = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz,
  migration_name varchar(255) NOT NULL, logs text, rolled_back_at timestamptz,
  started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0)`;

export function migrationNames(): string[] {
  return readdirSync(MIGRATIONS_DIR).toSorted();
}

function scriptOf(name: string): string {
  return readFileSync(new URL(`${name}/migration.sql`, MIGRATIONS_DIR), 'utf8');
}

/** The tables and sequences that these migrations leave, in the order of their making. */
export function relationsMadeBy(names: string[]): string[] {
  const relations: string[] = [];
  for (const { groups } of names.map(scriptOf).join('\n').matchAll(RELATION_CHANGE)) {
    const { made, dropped, renamed, newName } = groups!;
    if (made) relations.push(made);
    else if (dropped) relations.splice(relations.indexOf(dropped), 1);
    else relations[relations.indexOf(renamed)] = newName;
  }
  return relations;
}

/** Another program that uses Prisma may share the ledger. Prisma starts its names with a whole date and time. */
export async function appliedMigrations(transaction: Queries): Promise<string[]> {
  const rows = await transaction.query<{ name: string }>(
    `SELECT migration_name AS name FROM _prisma_migrations WHERE migration_name ~ '^[0-9]{4}_' ORDER BY 1`,
  );
  return rows.map(({ name }) => name);
}

/** Applies those that are missing. Ones that a newer release applied are left alone. */
export async function applyMigrations(transaction: Queries, names: string[]): Promise<void> {
  await transaction.query(CREATE_LEDGER);
  const applied = await appliedMigrations(transaction);
  for (const name of names) {
    if (applied.includes(name)) continue;
    const script = scriptOf(name);
    await transaction.query(script).catch(explainClash);
    await transaction.query(
      `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
       VALUES ($1, $2, $3, now(), 1)`,
      [randomUUID(), createHash('sha256').update(script).digest('hex'), name],
    );
  }
}

function explainClash(error: unknown): never {
  if (!(error instanceof pg.DatabaseError && error.code === DUPLICATE_TABLE)) throw error;
  throw new Error(`${error.message}: give Outcry a schema of its own, with schema=NAME in DATABASE_URL`);
}

export function migrate(sql: Sql): Promise<void> {
  const work = async (transaction: Queries): Promise<void> => {
    await claimSchema(transaction, sql.connection.address.schema);
    await applyMigrations(transaction, migrationNames());
  };
  return sql.transaction(work, { timeoutMs: MIGRATION_TIMEOUT_MS });
}
