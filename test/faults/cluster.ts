import { execFileSync } from 'node:child_process';
import { readConfig } from '../../dist/platform/config/config.js';
import { connect } from '../../dist/platform/database/connect.js';
import { Sql } from '../../dist/platform/database/sql.js';
import { type StoredAuction, storedAuctionOf } from '../../dist/service/journal/auction-records.js';
import { KIND } from '../../dist/service/journal/blocks.js';
import { scanJournal } from '../../dist/service/journal/journal.js';
import { startKafka } from '../support/kafka.js';
import { startPostgres } from '../support/postgres.js';
import { removeDir } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';
import { startServer } from '../support/server.js';

export type DatabaseKind = 'server' | 'embedded';

/** Three replicas on a Postgres server, or one on the embedded database, with a broker. Every link has a proxy. */
export async function startCluster(kind: DatabaseKind) {
  const kafka = await startKafka();
  const postgres = kind === 'server' ? await startPostgres() : undefined;
  const databaseProxy = postgres && (await startProxy(postgres.port));
  const env: Record<string, string> = { ...kafka.env, DATABASE_TIMEOUT_MS: '2000' };
  if (postgres) env.DATABASE_URL = postgres.urlOf('postgres', databaseProxy!.port);
  const replicas = await Promise.all(Array.from({ length: postgres ? 3 : 1 }, () => startServer(env)));
  if (!postgres) env.DATA_DIR = replicas[0].dataDir;

  return {
    kafka,
    databaseProxy,
    replicas,

    async restartReplica(index: number, signal: NodeJS.Signals) {
      await replicas[index].kill(signal);
      if (postgres) removeDir(replicas[index].dataDir);
      replicas[index] = await startServer(env);
    },

    async crashDatabase() {
      if (postgres) return postgres.crash().then(postgres.start);
      // The service's only child is the embedded database, which it must start again by itself.
      const children = execFileSync('sh', ['-c', `pgrep -P ${replicas[0].pid} || true`], {
        encoding: 'utf8',
      });
      for (const pid of children.split('\n').filter(Boolean)) process.kill(Number(pid), 'SIGKILL');
    },

    /** Ends the service, and reads a market's auctions and the number of packed blocks without its help. */
    async killAndReadStorage(market: string) {
      await Promise.all(replicas.map((replica) => replica.kill()));
      const database = await connect(readConfig({ ...env, DATABASE_TIMEOUT_MS: '60000' }));
      const sql = new Sql(database.connection);
      const rows: StoredAuction[] = [];
      for (const { id: marketId } of await sql.query<{ id: number }>(
        'SELECT id FROM markets WHERE name = $1',
        [market],
      )) {
        for await (const { records } of scanJournal(sql, { marketId, kind: KIND.auctions, withBodies: true }))
          rows.push(...records.map(storedAuctionOf));
      }
      const [{ packedBlocks }] = await sql.query<{ packedBlocks: number }>(
        'SELECT count(*)::int AS "packedBlocks" FROM packed_blocks',
      );
      await sql.close();
      await database.release();
      return { rows, packedBlocks };
    },

    async stop() {
      await Promise.all(replicas.map((replica) => replica.kill().then(() => replica.stop())));
      databaseProxy?.stop();
      await Promise.all([kafka.stop(), postgres?.stop()]);
    },
  };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
