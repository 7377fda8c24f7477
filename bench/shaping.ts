// The revenue that is kept when every partner is capped at a third of the requests.
// Usage: npx tsx bench/shaping.ts [--tuned] [--requests N] [--partners N] [--seed N]
import { parseArgs } from 'node:util';
import { simulate } from './shaping/simulate.js';
import { WORLDS } from './shaping/worlds.js';

const { values: options } = parseArgs({
  options: {
    tuned: { type: 'boolean' },
    requests: { type: 'string', default: '200000' },
    partners: { type: 'string', default: '15' },
    seed: { type: 'string', default: '1' },
  },
});
const percent = (share: number) => Number((100 * share).toFixed(1));

console.table(
  WORLDS.filter(({ isTunedOn }) => isTunedOn || !options.tuned).map((world) => {
    const { sold, lastThird, random, learned, oracle } = simulate(
      world,
      Number(options.seed),
      Number(options.requests),
      Number(options.partners),
    );
    return {
      world: world.name,
      sold: percent(sold),
      calls: percent(learned.calls),
      random: percent(random.firstPrice),
      learned: percent(learned.firstPrice),
      'in the last third': percent(lastThird),
      oracle: percent(oracle.firstPrice),
      'second price: random': percent(random.secondPrice),
      'learned ': percent(learned.secondPrice),
      'oracle ': percent(oracle.secondPrice),
    };
  }),
);
