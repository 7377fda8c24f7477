import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { exportArchive, restoreArchive } from '../../../src/platform/database/archive.js';
import { migrate } from '../../../src/platform/database/migrate.js';
import { Sql } from '../../../src/platform/database/sql.js';
import { hasPostgres, queryOnce, startPostgres } from '../../support/postgres.js';
import { CLI, lacks, removeDir, scratchDir } from '../../support/processes.js';
import { startServer } from '../../support/server.js';

const dir = scratchDir();
afterAll(() => removeDir(dir));

const outcry = (env: object, ...args: string[]) =>
  promisify(execFile)(process.execPath, [CLI, ...args], { env: { ...env } });

test('an export beside a serving embedded database holds what was committed before it, and stops nothing', async () => {
  const server = await startServer();
  const market = await server.createMarket({ floor: 1 });
  const restored = { DATA_DIR: join(dir, 'restored') };
  const archive = join(dir, 'live.archive');
  let sentCount = 0;
  const send = () =>
    server.call('POST', `${market}/auctions`, { id: `a${sentCount++}`, bids: [{ bidder: 'a', price: 2 }] });
  try {
    while (sentCount < 50) await send();
    const progress = { isExported: false };
    const exporting = outcry({ DATA_DIR: server.dataDir }, 'export', archive).finally(
      () => (progress.isExported = true),
    );
    while (!progress.isExported) await send();
    await exporting;
  } finally {
    await server.stop();
  }
  expect(readdirSync(dir).filter((name) => name.startsWith('live'))).toEqual(['live.archive']);

  await outcry(restored, 'restore', archive);
  const again = await startServer(restored);
  try {
    const { auctions, billedRevenue } = (await again.call('GET', `${market}/report`)).total;
    expect(auctions).toBeGreaterThanOrEqual(50);
    expect(Number(billedRevenue)).toBe(auctions);
    // The snapshot is of one moment: every auction up to it, and none after.
    const statusOf = async (at: number) => (await again.send('GET', `${market}/auctions/a${at}`)).status;
    expect(await Promise.all([0, auctions - 1, auctions].map(statusOf))).toEqual([200, 200, 404]);
  } finally {
    await again.stop();
  }
});

test.skipIf(lacks('a Postgres server', hasPostgres))(
  'huge rows after many small ones are exported and restored in a small heap',
  async () => {
    const postgres = await startPostgres();
    try {
      const [from, to] = [await postgres.createDatabase(), await postgres.createDatabase()];
      const server = await startServer({ DATABASE_URL: from });
      await server.createMarket();
      await server.stop();
      await queryOnce(
        from,
        `INSERT INTO outbox (topic, messages) SELECT 'results', repeat('x', CASE WHEN n <= 2000 THEN 10 ELSE 5000000 END) FROM generate_series(1, 2040) n`,
      );
      const small = { NODE_OPTIONS: '--max-old-space-size=128' };
      const archive = join(dir, 'mixed.archive');
      await outcry({ ...small, DATABASE_URL: from }, 'export', archive);
      await outcry({ ...small, DATABASE_URL: to }, 'restore', archive);
      const digest = 'SELECT count(*)::int, sum(length(t::text))::float8 AS bytes FROM outbox t';
      expect(await queryOnce(to, digest)).toEqual(await queryOnce(from, digest));
    } finally {
      await postgres.stop();
    }
  },
);

test.skipIf(lacks('a Postgres server', hasPostgres))(
  "an archive has only Outcry's tables, each after those that it refers to, however the schema came about",
  async () => {
    const postgres = await startPostgres();
    const [from, to] = [await postgres.createDatabase(), await postgres.createDatabase()].map(
      (connectionString) =>
        new Sql({ address: { connectionString }, connections: 1, timeoutMs: 30_000, embedded: false }),
    );
    const lines: string[] = [];
    const exportLines = () =>
      exportArchive(
        from,
        async (line) => void lines.push(line),
        () => {},
      );
    try {
      for (const sql of [from, to])
        await sql.query(
          'CREATE TABLE neighbours (id serial); INSERT INTO neighbours DEFAULT VALUES; INSERT INTO neighbours VALUES (9)',
        );
      await expect(exportLines()).rejects.toThrow('holds no Outcry data');
      await migrate(from);
      await from.query(
        `INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('other', '', '20260101120000_neighbours')`,
      );
      // pg_restore makes tables in alphabetical order, so `sales` comes after the tables that refer to it.
      await from.query(`
        DROP TABLE sales, sale_bids CASCADE;
        CREATE TABLE sale_bids AS SELECT 1 AS sale_id;
        CREATE TABLE sales AS SELECT 1 AS id;
        INSERT INTO outbox (topic, messages) VALUES ('charges', '')`);
      expect(Object.keys(await exportLines())).toEqual(['outbox', 'sales', 'sale_bids']);

      lines.length = 0;
      await from.query('TRUNCATE sales, sale_bids');
      await exportLines();
      expect(JSON.parse(lines.at(-1)!).sequences).toEqual({ outbox_id_seq: '1' });
      expect(
        await restoreArchive(
          to,
          () => Readable.from(lines),
          () => {},
        ),
      ).toEqual({ outbox: 1 });
      expect(await to.query('SELECT last_value::int FROM neighbours_id_seq')).toEqual([{ last_value: 1 }]);

      await from.query(
        `INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('', '', '9999_later')`,
      );
      await expect(exportLines()).rejects.toThrow('a newer release');
    } finally {
      await Promise.all([from.close(), to.close()]);
      await postgres.stop();
    }
  },
);
