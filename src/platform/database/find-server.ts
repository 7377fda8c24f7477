import pg from 'pg';
import { Problem } from '../../core/base/problem.js';
import { log } from '../runtime/log.js';
import { Sql } from './sql.js';
import type { ServerAddress } from './server/pool.js';
import type { DatabaseUrl } from './server/url.js';

const OLDEST_VERSION = 14;
/** Postgres would cut a longer name short, and two installations could then meet in one schema. */
const NAME_BYTES_MAX = 63;
/** How Postgres and PgBouncer refuse a connection for having TLS or for lacking it. */
const WRONG_ENCRYPTION = /does not support SSL|pg_hba\.conf|SSL required/;
const UNKNOWN_ISSUER = /^(DEPTH_ZERO_)?SELF_SIGNED|^UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)/;
const NO_PASSWORD = /client password must be/;

const FACTS = `
  SELECT current_setting('server_version_num')::int / 10000 AS version, current_user AS role,
    pg_is_in_recovery() OR current_setting('transaction_read_only')::bool AS "isReadOnly",
    set_config('search_path', coalesce($1, current_setting('search_path')), true) AS "searchPath",
    current_schema() AS schema`;

export interface ServerFacts {
  version: number;
  role: string;
  isReadOnly: boolean;
  searchPath: string;
  /** The first schema on the path that exists and that the role may use. */
  schema: string | null;
}

/** Settles which host comes first, whether it takes TLS, and the schema. A read-only host is the last choice. */
export async function findServer(url: DatabaseUrl, timeoutMs: number): Promise<ServerAddress> {
  const attempts = url.urls.map((_, first) =>
    reach([...url.urls.slice(first), ...url.urls.slice(0, first)], url, timeoutMs),
  );
  const { address, facts } = await Promise.any(
    attempts.map((attempt) => attempt.then((found) => (found.facts.isReadOnly ? Promise.reject() : found))),
  ).catch(() => Promise.any(attempts).catch(() => attempts[0]));
  if (address.tls?.checks === 'nothing') {
    log.warn("the database's certificate is not checked: add sslmode=verify-full to DATABASE_URL");
  }
  return { ...address, schema: schemaOf(facts, url.schema) };
}

export function schemaOf({ version, role, searchPath, schema }: ServerFacts, named?: string): string {
  if (version < OLDEST_VERSION) {
    throw new Error(`the database runs Postgres ${version}, and Outcry needs ${OLDEST_VERSION} or later`);
  }
  if (named && Buffer.byteLength(named) > NAME_BYTES_MAX) {
    throw new Error(`the schema in DATABASE_URL has a name of more than ${NAME_BYTES_MAX} bytes`);
  }
  const chosen = named ?? schema;
  if (chosen !== null) return chosen;
  throw new Error(
    `the search path (${searchPath}) has no schema that the role ${pg.escapeIdentifier(role)} may use: create one for it, or add schema=NAME to DATABASE_URL`,
  );
}

async function reach(
  urls: string[],
  { tlsChoices: [tls, ...laterChoices], ...url }: DatabaseUrl,
  timeoutMs: number,
): Promise<{ address: ServerAddress; facts: ServerFacts }> {
  const address = { connectionString: urls[0], otherHosts: urls.slice(1), tls };
  const sql = new Sql({ address, connections: 1, timeoutMs, embedded: false });
  try {
    const [facts] = await sql.query<ServerFacts>(FACTS, [url.searchPath ?? null]);
    return { address, facts };
  } catch (error) {
    const cause = (error instanceof Problem ? error.cause : error) as NodeJS.ErrnoException;
    if (laterChoices.length > 0 && WRONG_ENCRYPTION.test(cause.message)) {
      return await reach(urls, { ...url, tlsChoices: laterChoices }, timeoutMs);
    }
    cause.message = withAdvice(cause);
    throw error;
  } finally {
    await sql.close();
  }
}

/** The words of `pg` and Node do not say what to change in DATABASE_URL. */
function withAdvice({ code = '', message, path }: NodeJS.ErrnoException): string {
  if (UNKNOWN_ISSUER.test(code)) return `${message}: give its CA's file as sslrootcert in DATABASE_URL`;
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return `${message.replace(/: $/, '')}: use the certificate's host name in DATABASE_URL, or sslmode=verify-ca`;
  }
  if (NO_PASSWORD.test(message)) return 'it asks for a password: give one in DATABASE_URL or PGPASSWORD';
  return path ? `${message}: check sslrootcert, sslcert and sslkey in DATABASE_URL` : message;
}
