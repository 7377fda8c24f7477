import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { queryOnce } from '../../test/support/postgres.js';
import { until } from '../../test/support/processes.js';
import { bidLog, CONNECTIONS, type Load, medianRates, medians, quantile } from './rig.js';
import { databaseUrl, plainBodies, server, show, single, startPeer } from './stage.js';

async function loneInserts() {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  await client.query('CREATE TABLE IF NOT EXISTS lone (id serial PRIMARY KEY, body text)');
  const timesMs: number[] = [];
  for (const body of plainBodies) {
    const startMs = performance.now();
    await client.query('INSERT INTO lone (body) VALUES ($1)', [body]);
    timesMs.push(performance.now() - startMs);
  }
  await client.end();
  return { rate: NaN, p50Ms: quantile(timesMs, 0.5), p99Ms: quantile(timesMs, 0.99) };
}

/** Postgres waits a millisecond before each sync of its log, as it would for a network disk or a standby. */
async function withSlowerDisk<Result>(work: () => Promise<Result>) {
  const delay = async (microseconds: number) => {
    for (const statement of [
      'ALTER SYSTEM SET commit_siblings = 0',
      `ALTER SYSTEM SET commit_delay = ${microseconds}`,
      'SELECT pg_reload_conf(), pg_sleep(0.1)',
    ])
      await queryOnce(databaseUrl, statement);
  };
  await delay(1000);
  return work().finally(() => delay(0));
}

export async function latency() {
  const training = await server.createMarket();
  await server.importCsv(training, bidLog(100_000));
  const { peak } = await medianRates({ peak: () => single() }, 3);
  const atHalf = (load: Partial<Load> = {}) =>
    single({ ...load, pauseMs: (CONNECTIONS * 1000) / (peak / 2) - 2 });
  const duringRefits = async () => {
    const refits: string[] = [];
    while (refits.length < 10) refits.push((await server.call('POST', `${training}/refits`, {})).id);
    await until(
      'a refit to be learning',
      async () => (await server.call('GET', `${training}/refits/${refits[0]}`)).progress > 0,
    );
    const figures = await atHalf();
    // Cancelling fails if the last refit is over, and so proves that refits ran throughout.
    await server.call('DELETE', `${training}/refits/${refits.pop()}`);
    for (const id of refits.reverse()) await server.send('DELETE', `${training}/refits/${id}`);
    await sleep(1000);
    return figures;
  };
  const bare = await startPeer('bare');
  const { lone, empty, calm, busy, loneSlow, calmSlow } = await medians({
    lone: loneInserts,
    empty: () => atHalf({ url: bare.url }),
    calm: () => atHalf(),
    busy: duringRefits,
    loneSlow: () => withSlowerDisk(loneInserts),
    calmSlow: () => withSlowerDisk(atHalf),
  });
  await bare.stop();
  show('Load for the next figures', calm.rate, 'the peak', peak);
  show('p50 in ms', calm.p50Ms, "a lone committed insert's p50", lone.p50Ms);
  show('p99 in ms', calm.p99Ms, "a lone committed insert's p99", lone.p99Ms);
  console.log(`The worst round's p99: ${calm.highest.p99Ms} ms, and ${busy.highest.p99Ms} ms during a refit`);
  show('p99 in ms', calm.p99Ms, "bare node:http's at that load", empty.p99Ms);
  show('p99 in ms on a slower disk', calmSlow.p99Ms, "a lone committed insert's p99", loneSlow.p99Ms);
  show('Load during a refit', busy.rate, 'the peak', peak);
  show('p99 in ms during a refit', busy.p99Ms, 'that without', calm.p99Ms);
}
