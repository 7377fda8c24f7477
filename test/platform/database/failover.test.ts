import { describe, expect, onTestFinished, test } from 'vitest';
import { TWO_BIDS as bids } from '../../support/bids.js';
import {
  hasPostgres,
  pgBouncerPath,
  queryOnce,
  startPgBouncer,
  startPostgres,
} from '../../support/postgres.js';
import { lacks } from '../../support/processes.js';
import { startProxy } from '../../support/proxy.js';
import { startServer } from '../../support/server.js';

function kept<Part extends { stop(): Promise<void> | void }>(part: Part) {
  onTestFinished(() => part.stop());
  return part;
}

describe.skipIf(lacks('Postgres and PgBouncer', hasPostgres && pgBouncerPath))('a failover', () => {
  test('is followed by name, through PgBouncer and along a list of hosts, while the old primary stays up', async () => {
    const primary = kept(await startPostgres());
    const url = await primary.createDatabase();
    const standby = kept(await startPostgres({}, undefined, primary.port));
    // Like a name in DNS, it moves only new connections.
    const name = kept(await startProxy(primary.port));
    const bouncer = kept(await startPgBouncer(name));
    const byName = primary.urlOf('outcry_1', name.port);
    const listed = url.replace('@', `@127.0.0.1:${standby.port},`);
    const servers = await Promise.all(
      [byName, bouncer.through(byName), `${listed}?target_session_attrs=read-write`].map(
        async (DATABASE_URL) => kept(await startServer({ DATABASE_URL, ROLES: 'api' })),
      ),
    );
    const statuses = (method: string, path: string, body?: object) =>
      Promise.all(servers.map(async (server) => (await server.send(method, path, body)).status));
    const market = await servers[0].createMarket();
    const first = await servers[0].call('POST', `${market}/auctions`, { id: 'before', bids });

    await queryOnce(url, 'ALTER SYSTEM SET default_transaction_read_only = on');
    await queryOnce(url, 'SELECT pg_reload_conf()');
    await expect.poll(() => statuses('GET', '/health/ready')).toEqual([503, 503, 503]);
    await expect.poll(() => statuses('GET', `${market}/auctions/before`)).toEqual([200, 200, 200]);
    const refused = await servers[0].send('POST', `${market}/auctions`, { id: 'during', bids });
    expect(refused.body.detail).toContain('read-only');

    const [{ lsn }] = await queryOnce(url, 'SELECT pg_current_wal_flush_lsn() AS lsn');
    const onStandby = (text: string) => queryOnce(standby.urlOf('postgres'), text);
    await expect.poll(() => onStandby(`SELECT WHERE pg_last_wal_replay_lsn() >= '${lsn}'`)).toHaveLength(1);
    await onStandby('SELECT pg_promote()');
    name.targetPort = standby.port;

    // Only reads are sent, so no failed write can have cleared a connection away.
    const left = `SELECT FROM pg_stat_activity WHERE application_name = 'outcry' AND now() - state_change < '2 s'`;
    await expect.poll(() => statuses('GET', '/health/ready')).toEqual([200, 200, 200]);
    await expect.poll(() => queryOnce(url, left)).toEqual([]);
    expect(await statuses('POST', `${market}/auctions`, { id: 'during', bids })).toEqual([200, 200, 200]);
    expect(await servers[2].call('POST', `${market}/auctions`, { id: 'before', bids })).toEqual(first);
    expect((await servers[1].call('GET', `${market}/charges`)).charges).toHaveLength(2);
  });
});
