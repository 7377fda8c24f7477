import pg from 'pg';
import type { Queries } from './sql.js';

/** With the hash of a schema's name, since the schema may not exist yet. */
const MIGRATION_LOCK = 0x6f7574;

const STANDING = `
  SELECT quote_ident(current_user) AS role, quote_ident(current_database()) AS database,
    current_setting('transaction_read_only')::bool AS "isReadOnly", current_setting('server_encoding') AS encoding,
    current_setting('transaction_isolation') AS isolation, n.oid IS NOT NULL AS exists,
    CASE WHEN n.oid IS NULL THEN has_database_privilege(current_database(), 'CREATE')
      ELSE has_schema_privilege(n.oid, 'USAGE') AND has_schema_privilege(n.oid, 'CREATE') END AS "mayCreate",
    (SELECT relowner::regrole::text FROM pg_class
     WHERE relnamespace = n.oid AND relname = '_prisma_migrations' AND NOT pg_has_role(relowner, 'USAGE')) AS "otherOwner"
  FROM (SELECT) one LEFT JOIN pg_namespace n ON nspname = $1`;

interface Standing {
  role: string;
  database: string;
  isReadOnly: boolean;
  encoding: string;
  isolation: string;
  exists: boolean;
  mayCreate: boolean;
  otherOwner: string | null;
}

/**
 * Makes the schema if it is missing, or says why Outcry cannot work in it. Replicas that start together take turns
 * from here until their transaction ends.
 */
export async function claimSchema(transaction: Queries, schema = 'public'): Promise<void> {
  await transaction.query('SELECT pg_advisory_xact_lock($1, hashtext($2))', [MIGRATION_LOCK, schema]);
  const [standing] = await transaction.query<Standing>(STANDING, [schema]);
  const quoted = pg.escapeIdentifier(schema);
  const obstacle = obstacleIn(standing, quoted);
  if (obstacle) throw new Error(obstacle);
  if (!standing.exists) await transaction.query(`CREATE SCHEMA ${quoted}`);
}

function obstacleIn(standing: Standing, schema: string): string | undefined {
  const { role, database, encoding, isolation, otherOwner } = standing;
  if (standing.isReadOnly) return 'the database is read-only: DATABASE_URL must lead to the primary';
  // SQL_ASCII stores whatever bytes it is given.
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
    return `the database's encoding is ${encoding}, which cannot hold every name: create one with ENCODING 'UTF8'`;
  }
  // What is read after taking a lock must include the work of its last holder.
  if (!isolation.startsWith('read')) {
    return `transactions are ${isolation} by default: run ALTER ROLE ${role} SET default_transaction_isolation = 'read committed'`;
  }
  if (!standing.mayCreate) {
    return standing.exists
      ? `the role ${role} may not create tables in the schema ${schema}: run GRANT USAGE, CREATE ON SCHEMA ${schema} TO ${role}, or name another with schema=NAME in DATABASE_URL`
      : `the role ${role} may not create the schema ${schema} in ${database}: run CREATE SCHEMA ${schema} AUTHORIZATION ${role}`;
  }
  if (otherOwner) {
    return `the tables in the schema ${schema} belong to ${otherOwner}: connect as that role, or run GRANT ${otherOwner} TO ${role}`;
  }
  return undefined;
}
