// Plays a month of a marketplace against a server on Postgres, as docs/sponsored-listings.md says.
// It fails if a budget is passed, a statement differs from the books, free clicks reach 2%, or `added` misses the truth.
// With `reserves` it plays the month in process instead, and shows what each fixed reserve would add.
// Usage: npx tsx bench/marketplace-month.ts [crowded|thin] [SELLERS] [SEED] [reserves]
import { InProcess } from '../test/core/bidding/listings/support.js';
import { monthWorlds, rehearse } from '../test/service/campaigns/rehearsal.js';

const DAYS = 31;
const FLOOR = 0.05;
const RESERVES = [0.1, 0.2, 0.3, 0.4, 0.5, 0.7];

const [name = 'crowded', sellers = 2000, seed = 1, part] = process.argv.slice(2);
const world = monthWorlds(Number(sellers))[name];
if (!world) throw new Error('name a world: crowded or thin');

if (part === 'reserves') {
  const revenueAt = (reserve: number) =>
    new InProcess({ ...world, hasLuckByItem: true }, Number(seed), { reserve }).run(DAYS).totals.revenue;
  const plain = revenueAt(FLOOR);
  for (const reserve of RESERVES)
    console.log(`A reserve of ${reserve} adds ${(100 * (revenueAt(reserve) / plain - 1)).toFixed(1)}%`);
} else {
  const plan = { world, seed: Number(seed), days: DAYS, refitDays: 3, allowance: 50 };
  const { learning, twin, added, trulyAdded, faults } = await rehearse(plan, (day) =>
    console.error(`day ${day}`),
  );
  console.table({ learning, twin });
  console.log(`Truly added: ${trulyAdded.toFixed(2)}. Reported: ${JSON.stringify(added)}`);
  if (!(added && added.low <= trulyAdded && trulyAdded <= added.high))
    faults.push('`added` misses the truth');
  for (const fault of faults.slice(0, 20)) console.log(fault);
  console.log(`${faults.length} faults`);
  if (faults.length > 0) process.exitCode = 1;
}
