import { expect, onTestFinished, test } from 'vitest';
import { clientFor, startServer } from '../../support/server.js';

test("hundreds of sellers' keys are listed whole or in pages, and work as they are made and after a restart, but for one that was revoked", async () => {
  let server = await startServer();
  onTestFinished(() => server.stop());
  const sellers = Array.from({ length: 510 }, (_, at) => `seller-${at}`);
  const sellerOf = async ({ token }) =>
    (await clientFor(server.url, token).send('GET', '/v1/session')).body.bidders?.[0];
  const keys = await Promise.all(
    sellers.map(async (name) => {
      const key = await server.call('POST', '/v1/keys', { name, rights: ['read'], bidders: [name] });
      expect(await sellerOf(key)).toBe(name);
      return key;
    }),
  );
  await server.call('DELETE', `/v1/keys/${keys[0].id}`);
  expect(await Promise.all(keys.slice(0, 2).map(sellerOf))).toEqual([undefined, sellers[1]]);

  const all = await server.call('GET', '/v1/keys');
  const first = await server.call('GET', '/v1/keys?limit=500');
  const last = await server.call('GET', `/v1/keys?limit=500&after=${first.next}`);
  expect([all.keys.length, first.keys.length, all.next, last.next]).toEqual([510, 500, null, null]);
  expect([...first.keys, ...last.keys]).toEqual(all.keys);

  await server.kill('SIGTERM');
  server = await startServer({ DATA_DIR: server.dataDir });
  expect(await Promise.all(keys.map(sellerOf))).toEqual(sellers.with(0, undefined!));
});
