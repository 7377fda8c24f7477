// The fault test at length. Usage: npm run faults -- [--server 700] [--embedded 300] [--seed 1]
import { parseArgs } from 'node:util';
import { simulateFaults } from '../test/faults/simulate.js';

const { values } = parseArgs({
  options: {
    server: { type: 'string', default: '700' },
    embedded: { type: 'string', default: '300' },
    seed: { type: 'string', default: '1' },
  },
});

for (const kind of ['server', 'embedded'] as const) {
  const count = Number(values[kind]);
  if (count === 0) continue;
  const progress = (done: number) => console.error(`${kind}: recovered after ${done} faults`);
  const { struck, answered, stored, checked, packedBlocks, violations } = await simulateFaults(
    kind,
    count,
    Number(values.seed),
    progress,
  );
  console.table(struck);
  console.table(checked);
  console.log(
    `${kind}: ${count} faults, ${answered} auctions answered, ${stored} stored, ${packedBlocks} blocks packed, ${violations.length} violations`,
  );
  for (const violation of violations.slice(0, 20)) console.log(violation);
  if (violations.length > 0) process.exitCode = 1;
}
