// Plays a month of a marketplace against a server on Postgres, as docs/sponsored-listings.md says.
// It fails if a budget is passed, a statement differs from the books, free clicks reach 2%, or `added` misses the truth.
// Usage: npx tsx bench/marketplace-month.ts [SELLERS] [SEED]
import { rehearse } from '../test/service/campaigns/rehearsal.js';

const [sellers = 2000, seed = 1] = process.argv.slice(2).map(Number);
const PLAN = {
  world: {
    sellers,
    categories: Math.ceil(sellers / 50),
    searchesPerDay: 2 * sellers,
    itemsPerSearch: 6,
    clickRate: 0.15,
    budgetScale: 3,
  },
  seed,
  days: 31,
  refitDays: 3,
  allowance: 50,
};

const { learning, twin, added, trulyAdded, faults } = await rehearse(PLAN, (day) =>
  console.error(`day ${day}`),
);
console.table({ learning, twin });
console.log(`Truly added: ${trulyAdded.toFixed(2)}. Reported: ${JSON.stringify(added)}`);
if (learning.promoted === 0) console.log('No model entered service, so the twins differ by chance alone.');
else if (!(added && added.low <= trulyAdded && trulyAdded <= added.high))
  faults.push('`added` misses the truth');
for (const fault of faults.slice(0, 20)) console.log(fault);
console.log(`${faults.length} faults`);
if (faults.length > 0) process.exitCode = 1;
