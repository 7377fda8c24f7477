// Revenue of the truthful learners, fitted to samples and measured on fresh ones, and the cost of clearing.
// Usage: npx tsx bench/bundles.ts [standard | large | hard | speed | served] [auctions to learn from]
import { Pool } from 'undici';
import { bundlesFormat } from '../dist/core/formats/bundles/format.js';
import { formatNamed } from '../dist/core/formats/registry.js';
import { randomNormal, seededRandom } from '../dist/core/base/random.js';
import { estimateMean } from '../dist/core/base/statistics.js';
import { startServer } from '../test/support/server.js';
import { type Case, complements, each, samplesOf, settingsOf, uniform } from './bundles/cases.js';

const [part = 'standard', auctions = '20000'] = process.argv.slice(2);
const FRESH_AUCTIONS = part === 'hard' ? 50_000 : 300_000;

const CASES: Record<string, Case[]> = {
  standard: [
    uniform(1, 2),
    uniform(2, 2),
    uniform(2, 3),
    uniform(2, 5),
    complements('2×2 complements, both U[1,2]', 2),
    complements('2×2 complements, U[1,2] and U[1,5]', 5),
  ],
  large: [uniform(3, 10)],
  hard: [
    ['2×3 in thousands', 2, 3, each(3, (random) => 5000 * random())],
    ['2×3 items of 1, 3 and 100', 2, 3, each(3, (random, _, item) => [1, 3, 100][item] * random())],
    ['2×3 one bidder 3 times richer', 2, 3, each(3, (random, seat) => (1 + 2 * seat) * random())],
    ['2×3 log-normal', 2, 3, each(3, (random) => Math.exp(randomNormal(random)))],
    ['2×3 values of 1 or 3', 2, 3, each(3, (random) => (random() < 0.5 ? 1 : 3))],
    ['2×3 half not bid for', 2, 3, each(3, (random) => (random() < 0.5 ? 0 : random()))],
    ['2×2 opposed tastes', 2, 2, (random) => [random()].flatMap((taste) => [taste, 1 - taste])],
    ['2×3 correlated bidders', 2, 3, (random, _, common) => [0, 1, 2].map(() => common + random())],
    ['2×3 floor of 0.6', 2, 3, each(3, (random) => random()), { floor: 0.6 }],
    ['1×2 unit demand U[2,3]', 1, 2, each(2, (random) => 2 + random()), { valuation: 'unit-demand' }],
    ['3×4 unit demand', 3, 4, each(4, (random) => random()), { valuation: 'unit-demand' }],
  ],
};

async function learn(example: Case, learner: string) {
  const quiet = { reportProgress() {}, async saveCheckpoint() {} };
  const context = {
    settings: settingsOf(example),
    options: {},
    random: seededRandom(3),
    incumbent: null,
    ...quiet,
  };
  const fit = await bundlesFormat.learners[learner].fit(samplesOf(example, Number(auctions), 1), context);
  return bundlesFormat.loadModel(fit.artifact);
}

const cpuSeconds = (): number => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;

async function revenues(example: Case) {
  const fresh = samplesOf(example, FRESH_AUCTIONS, 2);
  const row: Record<string, string> = { market: example[0] };
  for (const learner of ['vcg', 'item-myerson', 'bundle-myerson', 'truthful']) {
    const before = cpuSeconds();
    const model = learner === 'vcg' ? null : await learn(example, learner);
    const fitSeconds = cpuSeconds() - before;
    const { mean, standardError } = estimateMean(
      await bundlesFormat.replay(fresh, settingsOf(example), model),
    );
    row[learner] = (mean / 1e6).toPrecision(5);
    if (learner === 'truthful')
      Object.assign(row, {
        '±': String(Number((standardError / 1e6).toPrecision(1))),
        'fit s': fitSeconds.toFixed(1),
      });
  }
  return row;
}

/** Parsing the request, clearing it and writing the answer: the part of serving that depends on the format. */
async function speeds() {
  const random = seededRandom(4);
  const price = (): number => Number(random().toFixed(4));
  const time = (name: string, settings: any, model: unknown, bid: () => object, bidders: number) => {
    const bodies = Array.from({ length: 1000 }, (_, id) =>
      JSON.stringify({
        id: `a-${id}`,
        bids: Array.from({ length: bidders }, (__, at) => ({ bidder: `b${at}`, ...bid() })),
      }),
    );
    const [format, context] = [formatNamed(settings.format), { settings, model, secret: 's', nowMs: 0 }];
    const end = cpuSeconds() + 1;
    let best = Infinity;
    while (cpuSeconds() < end) {
      const before = performance.now();
      for (const body of bodies) JSON.stringify(format.clear(JSON.parse(body), context).outcome);
      best = Math.min(best, performance.now() - before);
    }
    return { auction: name, microseconds: Number(best.toFixed(1)) };
  };
  const rows = [
    time('one item, 2 bids', { format: 'myerson', floor: 0 }, null, () => ({ price: price() }), 2),
  ];
  for (const example of [uniform(2, 3), uniform(3, 10)]) {
    const settings = settingsOf(example);
    const bid = () => ({ values: Object.fromEntries(settings.items.map((item) => [item, price()])) });
    rows.push(time(`${example[0]} VCG`, settings, null, bid, example[1]));
    rows.push(time(`${example[0]} learned`, settings, await learn(example, 'truthful'), bid, example[1]));
  }
  return rows.map((row) => ({ ...row, ratio: Number((row.microseconds / rows[0].microseconds).toFixed(1)) }));
}

/** Auctions a second through the service, stored, on DATABASE_URL or the embedded database. The kinds take turns. */
async function served() {
  const server = await startServer(
    process.env.DATABASE_URL ? { DATABASE_URL: process.env.DATABASE_URL } : {},
  );
  const [pool, random] = [new Pool(server.url, { connections: 64 }), seededRandom(5)];
  const price = (): number => Number(random().toFixed(4));
  const log = Array.from({ length: 4000 }, (_, row) => [row >> 1, row % 2, price(), price(), price()].join());
  const learned = async (auction: string, refit: object) => {
    const path = await server.createMarket({ format: 'bundles', items: ['a', 'b', 'c'], bidders: 2 });
    await server.importCsv(path, ['auction_id,bidder_id,a,b,c', ...log].join('\n'));
    const { model } = await server.runJob(`${path}/refits`, refit, 600_000);
    await server.call('POST', `${path}/models/${model}/activate`);
    return { auction, path, bid: () => ({ values: { a: price(), b: price(), c: price() } }), best: 0 };
  };
  const kinds = [
    {
      auction: 'one item, 2 bids',
      path: await server.createMarket(),
      bid: () => ({ price: price() }),
      best: 0,
    },
    await learned('2×3 learned', {}),
    await learned('2×3 CANet', { learner: 'canet', options: { steps: 600 } }),
  ];
  const headers = { authorization: `Bearer ${server.token}`, 'content-type': 'application/json' };
  let sent = 0;
  for (const kind of [...kinds, ...kinds, ...kinds]) {
    const [sentBefore, startMs] = [sent, performance.now()];
    const send = async (): Promise<void> => {
      while (performance.now() - startMs < 2000) {
        const body = JSON.stringify({
          id: `a-${sent++}`,
          bids: ['0', '1'].map((bidder) => ({ bidder, ...kind.bid() })),
        });
        const answer = await pool.request({ method: 'POST', path: `${kind.path}/auctions`, headers, body });
        const text = await answer.body.text();
        if (answer.statusCode !== 200) throw new Error(text);
      }
    };
    await Promise.all(Array.from({ length: 64 }, send));
    kind.best = Math.max(kind.best, (1000 * (sent - sentBefore)) / (performance.now() - startMs));
  }
  await pool.close();
  await server.stop();
  return kinds.map(({ auction, best }) => ({
    auction,
    'a second': Math.round(best),
    ratio: (best / kinds[0].best).toFixed(2),
  }));
}

const rows: object[] = part === 'speed' ? await speeds() : part === 'served' ? await served() : [];
for (const example of CASES[part] ?? []) rows.push(await revenues(example));
console.table(rows);
