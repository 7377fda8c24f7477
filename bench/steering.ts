/** What a standing seller gains by lying while the model is trained: npx tsx bench/steering.ts [SELLERS] [MARKETS] */
import { seededRandom } from '../dist/core/base/random.js';
import { singlePriceFormat as format } from '../dist/core/formats/single-price/format.js';
import { type Rows, samplesOf } from './learning/bids.js';
import { catalogueOf, LIES, lying, outcomeOf } from './learning/catalogue.js';
import { Service, settings } from './learning/scoring.js';

const [SELLERS = 20, MARKETS = 6] = process.argv.slice(2).map(Number);
const FORMATS = ['myerson', 'second-price'];

/** The same model under each format. */
async function outcomesAfter(log: Rows[], later: Rows[]) {
  const service = new Service();
  await service.refit(samplesOf(log));
  return FORMATS.map((name) => {
    const context = { settings: { ...settings, format: name }, model: service.model, secret: '', nowMs: 0 };
    return outcomeOf(later, (bids) => format.clear({ id: 'a', bids } as never, context).outcome.winners[0]);
  });
}

const rows = [];
for (let seed = 1; seed <= MARKETS; seed++) {
  const draw = catalogueOf(SELLERS, seededRandom(seed));
  const [log, later] = [draw(50 * SELLERS), draw(400 * SELLERS)];
  const honest = await outcomesAfter(log, later);
  const lies = [honest];
  for (const lie of LIES) lies.push(await outcomesAfter(lying(log, lie), later));
  const changes = (at: number, figure: 'profit' | 'revenue'): number[] =>
    lies.map((outcomes) => +(100 * (outcomes[at][figure] / honest[at][figure] - 1)).toFixed(1));
  const columns = FORMATS.flatMap((name, at) => [
    [`${name}: liar`, Math.max(...changes(at, 'profit'))],
    [`${name}: others`, Math.min(...changes(at, 'revenue'))],
  ]);
  rows.push(Object.fromEntries(columns));
}
console.log(
  "In percent, by market: the best lie's gain, and the worst loss of revenue from the other sellers",
);
console.table(rows);
