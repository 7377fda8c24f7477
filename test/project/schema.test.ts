import { readFileSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { expect, test } from 'vitest';
import { applyMigrations, migrationNames, relationsMadeBy } from '../../src/platform/database/migrate.js';

const SQL_TYPES: Record<string, string> = {
  Int: 'int4',
  BigInt: 'int8',
  Float: 'float8',
  Decimal: 'numeric',
  String: 'text',
  Boolean: 'bool',
  DateTime: 'timestamptz',
  Json: 'jsonb',
  // Marked in the schema by `@db.Json`.
  PlainJson: 'json',
  Bytes: 'bytea',
};

/** Each column of the Prisma schema, as "table.column type", with a question mark if it may be null. */
function prismaColumns() {
  const models = [...readFileSync('prisma/schema.prisma', 'utf8').matchAll(/^model \w+ {(.*?)^}/gms)];
  return models.flatMap(([, body]) => {
    const table = /@@map\("(\w+)"\)/.exec(body)![1];
    return [
      ...body
        .replaceAll(/ Json(?=.*@db\.Json\b)/g, ' PlainJson')
        .matchAll(/^ +(\w+) +(\w+)(\[\])?(\??)(?:.*@map\("(\w+)"\))?/gm),
    ].map(
      ([, field, type, list, optional, column = field]) =>
        `${table}.${column} ${list ? '_' : ''}${SQL_TYPES[type]}${optional}`,
    );
  });
}

test('the migrations build the tables that the Prisma schema describes, and an archive knows them all', async () => {
  const database = new PGlite();
  const query = async (text: string, values?: unknown[]): Promise<any[]> =>
    (values ? await database.query(text, values) : (await database.exec(text)).at(-1)!).rows;
  await applyMigrations({ query }, migrationNames());
  const columns = await query(`
    SELECT table_name || '.' || column_name || ' ' || udt_name || CASE WHEN is_nullable = 'YES' AND data_type <> 'ARRAY' THEN '?' ELSE '' END AS text
    FROM information_schema.columns
    WHERE table_schema = 'public' AND table_name NOT IN ('_prisma_migrations', 'tally_deltas', 'all_tallies')`);
  expect(new Set(columns.map(({ text }) => text))).toEqual(new Set(prismaColumns()));
  const relations = await query(`
    SELECT relname FROM pg_class c WHERE relnamespace = 'public'::regnamespace AND relname <> '_prisma_migrations'
      AND (relkind IN ('r', 'p') OR relkind = 'S' AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND refobjsubid > 0))
    ORDER BY oid`);
  expect(relationsMadeBy(migrationNames())).toEqual(relations.map(({ relname }) => relname));
  await database.close();
});
