import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { readConfig } from '../../../dist/platform/config/config.js';
import { connect } from '../../../dist/platform/database/connect.js';
import { Database } from '../../../dist/platform/database/database.js';
import { schemaOf } from '../../../dist/platform/database/find-server.js';
import { holdLock } from '../../../dist/platform/database/locks.js';
import { migrate } from '../../../dist/platform/database/migrate.js';
import { settledCommit } from '../../../dist/service/books/settled-commit.js';
import { TWO_BIDS as bids, uniformLog } from '../../support/bids.js';
import {
  hasPostgres,
  pgBouncerPath,
  type Postgres,
  queryOnce,
  startPgBouncer,
  startPostgres,
} from '../../support/postgres.js';
import { lacks } from '../../support/processes.js';
import { startServer } from '../../support/server.js';

const ODD_SCHEMA = `Out "cry", $1 l'été.\\x`;
const ODD_DEFAULTS = {
  timezone: 'America/St_Johns',
  datestyle: 'SQL, DMY',
  intervalstyle: 'sql_standard',
  extra_float_digits: '-10',
  bytea_output: 'escape',
  standard_conforming_strings: 'off',
  lock_timeout: '1',
};

/** What a user sees of a day's work, which passes through both `pg` and Prisma, and a job's process. */
async function tour(env: Record<string, string>) {
  const server = await startServer(env);
  try {
    const settings = { clock: '2031-03-02T23:30:00Z', timeZone: 'Europe/Berlin', priceUnit: 'click' };
    const market = await server.createMarket(settings, 'tour');
    await server.importCsv(market, uniformLog());
    const refit = await server.runJob(`${market}/refits`);
    await server.call('POST', `${market}/auctions`, { id: 'a', bids });
    await server.call('POST', `${market}/events`, { id: 'e', auction: 'a', bidder: 'acme', type: 'click' });
    await server.call('POST', `${market}/clock`, { to: '2031-04-03T00:00:00Z' });
    const { createdAt } = await server.call('POST', '/v1/keys', { name: 'k', rights: ['read'] });
    const read = (path: string) => server.call('GET', market + path);
    return {
      refit: [refit.status, refit.createdAt, refit.finishedAt],
      keyAgeHours: Math.round(Math.abs(Date.now() - Date.parse(createdAt)) / 3_600_000),
      clock: (await read('')).clock,
      auction: (await read('/auctions/a')).createdAt,
      model: (await read('/models/1')).createdAt,
      charges: await read('/charges'),
      statement: await read('/statements?month=2031-03'),
      days: (await read('/report?interval=day')).byTime.map(({ from, auctions }) => [from, auctions]),
      isMeasured: /outcry_table_bytes{table="markets"} [1-9]/.test(await server.call('GET', '/metrics')),
      errors: server.output.stderr.match(/.*"level":[456]0.*/g),
    };
  } finally {
    await server.stop();
  }
}

async function open(DATABASE_URL: string, env: object = {}) {
  const database = new Database((await connect(readConfig({ DATABASE_URL, ...env }))).connection);
  onTestFinished(() => database.close());
  await migrate(database);
  return database;
}

describe.skipIf(lacks('Postgres and PgBouncer', hasPostgres && pgBouncerPath))('a hosted Postgres', () => {
  let postgres: Postgres;
  let bouncer: Awaited<ReturnType<typeof startPgBouncer>>;
  let usual: Awaited<ReturnType<typeof tour>>;
  const ROUTES = {
    directly: (url: string) => url,
    'through PgBouncer': (url: string) => bouncer.through(url),
  };

  beforeAll(async () => {
    postgres = await startPostgres({ timezone: 'UTC' });
    await queryOnce(postgres.urlOf('postgres'), 'CREATE ROLE tenant LOGIN');
    bouncer = await startPgBouncer(postgres, 'tenant');
    usual = await tour({ DATABASE_URL: await postgres.createDatabase() });
  });
  afterAll(async () => {
    await bouncer.stop();
    await postgres.stop();
  });

  /** A new database in which an ordinary role has no rights but those that `setUp` gives it. */
  async function tenancy(setUp: string) {
    const adminUrl = await postgres.createDatabase();
    const name = new URL(adminUrl).pathname.slice(1);
    const script = `REVOKE ALL ON SCHEMA public FROM public; REVOKE TEMP ON DATABASE DB FROM public; ${setUp}`;
    await queryOnce(adminUrl, script.replaceAll(' DB ', ` ${name} `));
    return { adminUrl, url: adminUrl.replace('postgres@', 'tenant@') };
  }

  describe.each(Object.entries(ROUTES))('%s', (_, routed) => {
    test('gives the same results under any defaults, in any schema, to an ordinary role', async () => {
      const defaults = Object.entries(ODD_DEFAULTS).map(
        ([name, to]) => `ALTER DATABASE DB SET ${name} = '${to}'`,
      );
      const { url } = await tenancy(['GRANT CREATE ON DATABASE DB TO tenant', ...defaults].join(';'));
      const DATABASE_URL = `${routed(url)}?schema=${encodeURIComponent(ODD_SCHEMA)}`;
      expect(usual).toMatchObject({
        auction: '2031-03-02T23:30:00.000Z',
        keyAgeHours: 0,
        isMeasured: true,
        errors: null,
      });
      expect(await tour({ DATABASE_URL, TZ: 'Pacific/Chatham' })).toEqual(usual);
    });

    test.each([
      ["the role's own schema", 'tenant', '', ''],
      ["the database's search path", 'App', `ALTER DATABASE DB SET search_path = missing, "App", public`, ''],
      ["the role's search path", 'App', `ALTER ROLE tenant IN DATABASE DB SET search_path = "App"`, ''],
      ['options', 'my app', '', '?options=-c%20search_path%3D%22my%5C%20app%22,public'],
      ['options without spaces', 'app', '', '?options=-csearch_path=App&pgbouncer=true'],
      ["JDBC's spelling", 'app', '', '?currentSchema=app'],
    ])('finds its schema by %s', async (_way, schema, setUp, query) => {
      const { url, adminUrl } = await tenancy(`CREATE SCHEMA "${schema}" AUTHORIZATION tenant; ${setUp}`);
      const database = await open(routed(url) + query);
      expect(await database.prisma.market.count()).toBe(0);
      await database.query(`VACUUM ${database.qualified('markets')}`);
      const homes = await queryOnce(adminUrl, `SELECT schemaname FROM pg_tables WHERE tablename = 'markets'`);
      expect(homes).toEqual([{ schemaname: schema }]);
    });

    test('two installations in one database share no rows and no locks', async () => {
      const { url } = await tenancy('GRANT CREATE ON DATABASE DB TO tenant');
      const env = { DATABASE_TIMEOUT_MS: '3000' };
      const [one, other] = await Promise.all(
        ['a', 'b'].map((name) => open(`${routed(url)}?schema=${name}`, env)),
      );
      await one.query(`INSERT INTO outbox (topic, messages) VALUES ('t', 'm')`);
      await one.transaction(async (transaction) => {
        await transaction.query(`SELECT begin_commits('{1}')`);
        await holdLock(transaction, 'campaigns', 1);
        await other.query('SELECT await_commits()');
        await other.transaction((own) => holdLock(own, 'campaigns', 1));
        expect(await settledCommit(other)).toBe(0);
      });
      expect(await other.query('TABLE outbox')).toEqual([]);
      const numbered = `SELECT proname FROM pg_proc WHERE prosrc ~ 'advisory\\w+\\(\\d'`;
      expect(await one.query(numbered)).toEqual([]);
    });

    test('the server cancels what has timed out, and nothing is left on a shared session', async () => {
      const { url, adminUrl } = await tenancy('CREATE SCHEMA AUTHORIZATION tenant');
      const database = await open(routed(url), { DATABASE_CONNECTIONS: '2', DATABASE_TIMEOUT_MS: '500' });
      const locker = new pg.Client(adminUrl);
      await locker.connect();
      onTestFinished(() => locker.end());
      await locker.query('BEGIN; LOCK tenant.markets');
      for (const blocked of [
        () => database.query('TABLE markets'),
        () => database.query(`SELECT begin_commits($1)`, [[1]]),
        () => database.transaction((transaction) => transaction.query('TABLE markets')),
        () => database.prisma.market.count(),
        () => database.adminTransaction((transaction) => transaction.market.count()),
      ]) {
        await expect(blocked()).rejects.toMatchObject({
          code: 'database-unavailable',
          message: expect.stringContaining('did not answer in time'),
        });
      }
      await expect.poll(() => queryOnce(adminUrl, 'SELECT FROM pg_locks WHERE NOT granted')).toEqual([]);
      expect(await database.query('SELECT pg_sleep(0.6)', [], 60_000)).toHaveLength(1);
      expect(await queryOnce(routed(url), 'SHOW statement_timeout')).toEqual([{ statement_timeout: '0' }]);
    });
  });

  test.each([
    ['', '', 'has no schema that the role "tenant" may use'],
    ['', '?schema=app', 'run CREATE SCHEMA "app" AUTHORIZATION tenant'],
    ['GRANT USAGE ON SCHEMA public TO tenant', '', 'run GRANT USAGE, CREATE ON SCHEMA "public" TO tenant'],
    ['CREATE SCHEMA app', '?schema=app', 'may not create tables in the schema "app"'],
    ['GRANT ALL ON SCHEMA public TO tenant; CREATE TABLE _prisma_migrations ()', '', 'belong to postgres'],
    ['GRANT ALL ON SCHEMA public TO tenant; CREATE TABLE jobs ()', '', 'give Outcry a schema of its own'],
    [
      'ALTER DATABASE DB SET default_transaction_isolation = serializable',
      '?schema=app',
      "= 'read committed'",
    ],
    ['ALTER DATABASE DB SET default_transaction_read_only = on', '?schema=app', 'is read-only'],
    ['', `?schema=${'é'.repeat(32)}`, 'more than 63 bytes'],
  ])('says what is wrong at start: %s %s', async (setUp, query, advice) => {
    await expect(open((await tenancy(setUp)).url + query)).rejects.toThrow(advice);
  });

  test('refuses an encoding that cannot hold every name', async () => {
    await queryOnce(postgres.urlOf('postgres'), `CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0`);
    await expect(open(postgres.urlOf('latin'))).rejects.toThrow('encoding is LATIN1');
  });
});

test('a version before 14 is refused by its number', () => {
  const facts = { role: 'outcry', isReadOnly: false, searchPath: 'public', schema: 'public' };
  expect(() => schemaOf({ ...facts, version: 13 })).toThrow('runs Postgres 13, and Outcry needs 14 or later');
  expect(schemaOf({ ...facts, version: 14 })).toBe('public');
});
