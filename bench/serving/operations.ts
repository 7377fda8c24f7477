import { setTimeout as sleep } from 'node:timers/promises';
import { startServer } from '../../test/support/server.js';
import { trainedMarket } from './rig.js';
import { batch, databaseUrl, server, show, single } from './stage.js';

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

/** Packing and then deleting a market's history, as moves of its clock, alone and beside full load on another market. */
async function upkeep() {
  const moveRate = async (aged: string, to: string, count: number, isLoaded: boolean) => {
    const startMs = performance.now();
    const moving = server
      .call('POST', `${aged}/clock`, { to })
      .then(() => (1000 * count) / (performance.now() - startMs));
    const load = isLoaded ? await single() : undefined;
    return { rate: await moving, loadRate: load?.rate ?? 0, p99Ms: load?.p99Ms ?? 0 };
  };
  const calm = await single();
  for (const isLoaded of [false, true]) {
    const aged = await server.createMarket({ clock: '2030-01-01', retentionDays: 5 });
    await batch({ paths: [`${aged}/auctions/batch`], seconds: 8 });
    const { auctions } = (await server.call('GET', `${aged}/report`)).total;
    for (const [work, to] of [
      ['packed', '2030-01-03'],
      ['deleted', '2030-01-09'],
    ]) {
      const { rate, loadRate, p99Ms } = await moveRate(aged, to, auctions, isLoaded);
      if (!isLoaded) show(`Auctions ${work} a second`, rate, 'the peak of single auctions', calm.rate);
      else {
        show(`Auctions a second while others are ${work}`, loadRate, 'the rate without', calm.rate);
        show(`p99 in ms while others are ${work}`, p99Ms, 'that without', calm.p99Ms);
      }
    }
  }
}

export async function operations() {
  const timesMs = await promotionMs();
  show(
    'The slowest of 20 changes of model reached three loaded replicas in ms',
    Math.max(...timesMs),
    'the goal',
    2000,
  );
  await upkeep();
}
