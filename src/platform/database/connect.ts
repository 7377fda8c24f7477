import type { Config } from '../config/config.js';
import { EmbeddedPostgres } from './embedded/embedded-postgres.js';
import { findServer } from './find-server.js';
import { parseDatabaseUrl } from './server/url.js';
import type { Connection } from './sql.js';

export interface OpenConnection {
  connection: Connection;
  /** Stops the embedded database, if that is the one in use. */
  release(): Promise<void>;
}

/** Finds the database that the configuration names, starting the embedded one if it names none. */
export async function connect(config: Config): Promise<OpenConnection> {
  const pooling = { connections: config.DATABASE_CONNECTIONS, timeoutMs: config.DATABASE_TIMEOUT_MS };
  if (config.DATABASE_URL) {
    const address = await findServer(parseDatabaseUrl(config.DATABASE_URL, process.env), pooling.timeoutMs);
    return { connection: { ...pooling, address, embedded: false }, release: async () => {} };
  }
  const postgres = new EmbeddedPostgres(config.DATA_DIR);
  await postgres.start();
  const address = {
    host: postgres.socketDir,
    port: 5432,
    ssl: false,
    user: 'postgres',
    database: 'postgres',
  };
  return { connection: { ...pooling, address, embedded: true }, release: () => postgres.stop() };
}
