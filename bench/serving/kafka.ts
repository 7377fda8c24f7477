import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { hexInt8Array } from '../../dist/platform/database/binary-arrays.js';
import { firstKey, keysOf } from '../../dist/service/journal/auction-keys.js';
import { startKafka } from '../../test/support/kafka.js';
import { startServer } from '../../test/support/server.js';
import { medianRates, memoryMegabytes } from './rig.js';
import { databaseUrl, market, plainBodies, show, single } from './stage.js';

/** Asked a hundred times a second, so it must be cheap: it looks for each partition's last request. */
const IS_DONE = `
  SELECT count(*) = cardinality($1::bigint[]) AND (SELECT id FROM outbox ORDER BY id LIMIT 1) IS NULL AS "isDone"
  FROM auction_keys WHERE key = ANY($1)`;

/** From the first request stored until the last result is published. A round fits what the mock broker keeps. */
export async function kafka() {
  const broker = await startKafka();
  const streamer = await startServer({ DATABASE_URL: databaseUrl, KAFKA_BROKERS: broker.directAddress });
  const [name, perPartition] = [market.split('/').at(-1), 7_000];
  const watcher = new pg.Client(databaseUrl);
  await watcher.connect();
  const [{ secret }] = (await watcher.query('SELECT secret FROM markets WHERE name = $1', [name])).rows;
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
    const lastKeys = backlog.map(({ requests }) => firstKey(keysOf(secret, JSON.parse(requests.at(-1)!).id)));
    const startMs = performance.now();
    process.kill(streamer.pid, 'SIGCONT');
    while (!(await watcher.query(IS_DONE, [hexInt8Array(lastKeys)])).rows[0].isDone) await sleep(10);
    return { rate: (4 * perPartition * 1000) / (performance.now() - startMs) };
  };
  const rate = await medianRates({ kafka: round, single: () => single() });
  const published = /^outcry_published_total{topic="auction-results"} (\d+)/m.exec(
    await streamer.call('GET', '/metrics'),
  );
  if (Number(published?.[1]) !== sent) throw new Error(`${sent} requests gave ${published?.[1]} results`);
  show('Kafka, requests in and results out', rate.kafka, 'the single route', rate.single);
  console.log(`Peak memory with Kafka: ${memoryMegabytes(streamer.pid, 'VmHWM')} MB`);
  await watcher.end();
  await streamer.stop();
  await broker.stop();
}
