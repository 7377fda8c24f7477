// The service under test, on a Postgres server, with a trained market.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { queryOnce, startPostgres } from '../../test/support/postgres.js';
import { startServer } from '../../test/support/server.js';
import { cpuMicrosOf, familyCpuMicrosOf, postgresPidOf } from '../cpu.js';
import { bodies, type Load, trainedMarket, wrk } from './rig.js';

export const SECONDS = 3;
export const BATCH = { auctionsPerRequest: 250, connections: 8 };

// Durability stays on. The sizes are the usual ones for a server with a few gigabytes.
export const postgres = await startPostgres({
  shared_buffers: '1GB',
  max_wal_size: '8GB',
  min_wal_size: '8GB',
});
export const databaseUrl = await postgres.createDatabase();
// A server that has run for a while reuses its log files. A new one holds up every commit while it makes each.
if (!process.env.NEW_SERVER) {
  await queryOnce(
    databaseUrl,
    `DO $$ BEGIN FOR file IN 1..500 LOOP PERFORM pg_logical_emit_message(false, '', ''), pg_switch_wal(); END LOOP; END $$;
     CHECKPOINT`,
  );
}
export const server = await startServer({ DATABASE_URL: databaseUrl });
export const market = await trainedMarket(server);
export const plainBodies = bodies();

export const single = (load: Partial<Load> = {}) =>
  wrk({ url: server.url, paths: [`${market}/auctions`], bodies: plainBodies, seconds: SECONDS, ...load });
export const batch = (load: Partial<Load> = {}) =>
  single({ paths: [`${market}/auctions/batch`], ...BATCH, ...load });

const postgresPid = await postgresPidOf(databaseUrl);

/** Adds the CPU time that a process and Postgres took for each auction of a load. */
export async function withCpu(pid: number, load: () => Promise<{ rate: number; seconds: number }>) {
  const spent = () => [cpuMicrosOf(pid), familyCpuMicrosOf(postgresPid)];
  const before = spent();
  const { rate, seconds } = await load();
  // Totals by bidder are posted in the background, and that work belongs to this load.
  if (pid === server.pid)
    for (const { name } of (await server.call('GET', '/v1/markets')).markets)
      await server.call('GET', `/v1/markets/${name}/report?by=publisher`);
  const [serviceMicros, postgresMicros] = spent().map(
    (micros, at) => (micros - before[at]) / (rate * seconds),
  );
  return { rate, serviceMicros, postgresMicros };
}

export function show(what: string, figure: number, baseline: string, baseFigure: number) {
  const round = (value: number) => Number(value.toPrecision(3)).toLocaleString('en');
  console.log(
    `${what}: ${round(figure)}, which is ${round(figure / baseFigure)} of ${baseline} (${round(baseFigure)})`,
  );
}

export async function startPeer(...args: string[]) {
  const child = fork(new URL('peers.mjs', import.meta.url), args, { execArgv: [] });
  return {
    url: `http://127.0.0.1:${(await once(child, 'message'))[0]}`,
    pid: child.pid!,
    stop: async () => child.disconnect(),
  };
}
