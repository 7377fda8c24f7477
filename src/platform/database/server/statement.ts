// A server or a role may have any defaults, and behind a pooler no setting outlasts a transaction. So the first
// statement of every transaction carries a preamble that sets what Outcry relies on. It travels in the same packet.
import pg from 'pg';

/** Prisma's adapter takes every time for UTC, and `pg` parses only these forms of dates, floats and bytes. */
const SETTINGS = {
  timezone: 'UTC',
  datestyle: 'ISO',
  intervalstyle: 'postgres',
  extra_float_digits: '1',
  bytea_output: 'hex',
  lock_timeout: '0',
};
/** The server gives up first, so that a connection is not replaced while its backend still waits. */
const SERVER_SHARE_OF_TIMEOUT = 0.9;
const IS_READ_ONLY = `pg_is_in_recovery() OR current_setting('default_transaction_read_only')::bool`;

/** A query that makes the settings for its transaction, and whose first column says whether the server is read-only. */
export function preambleFor(schema: string | undefined, timeoutMs: number): string {
  const settings = {
    ...SETTINGS,
    ...(schema !== undefined && { search_path: pg.escapeIdentifier(schema) }),
    statement_timeout: String(Math.ceil(SERVER_SHARE_OF_TIMEOUT * timeoutMs)),
    idle_in_transaction_session_timeout: String(timeoutMs),
  };
  const calls = Object.entries(settings).map(
    ([name, value]) => `set_config('${name}',${pg.escapeLiteral(value)},true)`,
  );
  return `SELECT ${IS_READ_ONLY},${calls.join()}`;
}

type StatementConfig = pg.QueryConfig & { query_timeout?: number };
export type Callback = (error: Error, result: pg.QueryResult) => void;

export interface Session {
  /** Asked at the moment of sending. Undefined if the statement needs none. */
  preambleOf(statement: Statement): string | undefined;
  foundReadOnly(): void;
}

/** The interface through which `pg` drives a query, as `pg-cursor` uses it. Its typings leave it out. */
const Query = pg.Query as unknown as new (
  config: StatementConfig | string,
  values: unknown[] | undefined,
  callback: Callback,
) => {
  text: string;
  requiresPreparation(): boolean;
  submit(connection: pg.Connection): Error | null;
  handleRowDescription(message: unknown): void;
  handleDataRow(message: unknown): void;
  handleCommandComplete(message: unknown, connection: pg.Connection): void;
};

/** A query that sends a preamble ahead of itself, and keeps the preamble's answer from its caller. */
export class Statement extends Query {
  /** `pg` reads the client's time-out from here. */
  readonly query_timeout?: number;
  private isInPreamble = false;

  constructor(
    private readonly session: Session,
    ...[config, values, callback]: ConstructorParameters<typeof Query>
  ) {
    super(config, values, callback);
    if (typeof config !== 'string') this.query_timeout = config.query_timeout;
  }

  override submit(connection: pg.Connection): Error | null {
    const preamble = this.session.preambleOf(this);
    if (!preamble) return super.submit(connection);
    this.isInPreamble = true;
    if (!this.requiresPreparation()) {
      this.text = `${preamble};\n${this.text}`;
      return super.submit(connection);
    }
    // All messages up to the statement's Sync are one transaction.
    connection.stream.cork();
    connection.parse({ name: '', text: preamble, types: [] }, true);
    connection.bind({}, true);
    connection.execute({}, true);
    const fault = super.submit(connection);
    connection.stream.uncork();
    return fault;
  }

  override handleRowDescription(message: unknown): void {
    if (!this.isInPreamble) super.handleRowDescription(message);
  }

  override handleDataRow(message: { fields: string[] }): void {
    if (!this.isInPreamble) super.handleDataRow(message);
    else if (message.fields[0] === 't') this.session.foundReadOnly();
  }

  override handleCommandComplete(message: unknown, connection: pg.Connection): void {
    if (!this.isInPreamble) super.handleCommandComplete(message, connection);
    this.isInPreamble = false;
  }
}
