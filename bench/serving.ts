// Committed auctions, as ratios taken in one run. It needs wrk, kcat and a Postgres server's programs.
// Usage: npm run bench -- [rates] [kafka] [events]  [latency] [overload] [scale] [operations] [soak] [campaigns].
// Without a name, the first five. NEW_SERVER=1 skips the warming of Postgres.
import { campaigns } from './serving/campaigns.js';
import { events } from './serving/events.js';
import { kafka } from './serving/kafka.js';
import { latency } from './serving/latency.js';
import { operations } from './serving/operations.js';
import { overload } from './serving/overload.js';
import { rates } from './serving/rates.js';
import { scale } from './serving/scale.js';
import { soak } from './serving/soak.js';
import { postgres, server } from './serving/stage.js';

const SECTIONS: Record<string, () => Promise<void>> = {
  rates,
  kafka,
  events,
  latency,
  overload,
  scale,
  operations,
  soak,
  campaigns,
};
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS).slice(0, 5);
try {
  for (const name of chosen) await SECTIONS[name]();
} finally {
  await server.stop();
  await postgres.stop();
}
