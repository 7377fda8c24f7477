import { queryOnce } from '../../test/support/postgres.js';
import { type Server, startServer } from '../../test/support/server.js';
import { medianRates, memoryMegabytes, trainedMarket } from './rig.js';
import { postgres, show, single } from './stage.js';

/** Old auctions are only their keys, with no blocks: it is the index of keys that an insert feels. */
const ADD_HISTORY = `
  SET maintenance_work_mem = '1GB';
  ALTER TABLE auction_keys DROP CONSTRAINT auction_keys_pkey;
  INSERT INTO auction_keys SELECT hashint8extended(n, 0), 1 FROM generate_series(1, 10000000) n;
  ALTER TABLE auction_keys ADD PRIMARY KEY (key) WITH (fillfactor = 70);
  ANALYZE auction_keys; CHECKPOINT`;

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

  await Promise.all([empty, full, many].map(({ fresh }) => fresh.stop()));
}
