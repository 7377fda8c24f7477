import { setTimeout as sleep } from 'node:timers/promises';
import { queryOnce } from '../../test/support/postgres.js';
import { until } from '../../test/support/processes.js';
import { startServer } from '../../test/support/server.js';
import { medians, trainedMarket } from './rig.js';
import { databaseUrl, server, show, single } from './stage.js';

/** From a promotion's answer on one replica until all three clear with that model. */
async function promotionMs() {
  const replicas = [
    server,
    await startServer({ DATABASE_URL: databaseUrl }),
    await startServer({ DATABASE_URL: databaseUrl }),
  ];
  const promoted = await trainedMarket(server);
  const isServedBy = async (model: number | null) => {
    const answers = replicas.map((replica) =>
      replica.call('POST', `${promoted}/auctions?dryRun=true`, { id: 'a', bids: [] }),
    );
    return (await Promise.all(answers)).every((answer) => answer.model === model);
  };
  const load = Promise.all(replicas.map(({ url }) => single({ url, seconds: 15 })));
  const timesMs: number[] = [];
  for (let change = 0; change < 20; change++) {
    const model = change % 2 === 0 ? null : 1;
    await (model
      ? server.call('POST', `${promoted}/models/1/activate`)
      : server.call('DELETE', `${promoted}/active-model`));
    const startMs = performance.now();
    while (!(await isServedBy(model))) await sleep(5);
    timesMs.push(performance.now() - startMs);
  }
  await load;
  await Promise.all(replicas.slice(1).map((replica) => replica.stop()));
  return timesMs;
}

const OLD_AUCTIONS = 3_000_000;

/** Copies stored auctions into another market, as its history of ten days ago. */
const ADD_OLD_AUCTIONS = `
  INSERT INTO auctions
  SELECT $1, settings_version, model, arm, signal_band, bid_count, winner_count, test,
    now() - interval '10 days' + n * interval '1 s', revenue_micros, gain_micros, shadow_lift_micros, NULL,
    substr(md5(id || n), 1, 20), request, answer, trace, NULL
  FROM generate_series(1, ${OLD_AUCTIONS / 250}) n, (SELECT * FROM auctions WHERE market_id = 1 LIMIT 250) recent`;

async function retention() {
  const aged = await server.createMarket();
  const [{ id }] = await queryOnce(databaseUrl, 'SELECT max(id) AS id FROM markets');
  await queryOnce(databaseUrl, ADD_OLD_AUCTIONS, [id]);
  await queryOnce(databaseUrl, 'CHECKPOINT');
  const samples = async () => (await server.call('GET', aged)).samples;
  const { keeping, deleting } = await medians({
    keeping: async () => ({ ...(await single()), deletedRate: 0 }),
    async deleting() {
      await server.call('PATCH', aged, { retentionDays: 1 });
      const atStart = await samples();
      await until('deletion', async () => (await samples()) < atStart);
      const [before, figures, after] = [await samples(), await single(), await samples()];
      await server.call('PATCH', aged, { retentionDays: null });
      return { ...figures, deletedRate: (before - after) / 10 / figures.seconds };
    },
  });
  show('Auctions a second during deletion', deleting.rate, 'the rate without', keeping.rate);
  show('p99 in ms during deletion', deleting.p99Ms, 'that without', keeping.p99Ms);
  show('Auctions deleted a second', deleting.deletedRate, 'those stored meanwhile', deleting.rate);
}

export async function operations() {
  const timesMs = await promotionMs();
  show(
    'The slowest of 20 changes of model reached three loaded replicas in ms',
    Math.max(...timesMs),
    'the goal',
    2000,
  );
  await retention();
}
