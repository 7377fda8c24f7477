/** Learning from bids that the model itself shaped, and from prices that halve: npx tsx bench/feedback.ts [REFITS] */
import { seededRandom } from '../dist/core/base/random.js';
import { drawAuctions, type Rows, samplesOf } from './learning/bids.js';
import type { Market } from './learning/markets.js';
import { DEVELOPMENT_MARKETS } from './learning/markets.js';
import { scorerFor, Service } from './learning/scoring.js';

const REFITS = Number(process.argv[2] ?? 15);
const AUCTIONS_PER_REFIT = 300;
const BIDDERS = 2;
const HALVED_REFITS = 3;

const [market] = DEVELOPMENT_MARKETS;
const halved: Market = { ...market, value: (rank, u) => market.value(rank, u) / 2 };
const [missed, missedHalved] = [market, halved].map((each) => scorerFor(each, BIDDERS));

/** Outside the holdout, bidders who are told their reserve stay silent below it. */
async function simulate(areTold: boolean, holdout: number): Promise<Record<string, number>> {
  const [random, service] = [seededRandom(1), new Service()];
  const log: Rows[] = [];
  const round = (current: Market) => {
    for (const bids of drawAuctions(current, AUCTIONS_PER_REFIT, random, BIDDERS)) {
      const ranking = random() >= holdout && areTold ? service.model?.ranking : undefined;
      const told = bids.map((bid) => ({
        ...bid,
        floor_in_force: (ranking?.ruleFor(bid.signal, '').reserveMicros ?? 0) / 1e6,
      }));
      const heard = told.filter(({ price, floor_in_force }) => price >= floor_in_force);
      log.push(heard.length > 0 ? heard : [{ floor_in_force: told[0].floor_in_force }]);
    }
    return service.refit(samplesOf(log));
  };
  for (let refit = 1; refit < REFITS; refit++) await round(market);
  const row = { [`after ${REFITS} refits`]: +missed(await round(market)).toFixed(2) };
  for (let refit = 1; refit <= HALVED_REFITS; refit++)
    row[`halved, refit ${refit}`] = +missedHalved(await round(halved)).toFixed(2);
  return row;
}

console.log(`Percent of the optimal revenue missed, refitting every ${AUCTIONS_PER_REFIT} auctions`);
console.table({
  'all bids heard': await simulate(false, 0),
  'silent under the reserve': await simulate(true, 0.05),
  'the same, no holdout': await simulate(true, 0),
});
