/** A refit's time, beside sorting a million doubles, and its memory: npx tsx bench/refit.ts */
import { seededRandom } from '../dist/core/base/random.js';
import { splitIntoAuctions } from '../dist/core/samples/table.js';
import { DEVELOPMENT_MARKETS } from './learning/markets.js';
import { Service } from './learning/scoring.js';

const random = seededRandom(1);
const [market] = DEVELOPMENT_MARKETS;

async function cpuMs(work: () => unknown): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

function drawSamples(rowCount: number) {
  const column = (of: (row: number) => number) => new Float64Array(rowCount).map((_, row) => of(row));
  const signals = column(random);
  const numbers = new Map([
    ['auction_id', column((row) => 1 + Math.floor(row / 3))],
    ['timestamp', column((row) => 1.8e12 + Math.floor(row / 3) * 5000)],
    ['signal', signals],
    ['price', column((row) => Math.round(1e6 * market.value(signals[row], random())))],
  ]);
  const bidders = {
    codes: new Uint32Array(rowCount).map((_, row) => 1 + (row % 30)),
    values: Array.from({ length: 30 }, (_, at) => `b${at}`),
  };
  return splitIntoAuctions({ rowCount, numbers, labels: new Map([['bidder_id', bidders]]) });
}

const sorts: number[] = [];
for (let round = 0; round < 3; round++) {
  const doubles = new Float64Array(1e6).map(random);
  sorts.push(await cpuMs(() => doubles.sort()));
}
const sortMs = Math.min(...sorts);
const table = [];
for (const bids of [1e3, 1e4, 1e5, 1e6]) {
  const samples = drawSamples(bids);
  const ms = await cpuMs(() => new Service().refit(samples));
  table.push({
    bids,
    'CPU ms': Math.round(ms),
    'sorts of a million': +(ms / sortMs).toFixed(1),
    'peak MB of the process': Math.round(process.resourceUsage().maxRSS / 1024),
  });
}
console.table(table);
