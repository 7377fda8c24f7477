// Exports and searches of ten-bid auctions on a Postgres server, at two sizes: their speed, the memory that they add
// to a fresh process, and the longest that they keep another request waiting. JSON.parse of the requests is the yardstick.
// Usage: npx tsx bench/export.ts [auctions in the smaller market]
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { startPostgres } from '../test/support/postgres.js';
import { type Server, startServer, TOKEN } from '../test/support/server.js';
import { bodies, memoryMegabytes } from './serving/rig.js';

const SMALL = Number(process.argv[2] ?? 10_000);
const [BATCH, BIDS] = [500, 10];
const requests = bodies(true);
const requestAt = (at: number) => `{"id":"${randomUUID()}",${requests[at % requests.length]}`;

/** Its auctions are two days old, and so packed. */
async function filledMarket(server: Server, count: number) {
  const market = await server.createMarket({ clock: '2030-01-01T00:00:00Z' });
  for (let sent = 0; sent < count; sent += BATCH) {
    const auctions = Array.from({ length: BATCH }, (_, at) => requestAt(sent + at));
    await server.call('POST', `${market}/auctions/batch`, `{"auctions":[${auctions.join()}]}`);
  }
  await server.call('POST', `${market}/clock`, { to: '2030-01-03T00:00:00Z' });
  return market;
}

function parseSeconds(count: number) {
  const texts = requests.map((_, at) => requestAt(at));
  const startMs = performance.now();
  for (let at = 0; at < count; at++) JSON.parse(texts[at % texts.length]);
  return (performance.now() - startMs) / 1000;
}

async function measured(server: Server, work: () => Promise<object>) {
  await server.call('GET', '/v1/session');
  const idleMegabytes = memoryMegabytes(server.pid, 'VmRSS');
  let [isDone, waitMs, peakMegabytes] = [false, 0, idleMegabytes];
  const probing = (async () => {
    for (; !isDone; await sleep(5)) {
      const askedMs = performance.now();
      await server.call('GET', '/v1/session');
      waitMs = Math.max(waitMs, performance.now() - askedMs);
      peakMegabytes = Math.max(peakMegabytes, memoryMegabytes(server.pid, 'VmRSS'));
    }
  })();
  const startMs = performance.now();
  const figures = await work().finally(() => (isDone = true));
  const seconds = +((performance.now() - startMs) / 1000).toFixed(2);
  await probing;
  return {
    seconds,
    'extra MB': peakMegabytes - idleMegabytes,
    'longest wait ms': Math.round(waitMs),
    ...figures,
  };
}

async function download({ url }: Server, path: string) {
  const response = await fetch(url + path, { headers: { authorization: `Bearer ${TOKEN}` } });
  if (!response.ok) throw new Error(await response.text());
  let bytes = 0;
  for await (const chunk of response.body!) bytes += chunk.length;
  return { 'file MB': +(bytes / 1e6).toFixed(1) };
}

async function search(server: Server, path: string) {
  let found = 0;
  for (let after = ''; ;) {
    const { auctions, next } = await server.call('GET', `${path}&limit=1000${after}`);
    found += auctions.length;
    if (next === null) return { found };
    after = `&after=${next}`;
  }
}

const postgres = await startPostgres();
try {
  const env = { DATABASE_URL: await postgres.createDatabase() };
  const filler = await startServer(env);
  const markets = new Map<number, string>();
  for (const count of [SMALL, 10 * SMALL]) markets.set(count, await filledMarket(filler, count));
  await filler.stop();

  const rows: object[] = [];
  const CASES = [
    ['bids?format=parquet'],
    ['bids?format=csv'],
    ['bids?format=ndjson'],
    ['auctions?bidder=buyer-7', 'auctions?highestBidLost=true'],
  ];
  for (const paths of CASES) {
    const server = await startServer(env);
    for (const path of paths) {
      for (const [count, market] of markets) {
        const run = path.startsWith('bids') ? download : search;
        const figures = await measured(server, () => run(server, `${market}/${path}`));
        const bids = count * BIDS;
        const rates = {
          'bids/s': Math.round(bids / figures.seconds),
          '× parse': +(figures.seconds / parseSeconds(count)).toFixed(1),
        };
        rows.push({ path, bids, ...rates, ...figures });
      }
    }
    await server.stop();
  }
  console.table(rows);
} finally {
  await postgres.stop();
}
