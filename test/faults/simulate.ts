import { setTimeout as sleep } from 'node:timers/promises';
import { type Random, seededRandom, shuffled } from '../../src/core/base/random.js';
import { until } from '../support/processes.js';
import type { Proxy } from '../support/proxy.js';
import { BookTraffic } from './book-traffic.js';
import { BOOK_MARKETS, Books } from './books.js';
import { BudgetTraffic } from './budget-traffic.js';
import { type Cluster, type DatabaseKind, startCluster } from './cluster.js';
import { Ledger, MARKET } from './ledger.js';
import { Links } from './links.js';
import { SaleTraffic } from './sale-traffic.js';
import { Traffic } from './traffic.js';

const FAULTS_BETWEEN_RECOVERIES = 50;
const RECOVERY_TIMEOUT_MS = 120_000;
const AUDIT_TIMEOUT_MS = 15_000;

interface Fault {
  name: string;
  /** How often it comes in one round of all the faults. */
  weight: number;
  strike(): Promise<unknown>;
}

function faultsOf(cluster: Cluster, links: Links, random: Random): Fault[] {
  const anyReplica = () => Math.floor(random() * cluster.replicas.length);
  const onLink = (link: string, proxy: Proxy): Fault[] => {
    const during = (mode: Parameters<Proxy['set']>[0]) => async () => {
      proxy.set(mode);
      // One in twenty outlasts the database's time-out.
      await sleep(random() < 0.05 ? 2500 : 200 * random());
      proxy.set('pass');
    };
    return [
      { name: `cut ${link}`, weight: 3, strike: async () => proxy.cut() },
      { name: `stall ${link}`, weight: 3, strike: during('stall') },
      { name: `refuse ${link}`, weight: 2, strike: during('refuse') },
      { name: `lose answers from ${link}`, weight: 3, strike: during('lose-answers') },
    ];
  };
  return [
    { name: 'kill a replica', weight: 1, strike: () => cluster.restartReplica(anyReplica(), 'SIGKILL') },
    { name: 'crash the database', weight: 1, strike: () => cluster.crashDatabase() },
    { name: 'restart the broker', weight: 1, strike: () => links.restartBroker() },
    ...onLink('the broker', cluster.kafka.proxy),
    ...(cluster.databaseProxy ? onLink('the database', cluster.databaseProxy) : []),
  ];
}

/** Waits, doing nothing for it, until the service is ready and has read and published everything. */
async function awaitRecovery(cluster: Cluster, links: Links, ledger: Ledger, books: Books[]) {
  for (const replica of cluster.replicas)
    await until('readiness', () => replica.call('GET', '/health/ready'), RECOVERY_TIMEOUT_MS);
  const caughtUp = async () => {
    await sleep(300);
    await links.readTopics();
    const { total } = await cluster.replicas[0].call('GET', `/v1/markets/${MARKET}/report`);
    const { samples } = await cluster.replicas[0].call('GET', `/v1/markets/${MARKET}`);
    const hasRead =
      books.every((one) => one.hasSeenEveryEvent()) &&
      [...ledger.streamedIds].every((id) => ledger.results.has(id)) &&
      samples >= ledger.samplesWith(total.auctions);
    return hasRead && ledger.results.size >= total.auctions && { samples, total };
  };
  return until('the streams to catch up', caughtUp, RECOVERY_TIMEOUT_MS) as Promise<{
    samples: number;
    total: unknown;
  }>;
}

/** The last charges may still be on their way to the topics, so only what is still wrong after a wait counts. */
async function auditBooks(cluster: Cluster, links: Links, markets: BookTraffic[]) {
  const deadlineMs = Date.now() + AUDIT_TIMEOUT_MS;
  for (;;) {
    await links.readTopics();
    const violations: string[][] = [];
    for (const market of markets)
      violations.push(market.books.violations(await market.read(cluster.replicas[0].call)));
    if (violations.flat().length === 0 || Date.now() > deadlineMs) return violations.flat();
    await sleep(1000);
  }
}

/** The seed fixes the faults and their order. Timing is the machine's, so a run does not repeat exactly. */
export async function simulateFaults(
  kind: DatabaseKind,
  count: number,
  seed: number,
  onProgress = (_done: number) => {},
) {
  const [random, trafficRandom] = [seededRandom(seed), seededRandom(-seed)];
  const cluster = await startCluster(kind);
  const ledger = new Ledger(trafficRandom);
  const books = BOOK_MARKETS.map((market) => new Books(market));
  const links = new Links(cluster, ledger, books);
  const bookTraffic = books.map((one) => new BookTraffic(links, one, trafficRandom));
  const budgets = (['sale', 'click'] as const).map((unit) => new BudgetTraffic(links, unit, trafficRandom));
  const ownMarkets = [...budgets, new SaleTraffic(links, trafficRandom)];
  const traffic = new Traffic(links, ledger, [...bookTraffic, ...ownMarkets], trafficRandom);
  const faults = faultsOf(cluster, links, random);
  const struck: Record<string, number> = {};
  // Each kind comes once before any comes twice, so that a short run has them all.
  const plan = shuffled(faults, random);
  while (plan.length < count)
    plan.push(
      ...shuffled(
        faults.flatMap((fault) => Array<Fault>(fault.weight).fill(fault)),
        random,
      ),
    );
  try {
    await cluster.replicas[0].createMarket({}, MARKET);
    for (const { name, settings } of BOOK_MARKETS) await cluster.replicas[0].createMarket(settings, name);
    for (const market of ownMarkets) await market.create(cluster.replicas[0]);
    let reported = await awaitRecovery(cluster, links, ledger, books);
    for (let done = 0; done < count; onProgress(done)) {
      traffic.start();
      for (const fault of plan.slice(done, (done = Math.min(count, done + FAULTS_BETWEEN_RECOVERIES)))) {
        await sleep(300 * random());
        await fault.strike();
        struck[fault.name] = (struck[fault.name] ?? 0) + 1;
      }
      await traffic.stop();
      reported = await awaitRecovery(cluster, links, ledger, books);
      links.confirmStreams();
    }
    const inBooks = await auditBooks(cluster, links, bookTraffic);
    const inOwnMarkets = await Promise.all(ownMarkets.map((market) => market.audit(cluster.replicas[0])));
    const { rows, packedBlocks } = await cluster.killAndReadStorage(MARKET);
    ledger.audit(rows, reported);
    const inMarkets = books.map(({ market, warehouse, charged, streamedIds, closed }) => ({
      market: market.name,
      charges: warehouse.charges.length,
      eventsAnswered: charged.size,
      eventsStreamed: streamedIds.size,
      monthsClosed: closed.size,
    }));
    const checked = [...inMarkets, ...inOwnMarkets.map(({ market, charges }) => ({ market, charges }))];
    const violations = [
      ...ledger.violations,
      ...inBooks,
      ...inOwnMarkets.flatMap((market) => market.violations),
    ];
    return { struck, answered: ledger.answered.size, stored: rows.length, checked, packedBlocks, violations };
  } finally {
    await cluster.stop();
  }
}
