// What an auction takes on a Postgres server once it is two days old: the growth of the whole database, so with its
// indexes, charges and totals, and with no vacuum but the service's own.
// Usage: npx tsx bench/storage.ts [auctions] [part of a case's name]
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { randomIndex, seededRandom } from '../dist/core/base/random.js';
import { queryOnce, startPostgres } from '../test/support/postgres.js';
import { type Server, startServer } from '../test/support/server.js';
import { bodies, trainedMarket } from './serving/rig.js';

const COUNT = Number(process.argv[2] ?? 100_000);
const SETTINGS = { clock: '2030-01-01T00:00:00Z' };
const random = seededRandom(1);
const pick = <Value>(values: Value[]) => values[randomIndex(random, values.length)];

function bidRequest() {
  const publisher = randomIndex(random, 40);
  const [w, h] = pick([
    [300, 250],
    [728, 90],
    [320, 50],
    [160, 600],
  ]);
  return {
    id: randomUUID(),
    imp: [
      {
        id: '1',
        tagid: `slot-${randomIndex(random, 20)}`,
        bidfloor: randomIndex(random, 200) / 100,
        banner: { w, h },
      },
    ],
    site: {
      domain: `site-${randomIndex(random, 5)}.publisher-${publisher}.example`,
      publisher: { id: `pub-${publisher}` },
    },
    device: {
      devicetype: pick([2, 4, 5]),
      os: pick(['ios', 'android', 'windows']),
      geo: { country: pick(['USA', 'DEU', 'FRA', 'JPN', 'BRA']) },
    },
  };
}

const tenBids = bodies();
const tenBidAuction = () => `{"id":"${randomUUID()}",${pick(tenBids)}`;

/** A new market, and a way to send it one request, which returns how many auctions that held. */
const CASES: Record<string, (server: Server) => Promise<[string, () => Promise<number>]>> = {
  async 'A ten-bid auction, sent singly'(server) {
    const market = await trainedMarket(server, false, SETTINGS);
    return [market, () => server.call('POST', `${market}/auctions`, tenBidAuction()).then(() => 1)];
  },
  async 'A ten-bid auction, sent in batches'(server) {
    const market = await trainedMarket(server, false, SETTINGS);
    const batch = () => `{"auctions":[${Array.from({ length: 100 }, tenBidAuction).join()}]}`;
    return [market, () => server.call('POST', `${market}/auctions/batch`, batch()).then(() => 100)];
  },
  async 'An unsold OpenRTB request'(server) {
    const market = await server.createMarket({ ...SETTINGS, priceUnit: 'thousand' });
    // Five bidders never bid, fail now and then, and are capped or targeted.
    const bidders = createServer((request, response) => {
      request.resume().on('end', () => response.writeHead(random() < 0.02 ? 500 : 204).end());
    });
    await once(bidders.listen(0, '127.0.0.1').unref(), 'listening');
    const url = `http://127.0.0.1:${(bidders.address() as AddressInfo).port}`;
    const settings = [{}, {}, { countries: ['US'] }, { requestsPerSecond: 100 }, { requestsPerSecond: 200 }];
    for (const [at, own] of settings.entries())
      await server.call('PUT', `${market}/bidders/partner-${at}`, { url, ...own });
    return [market, () => server.call('POST', `${market}/openrtb`, bidRequest()).then(() => 1)];
  },
};

const postgres = await startPostgres({ shared_buffers: '1GB' });
try {
  for (const [name, prepare] of Object.entries(CASES)) {
    if (!name.includes(process.argv[3] ?? '')) continue;
    const url = await postgres.createDatabase();
    const server = await startServer({ DATABASE_URL: url });
    const sizes = async (): Promise<Record<string, number>> =>
      (
        await queryOnce(
          url,
          `SELECT json_object_agg(relname, pg_total_relation_size(relid)) AS sizes FROM pg_stat_user_tables`,
        )
      )[0].sizes;
    const [market, send] = await prepare(server);
    const empty = await sizes();
    let sent = 0;
    const perAuction = async () => {
      const grown = Object.entries(await sizes()).map(
        ([table, bytes]) => [table, (bytes - empty[table]) / sent] as const,
      );
      const parts = grown
        .filter(([, bytes]) => bytes >= 1)
        .map(([table, bytes]) => `${table} ${Math.round(bytes)}`);
      return `${Math.round(grown.reduce((total, [, bytes]) => total + bytes, 0))} bytes (${parts.join(', ')})`;
    };
    const sender = async () => {
      while (sent < COUNT) sent = (await send()) + sent;
    };
    await Promise.all(Array.from({ length: 16 }, sender));
    const fresh = await perAuction();
    const startMs = performance.now();
    await server.call('POST', `${market}/clock`, { to: '2030-01-03T00:00:00Z' });
    const packedPerSecond = Math.round((1000 * sent) / (performance.now() - startMs));
    console.log(
      `${name}\n  new: ${fresh}\n  after two days: ${await perAuction()}\n  packed at ${packedPerSecond} a second`,
    );
    await server.stop();
  }
} finally {
  await postgres.stop();
}
