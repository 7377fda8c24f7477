import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, until } from '../../support/processes.js';
import { startServer } from '../../support/server.js';

const LOT_COUNT = 8000;
const closesAt = '2031-05-14T17:00:00Z';

test('an archive shows no sealed price, and a close that dies half way is finished once', async () => {
  let server = await startServer();
  onTestFinished(() => server.stop());
  const env = { DATA_DIR: server.dataDir };
  const market = await server.createMarket({ format: 'first-price', clock: '2031-05-01T00:00:00Z' });
  const auctions = Array.from({ length: LOT_COUNT }, (_, lot) => ({ id: `lot-${lot}` }));
  await server.call('PUT', `${market}/sales/may`, { closesAt, auctions });
  const [first, last] = [auctions[0].id, auctions.at(-1)!.id];
  for (const id of [first, last])
    await server.call('PUT', `${market}/sales/may/auctions/${id}/bids/ash`, { price: 4321.87 });

  await server.kill('SIGTERM');
  const archive = join(server.dataDir, 'archive');
  execFileSync(process.execPath, [CLI, 'export', archive], { env, stdio: 'ignore' });
  const text = gunzipSync(readFileSync(archive)).toString();
  expect([text.includes('"sale_bids"'), /4321\.87|4321870000/.test(text)]).toEqual([true, false]);

  server = await startServer(env);
  const isCleared = async (id: string) =>
    (await server.send('GET', `${market}/auctions/${id}`)).status === 200;
  const moving = server.send('POST', `${market}/clock`, { to: closesAt }).catch(() => 'cut short');
  while (!(await isCleared(first)));
  await server.kill();
  expect(await moving).toBe('cut short');

  server = await startServer(env);
  await until(
    'the close',
    async () => (await server.call('GET', `${market}/sales`)).sales[0].status === 'closed',
    60_000,
  );
  expect((await server.call('GET', `${market}/report`)).total).toMatchObject({
    auctions: LOT_COUNT,
    billedRevenue: '8643.74',
  });
});
