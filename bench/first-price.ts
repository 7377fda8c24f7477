/** First-price floors against simulated bidders: npx tsx bench/first-price.ts [SEEDS] [AUCTIONS_A_REFIT] */
import {
  type Placement,
  placementsOf,
  SimulatedMarket,
  sweep,
} from '../test/core/formats/single-price/first-price/market.js';

const [seeds = 1, auctionsPerRefit = 15_000] = process.argv.slice(2).map(Number);
const REFITS = 8;

const changed = (placements: Placement[], change: Partial<Placement>) =>
  placements.map((placement) => ({ ...placement, ...change }));

const MARKETS: Record<string, Placement[]> = {
  'best-responding': placementsOf('best-responding'),
  learning: placementsOf('learning'),
  'meeting the floor': placementsOf('meeting'),
  'half the placements ignore': placementsOf('ignoring', 'best-responding', 'learning', 'ignoring'),
  'one bidder': changed(placementsOf('best-responding'), { bidders: 1 }),
  'three steady rivals': changed(placementsOf('best-responding'), { bidders: 3, turnout: 0.9 }),
  'forty placements': Array.from({ length: 10 }, (_, site) =>
    placementsOf('best-responding').map((placement) => ({
      ...placement,
      median: placement.median * 1.4 ** site,
      features: { ...placement.features, adUnitCode: `unit-${site}` },
    })),
  ).flat(),
  ignoring: placementsOf('ignoring'),
  'eight best-responding rivals': changed(placementsOf('best-responding'), { bidders: 8, turnout: 1 }),
};

const percent = (share: number) => Number((100 * share).toFixed(2));
const rows = [];
for (const [market, placements] of Object.entries(MARKETS)) {
  const bestFloors = placements.map((placement) => sweep(placement));
  for (let seed = 1; seed <= seeds; seed++) {
    const simulated = new SimulatedMarket(placements, seed, undefined, bestFloors);
    const rounds = await simulated.rounds(REFITS, auctionsPerRefit);
    const { learned, none, best } = simulated.run(80_000);
    const whileLearning = rounds.slice(1).reduce((total, round) => total + round.learned / round.none - 1, 0);
    rows.push({
      market,
      seed,
      'best floors, %': percent(best / none - 1),
      'learned, %': percent(learned / none - 1),
      'share of the gain, %': best > 1.01 * none ? percent((learned - none) / (best - none)) : '',
      'while learning, %': percent(whileLearning / (REFITS - 1)),
    });
  }
}
console.table(rows);
