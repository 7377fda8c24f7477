/**
 * The share of the optimal revenue that the default learner misses, its gate included, beside the paper's method at
 * whichever window and guard turned out best: npx tsx bench/revenue.ts [unseen|development] [BIDS] [RUNS]
 */
import { seededRandom } from '../dist/core/base/random.js';
import { rankedBy } from '../dist/core/formats/single-price/learning/curves.js';
import { guardedCurve, signalWindows } from '../dist/core/formats/single-price/paper/signal-windows.js';
import { mean } from '../dist/core/base/statistics.js';
import { drawAuctions, samplesOf } from './learning/bids.js';
import { DEVELOPMENT_MARKETS, UNSEEN_MARKETS } from './learning/markets.js';
import { scorerFor, Service } from './learning/scoring.js';

const [family = 'unseen', bids = '1000', runs = '4'] = process.argv.slice(2);
const random = seededRandom(1);
const table: Record<string, Record<string, number>> = {};

for (const market of family === 'development' ? DEVELOPMENT_MARKETS : UNSEEN_MARKETS) {
  const missed = scorerFor(market);
  const logs = Array.from({ length: Number(runs) }, () =>
    samplesOf(drawAuctions(market, Math.round(Number(bids) / 3), random)),
  );
  const windows = logs.map(signalWindows);
  const paper = [1, 2, 4, 8, 16, 32, 64].flatMap((parts) =>
    [0, 0.03].map((guard) =>
      mean(windows.map((bands) => missed(rankedBy(bands(1 / parts, guardedCurve(guard)))))),
    ),
  );
  const outcry: number[] = [];
  for (const log of logs) outcry.push(missed(await new Service().refit(log)));
  table[market.name] = { 'second price': missed(), paper: Math.min(...paper), outcry: mean(outcry) };
}

const rows = Object.values(table);
table.mean = Object.fromEntries(
  Object.keys(rows[0]).map((name) => [name, mean(rows.map((row) => row[name]))]),
);
console.log(`Percent of the optimal revenue missed, learning from ${bids} bids`);
console.table(
  JSON.parse(JSON.stringify(table, (_, cell) => (typeof cell === 'number' ? +cell.toFixed(2) : cell))),
);
console.log(
  `Outcry misses ${(table.mean.outcry / table.mean.paper).toFixed(2)} of what the paper's method does`,
);
