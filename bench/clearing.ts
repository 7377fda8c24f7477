/** Clearing with a learned model, beside JSON.parse of the same requests: npx tsx bench/clearing.ts */
import { execFileSync } from 'node:child_process';
import { randomNormal, seededRandom } from '../dist/core/base/random.js';
import { SampleBuilder } from '../dist/core/samples/builder.js';
import { splitIntoAuctions } from '../dist/core/samples/table.js';
import { singlePriceFormat as format } from '../dist/core/formats/single-price/format.js';

const BIDS_PER_ROUND = 200_000;
const ROUNDS = 7;
const random = seededRandom(1);
const settings = { format: 'myerson', floor: 0 };

function randomBid(bidder: number) {
  const signal = Number(random().toFixed(4));
  const price = Number(((1 + 9 * signal) * Math.exp(0.6 * randomNormal(random))).toFixed(4));
  return { bidder: `bidder-${bidder}`, price, signal };
}

async function learnedArtifact() {
  const builder = new SampleBuilder();
  for (let row = 0; row < 10_000; row++) {
    const { price, signal } = randomBid(row);
    builder.addRow();
    builder.setNumber('auction_id', row >> 1);
    builder.setNumber('price', Math.round(price * 1e6));
    builder.setNumber('signal', signal);
  }
  const context = { settings, options: {}, random, incumbent: null };
  const fit = await format.learners[format.defaultLearner(settings)!].fit(
    splitIntoAuctions(builder.finish()),
    {
      ...context,
      reportProgress() {},
      async saveCheckpoint() {},
    },
  );
  return fit.artifact;
}

/** The quickest of several rounds, in microseconds an item. */
function timeEach<Item>(items: Item[], repeats: number, work: (item: Item) => unknown): number {
  const rounds = Array.from({ length: ROUNDS }, () => {
    const start = process.cpuUsage();
    for (let repeat = 0; repeat < repeats; repeat++) for (const item of items) work(item);
    const { user, system } = process.cpuUsage(start);
    return (user + system) / (items.length * repeats);
  });
  return Math.min(...rounds);
}

// As in the service, one process learns and another serves.
if (process.argv[2] === 'learn') {
  const artifact = JSON.stringify(await learnedArtifact());
  await new Promise((resolve) => process.stdout.write(artifact, resolve));
  process.exit();
}
const learned = execFileSync(process.execPath, [...process.execArgv, process.argv[1], 'learn']);
const model = await format.loadModel(JSON.parse(learned.toString()));
const SHAPES = {
  'one slot': {},
  'second price': { pricing: 'second-price' },
  'three positions': { positions: [1, 0.6, 0.3] },
};
const rows = [];
for (const [shape, fields] of Object.entries(SHAPES)) {
  for (const bidCount of [10, 1000, 10_000]) {
    const bodies = Array.from({ length: 20_000 / bidCount }, (_, n) =>
      JSON.stringify({
        id: `a-${n}`,
        ...fields,
        bids: Array.from({ length: bidCount }, (_, bid) => randomBid(bid)),
      }),
    );
    const repeats = BIDS_PER_ROUND / 20_000;
    const context = { settings, model, secret: 'bench', nowMs: 0 };
    const parseUs = timeEach(bodies, repeats, (body) => JSON.parse(body));
    const requests = bodies.map((body) => JSON.parse(body));
    const clearUs = timeEach(requests, repeats, (request) => format.clear(request, context));
    rows.push({
      shape,
      bids: bidCount,
      'clear µs': Number(clearUs.toFixed(2)),
      'clear / parse': Number((clearUs / parseUs).toFixed(2)),
      'trace bytes': JSON.stringify(format.clear(requests[0], context).trace).length,
    });
  }
}
console.table(rows);
