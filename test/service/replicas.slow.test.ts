import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { migrationNames } from '../../src/platform/database/migrate.js';
import { TWO_BIDS as bids, uniformLog } from '../support/bids.js';
import {
  hasPostgres,
  pgBouncerPath,
  type Postgres,
  queryOnce,
  startPgBouncer,
  startPostgres,
} from '../support/postgres.js';
import { lacks } from '../support/processes.js';
import { clientFor, type Server, startServer } from '../support/server.js';

describe.skipIf(lacks('a Postgres server', hasPostgres) || lacks('PgBouncer', pgBouncerPath))(
  'three replicas behind PgBouncer',
  () => {
    let postgres: Postgres;
    let bouncer: Awaited<ReturnType<typeof startPgBouncer>>;
    let url: string;
    let replicas: Server[];
    let trainer: Server;
    const start = (ROLES: string) =>
      startServer({
        DATABASE_URL: bouncer.through(url),
        ROLES,
        JOB_LEASE_MS: '2000',
        DATABASE_TIMEOUT_MS: '4000',
      });

    beforeAll(async () => {
      postgres = await startPostgres();
      [bouncer, url] = await Promise.all([startPgBouncer(postgres), postgres.createDatabase()]);
      [trainer, ...replicas] = await Promise.all(['refits', 'api', 'api', 'api'].map(start));
    });
    afterAll(async () => {
      await Promise.all([trainer, ...replicas].map((server) => server.stop()));
      await Promise.all([bouncer.stop(), postgres.stop()]);
    });

    async function marketWithSamples() {
      const market = await replicas[0].createMarket();
      await replicas[1].importCsv(market, uniformLog());
      return market;
    }

    test('migrate once when they start together', async () => {
      const applied = await queryOnce(url, 'SELECT migration_name FROM _prisma_migrations ORDER BY 1');
      expect(applied.map((row) => row.migration_name)).toEqual(migrationNames());
      expect((await trainer.send('GET', '/v1/markets')).body.detail).toContain('api role');
    });

    test('give one answer to ids raced in opposite orders', async () => {
      const market = await replicas[0].createMarket();
      const auctions = Array.from({ length: 500 }, (_, n) => ({ id: `a${n}`, bids }));
      const answers = await Promise.all(
        replicas.map((replica, n) =>
          replica.call('POST', `${market}/auctions/batch`, {
            auctions: n % 2 ? auctions.toReversed() : auctions,
          }),
        ),
      );
      expect(answers[1].results.toReversed()).toEqual(answers[0].results);
      expect(answers[2]).toEqual(answers[0]);
      expect((await replicas[2].call('GET', market)).samples).toBe(1000);
    });

    test('share keys, and their revocation', async () => {
      const { id, token } = await replicas[0].call('POST', '/v1/keys', { name: 'shared', rights: ['read'] });
      const read = async () => (await clientFor(replicas[1].url, token).send('GET', '/v1/markets')).status;
      expect(await read()).toBe(200);
      await replicas[2].call('DELETE', `/v1/keys/${id}`);
      await expect.poll(read).toBe(401);
    });

    test('all serve a model that a process apart from them trained', async () => {
      const market = await marketWithSamples();
      const modelOn = async (replica: Server) =>
        (await replica.call('POST', `${market}/auctions?dryRun=true`, { id: 'a', bids })).model;
      expect(await replicas[2].runJob(`${market}/refits`)).toMatchObject({ promoted: true });
      expect(await modelOn(replicas[2])).toBe(1);
      await expect.poll(() => Promise.all(replicas.map(modelOn))).toEqual([1, 1, 1]);
    });

    test('run one refit of a market at a time, and take it over when its worker dies', async () => {
      const market = await marketWithSamples();
      const statuses = async () =>
        (await replicas[0].call('GET', `${market}/refits`)).refits.map(({ status }) => status).toReversed();
      await queryOnce(url, `ALTER TABLE models ADD CONSTRAINT held CHECK (false) NOT VALID`);
      for (const replica of replicas) await replica.call('POST', `${market}/refits`, {});
      await expect.poll(statuses).toEqual(['running', 'queued', 'queued']);
      await trainer.kill();
      await queryOnce(url, 'ALTER TABLE models DROP CONSTRAINT held');
      trainer = await start('refits');
      await expect.poll(statuses, { timeout: 90_000 }).toEqual(['succeeded', 'succeeded', 'succeeded']);
      expect((await replicas[0].call('GET', `${market}/models`)).models).toHaveLength(3);
    });

    test('refuse a corrupt model by name, and go on once it is out of service', async () => {
      const market = await marketWithSamples();
      await replicas[0].runJob(`${market}/refits`);
      await replicas[0].call('DELETE', `${market}/active-model`);
      const ofMarket = `(SELECT id FROM markets WHERE name = '${market.split('/').at(-1)}')`;
      await queryOnce(
        url,
        `UPDATE models SET parameters = replace(parameters, '1', '2') WHERE market_id = ${ofMarket}`,
      );
      expect((await replicas[0].send('POST', `${market}/models/1/activate`)).body).toMatchObject({
        status: 409,
        detail: expect.stringContaining('checksum'),
      });
      await queryOnce(
        url,
        `UPDATE markets SET active_model = 1, revision = revision + 1 WHERE id = ${ofMarket}`,
      );
      await replicas[0].call('GET', market);
      const sell = () => replicas[0].send('POST', `${market}/auctions`, { id: 'a', bids });
      expect((await sell()).body).toMatchObject({ status: 503, code: 'model-unavailable' });
      await replicas[0].call('DELETE', `${market}/active-model`);
      expect((await sell()).status).toBe(200);
    });

    test('say that the disk is full, and store the same request afterwards', async () => {
      const market = await replicas[0].createMarket();
      await queryOnce(
        url,
        `
      CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no space' USING ERRCODE = 'disk_full'; END $$;
      CREATE TRIGGER fill BEFORE INSERT ON tally_deltas EXECUTE FUNCTION fill();
      CREATE TRIGGER fill BEFORE INSERT ON settings_versions EXECUTE FUNCTION fill()`,
      );
      const sell = () => replicas[0].send('POST', `${market}/auctions`, { id: 'a', bids });
      for (const answer of [await sell(), await replicas[0].send('PATCH', market, { floor: 1 })])
        expect(answer.body).toMatchObject({ status: 503, code: 'storage-full' });
      await queryOnce(url, 'DROP FUNCTION fill CASCADE');
      expect((await sell()).status).toBe(200);
      expect((await replicas[0].call('GET', market)).samples).toBe(2);
    });

    test('say that the database is read-only, and count each kind of refusal from zero', async () => {
      const market = await replicas[0].createMarket();
      const setReadOnly = async (value: string) => {
        await queryOnce(url, `ALTER SYSTEM SET default_transaction_read_only = ${value}`);
        await queryOnce(url, 'SELECT pg_reload_conf()');
      };
      const sell = async () => (await replicas[0].send('POST', `${market}/auctions`, { id: 'a', bids })).body;
      await setReadOnly('on');
      await expect.poll(async () => (await sell()).detail).toContain('read-only');
      await setReadOnly('off');
      await expect.poll(async () => (await sell()).winners).toHaveLength(1);
      expect(await replicas[0].call('GET', '/metrics')).toContain(
        'outcry_refusals_total{code="internal"} 0\n',
      );
    });

    test('show the wait of a job whose worker is lost', async () => {
      await trainer.kill();
      const { id } = await replicas[0].call('POST', `${await marketWithSamples()}/refits`, {});
      await queryOnce(
        url,
        `UPDATE jobs SET status = 'running', lease_until = now() - interval '900 s' WHERE id = $1`,
        [id],
      );
      expect(await replicas[0].call('GET', '/metrics')).toMatch(/^outcry_job_wait_seconds 9\d\d\b/m);
      trainer = await start('refits');
    });

    test('delete history only past a retention period, and keep its totals', async () => {
      const clock = '2031-01-01T00:00:00Z';
      const kept = await replicas[0].createMarket({ clock });
      const trimmed = await replicas[0].createMarket({ clock, retentionDays: 30 });
      for (const market of [kept, trimmed]) {
        const sell = (part: string) =>
          replicas[0].call('POST', `${market}/auctions/batch`, {
            auctions: Array.from({ length: 1000 }, (_, n) => ({ id: `${part}-${n}`, bids })),
          });
        for (const part of ['old1', 'old2', 'old3']) await sell(part);
        await replicas[0].call('POST', `${market}/events`, {
          id: 'e',
          auction: 'old1-0',
          bidder: 'acme',
          type: 'void',
        });
        await replicas[1].call('POST', `${market}/clock`, { to: '2031-02-01T00:00:00Z' });
        // This replica may not have heard of the move yet, and dates them after it all the same.
        await sell('new');
        await replicas[1].call('POST', `${market}/clock`, { to: '2031-02-02T00:00:00Z' });
      }
      expect((await replicas[0].call('GET', trimmed)).samples).toBe(2000);
      expect((await replicas[0].send('GET', `${trimmed}/auctions/old1-0`)).status).toBe(404);
      expect((await replicas[0].call('GET', `${kept}/auctions/old1-0`)).events).toHaveLength(1);
      expect((await replicas[0].call('GET', `${trimmed}/report`)).total).toMatchObject({
        auctions: 4000,
        clearedRevenue: '8000',
        billedRevenue: '7998',
      });
    });

    test('answer 503 while the database is away, still do dry runs, and recover by themselves', async () => {
      const market = await replicas[0].createMarket();
      await postgres.crash();
      const [stored, dry, admin, ready, live] = await Promise.all([
        replicas[0].send('POST', `${market}/auctions`, { id: 'a', bids }),
        replicas[0].send('POST', `${market}/auctions?dryRun=true`, { id: 'a', bids }),
        replicas[0].send('PATCH', market, { floor: 1 }),
        replicas[0].send('GET', '/health/ready'),
        replicas[0].send('GET', '/health/live'),
      ]);
      expect([stored, dry, admin, ready, live].map(({ status }) => status)).toEqual([
        503, 200, 503, 503, 200,
      ]);
      expect(stored.headers.get('retry-after')).toBe('1');
      await postgres.start();
      await expect
        .poll(async () => (await replicas[0].send('POST', `${market}/auctions`, { id: 'a', bids })).body, {
          timeout: 60_000,
        })
        .toEqual(dry.body);
    });
  },
);
