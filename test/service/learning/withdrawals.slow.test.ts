import { afterAll, beforeAll, expect, test } from 'vitest';
import { uniformAuctions, uniformLog } from '../../support/bids.js';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const refitsOf = async (market: string) => (await server.call('GET', `${market}/refits`)).refits;
const settled = (market: string, count: number) =>
  expect
    .poll(async () => (await refitsOf(market)).filter(({ finishedAt }) => finishedAt).length, {
      timeout: 100_000,
    })
    .toBe(count);
const quote = async (market: string, id: string) =>
  (await server.call('POST', `${market}/reserves`, { id, signal: 3 })).reserve;

test('a model in service is learned again without a withdrawn import, and leaves service with the last one', async () => {
  const market = await server.createMarket();
  const sound = await server.importCsv(market, uniformLog(600, 1));
  // The same market with prices in cents.
  const mistaken = await server.importCsv(
    market,
    uniformLog(1500, 2).replaceAll(
      /^([\d-]+),([\d.]+)/gm,
      (_, id, price) => `${id},${(100 * price).toFixed(2)}`,
    ),
  );
  const { model } = await server.runJob(`${market}/refits`);
  await server.call('POST', `${market}/models/${model}/activate`);
  const unused = await server.importCsv(market, uniformLog(10, 3));
  await server.call('DELETE', `${market}/imports/${unused.id}`);
  expect(await refitsOf(market)).toHaveLength(1);

  await server.call('DELETE', `${market}/imports/${mistaken.id}`);
  await settled(market, 2);
  expect(await server.call('GET', market)).toMatchObject({ activeModel: 2, promote: 'auto' });
  // The best reserve is the signal.
  expect(Math.abs((await quote(market, 'q')) - 3)).toBeLessThan(1);

  await server.call('DELETE', `${market}/imports/${sound.id}`);
  await settled(market, 3);
  expect(await server.call('GET', market)).toMatchObject({ activeModel: null, promote: 'auto' });
});

test('a refit that read an import which is then withdrawn is not promoted', async () => {
  const market = await server.createMarket();
  const { id } = await server.importCsv(market, uniformLog(60_000));
  const refit = await server.call('POST', `${market}/refits`, {});
  const hasRead = async () => (await server.call('GET', `${market}/refits/${refit.id}`)).progress > 0;
  await expect.poll(hasRead, { interval: 10, timeout: 100_000 }).toBe(true);
  await server.call('DELETE', `${market}/imports/${id}`);
  // Had the refit ended first, the withdrawal would take its model out of service.
  await expect.poll(async () => (await refitsOf(market)).every(({ finishedAt }) => finishedAt)).toBe(true);
  expect((await server.call('GET', market)).activeModel).toBeNull();
});

test('after a month, models that never served and old jobs are cleared away', async () => {
  const market = await server.createMarket({ clock: '2031-01-01', promote: 'manual' });
  await server.call('POST', `${market}/auctions/batch`, { auctions: uniformAuctions(100, 'a') });
  await Promise.all(
    Array.from({ length: 13 }, () =>
      server.call('POST', `${market}/refits`, { learner: 'empirical-myerson' }),
    ),
  );
  await settled(market, 13);
  await server.call('POST', `${market}/models/2/activate`);
  await server.call('DELETE', `${market}/active-model`);
  const versions = async () =>
    (await server.call('GET', `${market}/models`)).models.map(({ version }) => version);
  await server.call('POST', `${market}/clock`, { to: '2031-01-30' });
  expect(await versions()).toHaveLength(13);
  await server.call('POST', `${market}/clock`, { to: '2031-02-02' });
  expect(await versions()).toEqual([13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 2]);
  expect(await refitsOf(market)).toHaveLength(1);
});
