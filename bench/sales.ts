/** The close of a large sale, and how long another market waits meanwhile: npx tsx bench/sales.ts [LOTS] [embedded] */
import { Pool } from 'undici';
import { startPostgres } from '../test/support/postgres.js';
import { startServer, TOKEN } from '../test/support/server.js';

const LOTS = Number(process.argv[2] ?? 10_000);
const BIDS_PER_LOT = 10;
const CONNECTIONS = 128;
const closesAt = '2031-05-14T17:00:00Z';

const postgres = process.argv[3] === 'embedded' ? undefined : await startPostgres();
const server = await startServer(postgres && { DATABASE_URL: await postgres.createDatabase() });
const pool = new Pool(server.url, { connections: CONNECTIONS });

async function call(method: string, path: string, body: object): Promise<void> {
  const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
  const answer = await pool.request({ method, path, headers, body: JSON.stringify(body) });
  const text = await answer.body.text();
  if (answer.statusCode !== 200) throw new Error(`${path}: ${text}`);
}

const neighbour = await server.createMarket();
let sold = 0;

/** Times some work, and the auctions that another market sells one after another meanwhile. */
async function beside(work: () => Promise<unknown>): Promise<Record<string, number>> {
  const waitsMs: number[] = [];
  const state = { isOver: false };
  const startMs = performance.now();
  const working = work().finally(() => (state.isOver = true));
  while (!state.isOver) {
    const sentMs = performance.now();
    await call('POST', `${neighbour}/auctions`, { id: `a${sold++}`, bids: [{ bidder: 'ash', price: 1 }] });
    waitsMs.push(performance.now() - sentMs);
  }
  await working;
  waitsMs.sort((one, other) => one - other);
  return {
    seconds: +((performance.now() - startMs) / 1000).toFixed(2),
    "neighbour's median, ms": +waitsMs[waitsMs.length >> 1].toFixed(1),
    'longest, ms': Math.round(waitsMs.at(-1)!),
  };
}

try {
  const market = await server.createMarket({ format: 'second-price', clock: '2031-05-01T00:00:00Z' });
  const sale = `${market}/sales/may`;
  const auctions = Array.from({ length: LOTS }, (_, lot) => ({ id: `lot-${lot}`, signal: 100, floor: 50 }));
  let next = 0;
  const placeBids = async (): Promise<void> => {
    for (let bid; (bid = next++) < LOTS * BIDS_PER_LOT;)
      await call('PUT', `${sale}/auctions/lot-${bid % LOTS}/bids/b${bid % 997}`, {
        price: 20 + (bid % 1013) / 4,
      });
  };
  const rows = {
    idle: await beside(() => new Promise((resolve) => setTimeout(resolve, 1000))),
    opening: await beside(() => call('PUT', sale, { closesAt, auctions })),
    bidding: await beside(() => Promise.all(Array.from({ length: CONNECTIONS - 1 }, placeBids))),
    closing: await beside(() => call('POST', `${market}/clock`, { to: closesAt })),
    results: await beside(() => server.call('GET', `${sale}/results`)),
  };
  const { samples } = await server.call('GET', market);
  console.log(`${LOTS} lots were cleared with ${samples} bids`);
  console.table(rows);
} finally {
  await pool.close();
  await server.stop();
  await postgres?.stop();
}
