import { queryOnce } from '../../test/support/postgres.js';
import { type Server, startServer } from '../../test/support/server.js';
import { medianRates, memoryMegabytes, quantile, trainedMarket } from './rig.js';
import { postgres, show, single } from './stage.js';

/** Old auctions have random ids and short bodies: it is the indexes that an insert feels. */
const ADD_HISTORY = `
  SET maintenance_work_mem = '1GB';
  ALTER TABLE auctions DROP CONSTRAINT auctions_pkey;
  INSERT INTO auctions SELECT 1, 1, 0, 0, 0, 0, 0, false, now() - (1e7 - n) * interval '10 ms', 0, 0, 0, NULL,
    substr(md5(n::text), 1, 20), '{}', '{}', '{}', NULL FROM generate_series(1, 10000000) n;
  ALTER TABLE auctions ADD PRIMARY KEY (market_id, id);
  ANALYZE auctions; CHECKPOINT`;

export async function scale() {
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
