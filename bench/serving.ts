// Committed auctions, as ratios taken in one run. It needs wrk, kcat and a Postgres server's programs.
// Usage: npm run bench -- [rates] [kafka] [latency] [overload] [scale] [soak]. Without a name, the first four.
// NEW_SERVER=1 skips the warming of Postgres.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { startKafka } from '../test/support/kafka.js';
import { queryOnce, startPostgres } from '../test/support/postgres.js';
import { type Server, startServer } from '../test/support/server.js';
import {
  bidLog,
  bodies,
  CONNECTIONS,
  type Load,
  medianRates,
  medians,
  memoryMegabytes,
  quantile,
  trainedMarket,
  wrk,
} from './serving/rig.js';

const SECONDS = 3;
const BATCH = { auctionsPerRequest: 250, connections: 8 };

// Durability stays on. The sizes are the usual ones for a server with a few gigabytes.
const postgres = await startPostgres({ shared_buffers: '1GB', max_wal_size: '8GB', min_wal_size: '8GB' });
const databaseUrl = await postgres.createDatabase();
// A server that has run for a while reuses its log files. A new one holds up every commit while it makes each.
if (!process.env.NEW_SERVER) {
  await queryOnce(
    databaseUrl,
    `DO $$ BEGIN FOR file IN 1..500 LOOP PERFORM pg_logical_emit_message(false, '', ''), pg_switch_wal(); END LOOP; END $$;
     CHECKPOINT`,
  );
}
const server = await startServer({ DATABASE_URL: databaseUrl });
const market = await trainedMarket(server);
const plainBodies = bodies();

const single = (load: Partial<Load> = {}) =>
  wrk({ url: server.url, paths: [`${market}/auctions`], bodies: plainBodies, seconds: SECONDS, ...load });
const batch = (load: Partial<Load> = {}) =>
  single({ paths: [`${market}/auctions/batch`], ...BATCH, ...load });

function show(what: string, figure: number, baseline: string, baseFigure: number) {
  const round = (value: number) => Number(value.toPrecision(3)).toLocaleString('en');
  console.log(
    `${what}: ${round(figure)}, which is ${round(figure / baseFigure)} of ${baseline} (${round(baseFigure)})`,
  );
}

async function startPeer(...args: string[]) {
  const child = fork(new URL('serving/peers.mjs', import.meta.url), args, { execArgv: [] });
  return {
    url: `http://127.0.0.1:${(await once(child, 'message'))[0]}`,
    stop: async () => child.disconnect(),
  };
}

async function rates() {
  const [bare, usual, embedded] = [
    await startPeer('bare'),
    await startPeer('usual', databaseUrl),
    await startServer(),
  ];
  const onEmbedded = { url: embedded.url, paths: [`${await trainedMarket(embedded)}/auctions`] };
  const withNetwork = { paths: [`${await trainedMarket(server, true)}/auctions`], bodies: bodies(true) };
  const rate = await medianRates({
    bare: () => single({ url: bare.url }),
    single: () => single(),
    usual: () => single({ url: usual.url }),
    batch: () => batch(),
    network: () => single(withNetwork),
    embedded: () => single(onEmbedded),
  });
  show('Single auctions a second', rate.single, 'bare node:http', rate.bare);
  show('Single auctions a second', rate.single, 'the usual stack', rate.usual);
  show('The batch route', rate.batch, 'the single route', rate.single);
  show('With an ONNX signal model', rate.network, 'the single route', rate.single);
  show('The embedded database', rate.embedded, 'a Postgres server', rate.single);
  console.log(`Peak memory of the serving process: ${memoryMegabytes(server.pid, 'VmHWM')} MB`);
  await Promise.all([bare, usual, embedded].map((peer) => peer.stop()));
}

const PROGRESS = `SELECT sum(auctions)::int AS stored, EXISTS (TABLE outbox) AS "isSending" FROM all_tallies`;

/** From the first request stored until the last result is published. A round fits what the mock broker keeps. */
async function kafka() {
  const broker = await startKafka();
  const streamer = await startServer({ DATABASE_URL: databaseUrl, KAFKA_BROKERS: broker.directAddress });
  const [name, perPartition] = [market.split('/').at(-1), 7_000];
  const watcher = new pg.Client(databaseUrl);
  await watcher.connect();
  const progress = async () => (await watcher.query(PROGRESS)).rows[0];
  let sent = 0;
  const round = async () => {
    const request = () =>
      `{"market":"${name}","id":"${Math.random().toString(16).slice(2)}",${plainBodies[sent++ % plainBodies.length]}`;
    // The backlog builds while the service is suspended, so that the producer takes none of its time.
    const backlog = ['0', '1', '2', '3'].map((partition) => ({
      partition,
      requests: Array.from({ length: perPartition }, request),
    }));
    process.kill(streamer.pid, 'SIGSTOP');
    await Promise.all(
      backlog.map(({ partition, requests }) =>
        broker.produce('outcry.auction-requests', requests, '-p', partition),
      ),
    );
    const goal = (await progress()).stored + 4 * perPartition;
    const startMs = performance.now();
    process.kill(streamer.pid, 'SIGCONT');
    for (let now = await progress(); now.stored < goal || now.isSending; now = await progress())
      await sleep(10);
    return { rate: (4 * perPartition * 1000) / (performance.now() - startMs) };
  };
  const rate = await medianRates({ kafka: round, single: () => single() });
  show('Kafka, requests in and results out', rate.kafka, 'the single route', rate.single);
  console.log(`Peak memory with Kafka: ${memoryMegabytes(streamer.pid, 'VmHWM')} MB`);
  await watcher.end();
  await streamer.stop();
  await broker.stop();
}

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

async function latency() {
  const training = await server.createMarket();
  await server.importCsv(training, bidLog(100_000));
  const { peak } = await medianRates({ peak: () => single() }, 3);
  const atHalf = () => single({ pauseMs: (CONNECTIONS * 1000) / (peak / 2) - 2 });
  const duringRefits = async () => {
    const refits: string[] = [];
    while (refits.length < 10) refits.push((await server.call('POST', `${training}/refits`, {})).id);
    const figures = await atHalf();
    // Cancelling fails if the last refit is over, and so proves that refits ran throughout.
    await server.call('DELETE', `${training}/refits/${refits.pop()}`);
    for (const id of refits.reverse()) await server.send('DELETE', `${training}/refits/${id}`);
    await sleep(1000);
    return figures;
  };
  const { lone, calm, busy } = await medians({ lone: loneInserts, calm: atHalf, busy: duringRefits });
  show('Load for the next figures', calm.rate, 'the peak', peak);
  show('p50 in ms', calm.p50Ms, "a lone committed insert's p50", lone.p50Ms);
  show('p99 in ms', calm.p99Ms, "a lone committed insert's p99", lone.p99Ms);
  show('Load during a refit', busy.rate, 'the peak', peak);
  show('p99 in ms during a refit', busy.p99Ms, 'that without', calm.p99Ms);
}

/** Batches, since on one machine nothing can offer single auctions at five times the rate they are served. */
async function overload() {
  const connections = 400;
  let peakRate = 0;
  const { peak, flood } = await medians({
    peak: () => batch().then((figures) => ((peakRate = figures.rate), figures)),
    flood: () => {
      const roundTripMs = (connections * BATCH.auctionsPerRequest * 1000) / (5 * peakRate);
      return batch({ connections, pauseMs: 0.85 * roundTripMs, mayRefuse: true, seconds: 2 * SECONDS });
    },
  });
  show(
    'Auctions offered a second',
    (flood.requests * BATCH.auctionsPerRequest) / flood.seconds,
    'the peak',
    peak.rate,
  );
  show('Auctions stored a second meanwhile', flood.rate, 'the peak', peak.rate);
  console.log(
    `Answers, mostly 503: p50 ${flood.p50Ms} ms, p99 ${flood.p99Ms} ms. Peak memory ${memoryMegabytes(server.pid, 'VmHWM')} MB`,
  );
}

/** Old auctions have random ids and short bodies: it is the indexes that an insert feels. */
const ADD_HISTORY = `
  SET maintenance_work_mem = '1GB';
  ALTER TABLE auctions DROP CONSTRAINT auctions_pkey;
  INSERT INTO auctions SELECT 1, 1, 0, 0, 0, 0, 0, false, now() - (1e7 - n) * interval '10 ms', 0, 0, 0, NULL,
    substr(md5(n::text), 1, 20), '{}', '{}', '{}', NULL FROM generate_series(1, 10000000) n;
  ALTER TABLE auctions ADD PRIMARY KEY (market_id, id);
  ANALYZE auctions; CHECKPOINT`;

async function scale() {
  const contender = async (prepare: (fresh: Server, url: string, first: string) => Promise<string[]>) => {
    const url = await postgres.createDatabase();
    const fresh = await startServer({ DATABASE_URL: url });
    const markets = await prepare(fresh, url, await trainedMarket(fresh));
    return {
      fresh,
      markets,
      run: () => single({ url: fresh.url, paths: markets.map((path) => `${path}/auctions`) }),
    };
  };
  const empty = await contender(async (_, __, first) => [first]);
  const full = await contender(async (_, url, first) => queryOnce(url, ADD_HISTORY).then(() => [first]));
  const many = await contender(async (fresh, url) => {
    const markets: string[] = [];
    while (markets.length < 1000)
      markets.push(await fresh.createMarket({ holdout: 0.05, autoRollback: false }));
    await queryOnce(
      url,
      `
      INSERT INTO models SELECT m.id, version, learner, parameters, network, checksum, samples, notes FROM models, markets m WHERE m.id > 1;
      UPDATE markets SET active_model = 1, revision = revision + 1`,
    );
    await fresh.call('GET', '/v1/markets');
    return markets;
  });
  const rate = await medianRates({ empty: empty.run, full: full.run, many: many.run });
  show('With 10 million stored auctions', rate.full, 'an empty database', rate.empty);
  show('Across 1,000 markets, each with a model', rate.many, 'one market', rate.empty);
  console.log(`Peak memory with 1,000 markets: ${memoryMegabytes(many.fresh.pid, 'VmHWM')} MB`);
  const reportMs = async ({ fresh, markets: [path] }: typeof full) => {
    const timesMs: number[] = [];
    for (let startMs = performance.now(); timesMs.length < 21; startMs = performance.now()) {
      await Promise.all([
        fresh.call('GET', `${path}/report`),
        fresh.call('GET', path),
        fresh.call('GET', `${path}/auctions`),
      ]);
      timesMs.push(performance.now() - startMs);
    }
    return quantile(timesMs, 0.5);
  };
  show(
    'A report, a count and a list with 10 million, in ms',
    await reportMs(full),
    'those without',
    await reportMs(empty),
  );
  await Promise.all([empty, full, many].map(({ fresh }) => fresh.stop()));
}

async function soak() {
  for (let minute = 1; minute <= 10; minute++) {
    const { rate } = await single({ seconds: 60 });
    console.log(
      `Minute ${minute}: ${Math.round(rate)} auctions a second, ${memoryMegabytes(server.pid, 'VmRSS')} MB`,
    );
  }
  const [{ bytes }] = await queryOnce(
    databaseUrl,
    `SELECT pg_total_relation_size('auctions') / count(*) AS bytes FROM auctions`,
  );
  console.log(
    `Peak memory ${memoryMegabytes(server.pid, 'VmHWM')} MB. An auction takes ${bytes} bytes with its indexes`,
  );
}

const SECTIONS: Record<string, () => Promise<void>> = { rates, kafka, latency, overload, scale, soak };
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS).slice(0, 4);
try {
  for (const name of chosen) await SECTIONS[name]();
} finally {
  await server.stop();
  await postgres.stop();
}
