// Stores a little of everything with this release, and records what the service then answers.
// Usage: npx tsx test/releases/record.ts
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createClient } from '../../dist/apps/client/index.js';
import { seededRandom } from '../../dist/core/base/random.js';
import { DEMO_MARKETS } from '../../dist/apps/demo/markets.js';
import { openSale } from '../../dist/apps/demo/sales.js';
import { VERSION } from '../../dist/platform/runtime/version.js';
import { uniformLog } from '../support/bids.js';
import { CLI, removeDir } from '../support/processes.js';
import { clientFor, startServer, TOKEN } from '../support/server.js';

/** Enough to store each kind of model. They need not be good ones. */
const BRIEFLY = { steps: 20, audit: { auctions: 20, effort: 0.1 } };

const AUCTIONS_TO_LEARN_FROM: Record<string, number> = {
  'sponsored-listings': 150,
  'header-bidding': 150,
  'event-sponsorships': 500,
  'freight-tenders': 200,
};

/** The markets' clocks stop after a month has closed and its auctions are packed, so that the answers never age. */
const [START, SALE_CLOSE, END] = ['2027-01-30T12:00:00Z', '2027-01-31T12:00:00Z', '2027-02-02T12:00:00Z'];

const server = await startServer();
const { token } = await server.call('POST', '/v1/keys', { name: 'recorded', rights: ['read', 'auction'] });
const calls: object[] = [];

async function record(method: string, path: string, body?: object, keep = (answer: any) => answer) {
  const answer = keep(await clientFor(server.url, token).call(method, path, body));
  calls.push({ method, path, body, answer });
  return answer;
}

async function fitEveryLearner(market: string) {
  for (const { name, options: known } of (await server.call('GET', `${market}/learners`)).learners) {
    const options = Object.fromEntries(Object.entries(BRIEFLY).filter(([option]) => option in known));
    const { status, reason } = await server.runJob(`${market}/refits`, { learner: name, options }, 600_000);
    console.log(`${market} ${name}: ${status === 'failed' ? reason : status}`);
  }
}

async function recordBooks(market: string) {
  await record('GET', `${market}/statements?month=2027-01`);
  await record('GET', `${market}/payouts?month=2027-01`);
  await record('GET', `${market}/charges?limit=5`);
  for (const list of ['balances', 'publishers', 'sales']) await record('GET', `${market}/${list}`);
  await record('GET', `${market}/campaigns?limit=3`);
  await record('GET', `${market}/bidders`, undefined, ({ bidders }) => ({
    bidders: bidders.map((bidder: object) => ({ ...bidder, health: undefined })),
  }));
}

async function recordMarket(market: string, auctionIds: string[]) {
  await record('GET', market);
  await record('GET', `${market}/report`, undefined, ({ total }) => ({
    total: {
      ...total,
      added: undefined,
      lift: undefined,
      liftNote: undefined,
      gainAtUnchangedBids: undefined,
      gainNote: undefined,
    },
  }));
  const { models } = await record('GET', `${market}/models`, undefined, (list) => ({
    models: list.models.map(({ version, checksum }) => ({ version, checksum })),
  }));
  for (const id of auctionIds) {
    const { request } = await record('GET', `${market}/auctions/${id}`);
    await record('POST', `${market}/auctions`, request);
    // A what-if's draw is not repeatable, and a network's last digits depend on the processor.
    for (const { version } of models) {
      const { hasNetwork } = await server.call('GET', `${market}/models/${version}`);
      await record('POST', `${market}/what-if?model=${version}`, request, ({ model, winners }) =>
        hasNetwork ? { model } : { model, winners },
      );
    }
  }
}

const client = createClient({ url: server.url, token: TOKEN });
for (const demo of DEMO_MARKETS) {
  const market = await server.createMarket(
    { ...demo.settings, holdout: 0.05, autoRollback: false, clock: START },
    demo.name,
  );
  const venue = { client, params: { path: { market: demo.name } }, random: seededRandom(1) };
  const sell = (from: number, count: number) =>
    demo.sell(
      Array.from({ length: count }, (_, at) => `a${from + at}`),
      venue,
    );
  await demo.prepare?.(venue);
  if (demo.sale) {
    await openSale('closed', Date.parse(SALE_CLOSE), demo.sale, venue);
    await openSale('open', Date.parse(END) + 1000, demo.sale, venue);
  }
  for (let from = 0; from < (AUCTIONS_TO_LEARN_FROM[demo.name] ?? 10); from += 10) await sell(from, 10);
  if (demo.name in AUCTIONS_TO_LEARN_FROM) await fitEveryLearner(market);
  await server.call('POST', `${market}/clock`, { to: END });
  await sell(1000, 5);
  if (demo.name === 'sponsored-listings')
    await server.call('POST', `${market}/balances/prepaid/top-ups`, { id: 'payment-1', amount: 100 });
  if (demo.sale) await record('GET', `${market}/sales/closed/results`);
  await recordBooks(market);
  if (demo.name === 'compute-hours') await record('GET', '/v1/autobidders');
  await recordMarket(market, ['a0', 'a1000']);
}

const imported = await server.createMarket({ priceUnit: 'click' }, 'imported');
await server.importCsv(imported, uniformLog(1000).replace('signal', 'weight'));
await server.runJob(`${imported}/refits`);
await server.call('POST', `${imported}/auctions`, {
  id: 'a0',
  features: { weight: 3 },
  bids: [{ bidder: 'é\0', price: 9 }],
});
await server.call('POST', `${imported}/events`, { id: 'e0', auction: 'a0', bidder: 'é\0', type: 'click' });
await server.call('POST', `${imported}/events`, { id: 'e1', auction: 'a0', bidder: 'é\0', type: 'void' });
await record('GET', `${imported}/imports`);
await record('GET', `${imported}/preview`, undefined, ({ auctions }) => ({ auctions }));
await recordMarket(imported, ['a0']);

await server.kill('SIGTERM');
execFileSync(process.execPath, [CLI, 'export', join(import.meta.dirname, `${VERSION}.archive`)], {
  env: { DATA_DIR: server.dataDir },
});
writeFileSync(join(import.meta.dirname, `${VERSION}.json`), `${JSON.stringify({ token, calls })}\n`);
removeDir(server.dataDir);
