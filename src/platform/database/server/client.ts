import pg from 'pg';
import { type Callback, preambleFor, type Session, Statement } from './statement.js';
import { readTlsOptions, type Tls } from './tls.js';

/** These must come first in their transaction, or cannot run in one. */
const SENT_BARE = /^\s*(BEGIN|VACUUM)\b/;

export interface ClientOptions extends pg.ClientConfig {
  query_timeout: number;
  tls?: Tls;
  schema?: string;
  /** The server could not be reached, or takes no writes. */
  onUnfit(fault: 'unreachable' | 'read-only'): void;
}

type Done = (error?: Error) => void;

/** The forms of a client's methods that the pool, Prisma and Outcry call, out of the many that `pg` allows. */
const Client = pg.Client as unknown as new (config: pg.ClientConfig) => {
  ssl: object;
  connect(callback: Done): void;
  query(statement: unknown): unknown;
  end(callback: Done): void;
  getTransactionStatus(): string | null;
};

/** A connection to a Postgres server, on which every transaction runs under Outcry's settings. */
export class ServerClient extends Client implements Session {
  private readonly usualPreamble: string;
  private hasSettings = false;
  private isReadOnly = false;

  constructor(private readonly options: ClientOptions) {
    super({ ...options, ssl: options.tls ? {} : false, enableChannelBinding: true });
    this.usualPreamble = preambleFor(options.schema, options.query_timeout);
  }

  /** The pool could not handle a throw. */
  override connect(callback: Done): void {
    try {
      if (this.options.tls) Object.assign(this.ssl, readTlsOptions(this.options.tls));
    } catch (error) {
      return process.nextTick(callback, error);
    }
    super.connect((error) => {
      if (error) this.options.onUnfit('unreachable');
      callback(error);
    });
  }

  override query(config: pg.QueryConfig | string, values?: unknown[], callback?: Callback): unknown {
    const send = (done: Callback): unknown => super.query(new Statement(this, config, values, done));
    if (callback) return send(callback);
    return new Promise((resolve, reject) =>
      send((error, result) => (error ? reject(error) : resolve(result))),
    );
  }

  preambleOf({ text, query_timeout: timeoutMs }: Statement): string | undefined {
    if (this.getTransactionStatus() === 'I') this.hasSettings = false;
    if (this.hasSettings || SENT_BARE.test(text)) return undefined;
    this.hasSettings = true;
    const isUsual = timeoutMs === undefined || timeoutMs === this.options.query_timeout;
    return isUsual ? this.usualPreamble : preambleFor(this.options.schema, timeoutMs);
  }

  foundReadOnly(): void {
    this.isReadOnly = true;
    this.options.onUnfit('read-only');
  }

  override end(callback: Done): void {
    // A pooler closes its own connection to the server only if the client leaves in the middle of a transaction.
    if (this.isReadOnly) this.query('BEGIN', undefined, () => {});
    this.isReadOnly = false;
    super.end(callback);
  }
}
