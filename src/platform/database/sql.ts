import pg from 'pg';
import { Problem } from '../../core/base/problem.js';
import { log } from '../runtime/log.js';
import { type ServerAddress, serverPool } from './server/pool.js';

// In local time `pg` would drop the seconds of an offset, which some zones had until 1972.
pg.defaults.parseInputDatesAsUTC = true;

/** How to reach the database. It is plain data, so that a job's process can be handed it. */
export interface Connection {
  address: ServerAddress;
  connections: number;
  timeoutMs: number;
  embedded: boolean;
}

/** The pool, or one transaction. Statements are never named: PgBouncer and the embedded database share sessions. */
export interface Queries {
  query<Row = never>(text: string, values?: unknown[]): Promise<Row[]>;
}

/** Classes of SQLSTATE that say nothing against the statement: connection, rollback, resources, shutdown, I/O. */
const PASSING_FAULT = /^(08|25|28|3D|40|53|55P03|57|58)/;
const DISK_FULL = '53100';
const READ_ONLY = '25006';
const TIMED_OUT = /^(55P03|57014)$/;
/** What `pg` says when its own time-out comes before the server's. */
const CLIENT_TIMEOUT = 'Query read timeout';
const UNIQUE_VIOLATION = '23505';

/** Turns a fault that a later try may not meet into a 503. A fault in the statement itself stays as it is. */
export function databaseFailure(error: unknown, sqlState: string | undefined): unknown {
  if (sqlState === DISK_FULL) {
    return new Problem('storage-full', "the database's disk is full, and nothing was stored", {
      cause: error,
    });
  }
  if (sqlState && !PASSING_FAULT.test(sqlState)) return error;
  const isLate =
    TIMED_OUT.test(sqlState ?? '') || (error instanceof Error && error.message === CLIENT_TIMEOUT);
  const state =
    sqlState === READ_ONLY ? 'is read-only' : isLate ? 'did not answer in time' : 'cannot be reached';
  return new Problem('database-unavailable', `the database ${state}; send the same request again`, {
    cause: error,
  });
}

export function isUniqueViolation(error: unknown): boolean {
  return error instanceof pg.DatabaseError && error.code === UNIQUE_VIOLATION;
}

function rethrow(error: unknown): never {
  throw databaseFailure(error, error instanceof pg.DatabaseError ? error.code : undefined);
}

/**
 * A finished query of `pg` stays reachable from the old generation. Left with its values and rows, it would keep every
 * batch until a full collection, and so bring one about twice a second.
 */
function rowsOf<Row>(client: pg.Pool | pg.PoolClient, query: pg.QueryConfig): Promise<Row[]> {
  const values = query.values?.slice();
  return client.query({ ...query, values }).then(({ rows }: { rows?: unknown[] }) => {
    values?.splice(0);
    // A script of several statements has none.
    return (rows?.splice(0) ?? []) as Row[];
  }, rethrow);
}

/** Node would hand the driver two megabytes of rows in one round of the event loop. */
const BYTES_PER_ROUND = 256 * 1024;

function readInTurns({ connection: { stream } }: pg.PoolClient & Pick<pg.Client, 'connection'>): void {
  let bytes = 0;
  stream.on('data', ({ length }: Buffer) => {
    if ((bytes += length) < BYTES_PER_ROUND) return;
    bytes = 0;
    stream.pause();
    setImmediate(() => stream.resume());
  });
}

const UNDO = new Error('the transaction is to be undone');

export class Sql implements Queries {
  readonly pool: pg.Pool;

  constructor(readonly connection: Connection) {
    const { address, connections, timeoutMs, embedded } = connection;
    const config = {
      ...address,
      max: connections,
      connectionTimeoutMillis: timeoutMs,
      query_timeout: timeoutMs,
      keepAlive: true,
      application_name: 'outcry',
    };
    this.pool = embedded ? new pg.Pool(config) : serverPool(config);
    this.pool.on('error', (err) => log.debug({ err }, 'an idle database connection closed'));
    // A connection that breaks while it is lent out also fails its next query, which is where that is handled.
    this.pool.on('connect', (client) => client.on('error', () => {}));
    this.pool.on('connect', readInTurns);
  }

  query<Row = never>(text: string, values?: unknown[], timeoutMs?: number): Promise<Row[]> {
    return rowsOf(this.pool, { text, values, query_timeout: timeoutMs } as pg.QueryConfig);
  }

  /** Keep it short, and query only through its argument: on the embedded database all else waits for it. */
  async transaction<Result>(
    work: (transaction: Queries) => Promise<Result>,
    { timeoutMs = this.connection.timeoutMs, begin = 'BEGIN' } = {},
  ): Promise<Result> {
    const client = await this.pool.connect().catch(rethrow);
    const query = <Row>(text: string, values?: unknown[]): Promise<Row[]> =>
      rowsOf(client, { text, values, query_timeout: timeoutMs } as pg.QueryConfig);
    try {
      await query(begin);
      const result = await work({ query });
      await query('COMMIT');
      client.release();
      return result;
    } catch (error) {
      const isBroken = error instanceof Problem && error.code === 'database-unavailable';
      client.release(
        isBroken ||
          (await query('ROLLBACK').then(
            () => false,
            () => true,
          )),
      );
      throw error;
    }
  }

  /** A transaction that is undone if `work` returns false, as when another replica has done the same work first. */
  async attempt(work: (transaction: Queries) => Promise<boolean>): Promise<boolean> {
    try {
      return await this.transaction(async (transaction) => (await work(transaction)) || Promise.reject(UNDO));
    } catch (error) {
      if (error === UNDO) return false;
      throw error;
    }
  }

  /** The name of a table for VACUUM, which runs outside any transaction and so without Outcry's search path. */
  qualified(table: string): string {
    const { schema } = this.connection.address;
    return schema === undefined ? table : `${pg.escapeIdentifier(schema)}.${table}`;
  }

  close(): Promise<void> {
    return this.pool.end();
  }
}

export interface FunctionCall {
  name: string;
  values: Record<string, unknown>;
}

/**
 * Calls an SQL function with named arguments. Large ones should come last: `pg` copies all before them as its buffer grows.
 * If it returns nothing, `afterwards` is called in the same statement, and so is committed with it.
 */
export async function callFunction<Result>(
  queries: Queries,
  name: string,
  values: Record<string, unknown>,
  afterwards?: FunctionCall,
): Promise<Result> {
  const all: unknown[] = [];
  const textOf = (call: FunctionCall): string =>
    `${call.name}(${Object.entries(call.values)
      .map(([argument, value]) => `${argument} => $${all.push(value)}`)
      .join()})`;
  const first = textOf({ name, values });
  const statement = afterwards
    ? `SELECT result, CASE WHEN coalesce(result::text, '') = '' THEN ${textOf(afterwards)} END FROM ${first} result`
    : `SELECT ${first} AS result`;
  const [{ result }] = await queries.query<{ result: Result }>(statement, all);
  return result;
}
