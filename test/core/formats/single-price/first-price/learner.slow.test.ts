import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../../../../src/core/base/random.js';
import { estimateMean, mean, standardDeviation, sum } from '../../../../../src/core/base/statistics.js';
import { readObservation } from '../../../../../src/core/formats/single-price/first-price/observation.js';
import { segmenter } from '../../../../../src/core/formats/single-price/first-price/segments.js';
import { floorToTellMicros } from '../../../../../src/core/formats/single-price/format.js';
import { addRows, biddersOf, placementsOf, SimulatedMarket, sweep, valuesAt } from './market.js';
import { optimum, outcomeUnder } from './theory.js';

const FIRST_PRICE = { format: 'first-price', floor: 0 };
const SEEDS = [7101, 7102, 7103, 7104];
/** What docs/learning.md allows trials to cost where floors add nothing. */
const TRIAL_COST_MAX = 0.0042;
const [placement] = placementsOf('best-responding');

function simulatedRevenues(own, floor: number): number[] {
  const [random, bidders] = [seededRandom(0), biddersOf(own)];
  return Array.from({ length: 20_000 }, () =>
    Math.max(0, ...bidders(valuesAt(own, random), floor).filter((bid) => bid >= floor)),
  );
}

/**
 * The smallest gap in revenue that a plain experiment would resolve: three standard errors of the difference between
 * two of ten equal arms. The learner has ten arms too, so it should come this close to the optimum. Revenue
 * is noisier under a floor, so its deviation is taken at the median value, which is near the best floors.
 */
function resolution(own, auctions: number): number {
  return 3 * standardDeviation(simulatedRevenues(own, own.median)) * Math.sqrt(2 / (auctions / 10));
}

/** Each arm's floor. The hour means nothing, but the tree may have split on it, so there is a list for each. */
function armsByHour({ model }, { features }): number[][] {
  const { splits, floors } = model.floors.parameters;
  return Array.from({ length: 24 }, (_, hour) =>
    floors[segmenter(splits)({ features: { ...features, hour } })].map((micros) => micros / 1e6),
  );
}

function chosenRevenue(market, own): number {
  return mean(armsByHour(market, own).map(([chosen]) => outcomeUnder(own, chosen).revenue));
}

function overAllArms(market, own, figure: 'revenue' | 'sellThrough'): number {
  const { weights } = market.model.floors.parameters;
  const totals = armsByHour(market, own).map((arms) =>
    sum(arms.map((floor, arm) => weights[arm] * outcomeUnder(own, floor)[figure])),
  );
  return mean(totals) / sum(weights);
}

/** The mean share of revenue that the next five models lose, on bidders who ignore floors. */
async function lossOverRounds(market, own): Promise<number> {
  const losses = [];
  while (losses.length < 5) {
    await market.rounds(1, 4000);
    losses.push(1 - overAllArms(market, own, 'revenue') / optimum(own));
  }
  return mean(losses);
}

it.each(placementsOf('best-responding', 'ignoring'))('$behaviour bidders pay what theory says', (own) => {
  for (const floor of [0, own.median]) {
    const simulated = estimateMean(simulatedRevenues(own, floor));
    expect(Math.abs(simulated.mean - outcomeUnder(own, floor).revenue)).toBeLessThan(
      4 * simulated.standardError,
    );
  }
});

describe.each(SEEDS)('the floor experiment, with seed %i', (seed) => {
  it("finds each placement's optimum, with or without a floor", async () => {
    const placements = placementsOf('best-responding', 'ignoring').slice(0, 3);
    const market = new SimulatedMarket(placements, seed);
    await market.rounds(8, 9000);
    for (const own of placements) {
      const bound = optimum(own) - resolution(own, 24_000);
      expect(chosenRevenue(market, own)).toBeGreaterThan(bound);
      // The bound is out of reach for a learner that sets no floor.
      expect(bound > outcomeUnder(own, 0).revenue).toBe(own.behaviour === 'best-responding');
    }
  });

  it('matches the best fixed floor against bidders who learn', async () => {
    const own = { ...placement, behaviour: 'learning' as const };
    const market = new SimulatedMarket([own], seed);
    await market.rounds(8, 4000);
    const [[chosen]] = armsByHour(market, own);
    const [learned, best] = [chosen, sweep(own, 4000)].map((floor) => mean(simulatedRevenues(own, floor)));
    expect(learned).toBeGreaterThan(best - resolution(own, 32_000));
  });

  const ignoring = { ...placement, behaviour: 'ignoring' as const };

  it('keeps to the cost allowed for trials where floors cannot help', async () => {
    const loss = await lossOverRounds(new SimulatedMarket([ignoring], seed), ignoring);
    expect(loss).toBeGreaterThan(0);
    expect(loss).toBeLessThan(TRIAL_COST_MAX);
  });

  async function trained(settings = FIRST_PRICE, rounds = 6) {
    const market = new SimulatedMarket([placement], seed, settings);
    await market.rounds(rounds, 4000);
    return market;
  }

  it('drops a floor that bidders stop answering', async () => {
    const market = await trained();
    expect(1 - chosenRevenue(market, ignoring) / optimum(ignoring)).toBeGreaterThan(10 * TRIAL_COST_MAX);
    market.change([ignoring]);
    await market.rounds(1, 4000);
    expect(await lossOverRounds(market, ignoring)).toBeLessThan(TRIAL_COST_MAX);
  });

  it('follows prices that halve', async () => {
    const market = await trained();
    const halved = { ...placement, median: placement.median / 2 };
    const bound = optimum(halved) - resolution(halved, 12_000);
    expect(chosenRevenue(market, halved)).toBeLessThan(bound);
    market.change([halved]);
    await market.rounds(3, 4000);
    expect(chosenRevenue(market, halved)).toBeGreaterThan(bound);
  });

  it('finds the optimum within the guard rails', async () => {
    // Trials keep to the guard rails too, so they start low and take more rounds to climb.
    const market = await trained({ ...FIRST_PRICE, minSellThrough: 0.9 }, 12);
    // The sell-through without a floor is known from the first 4,000 auctions at least.
    const standardError = Math.sqrt((0.9 * 0.1) / 4000);
    expect(overAllArms(market, placement, 'sellThrough')).toBeGreaterThan(0.9 - 3 * standardError);
    const bound = optimum(placement, 0.9 + 3 * standardError) - resolution(placement, 48_000);
    expect(bound).toBeGreaterThan(outcomeUnder(placement, 0).revenue);
    expect(chosenRevenue(market, placement)).toBeGreaterThan(bound);
    const context = {
      settings: { ...FIRST_PRICE, maxReserve: 0.25 },
      model: market.model,
      secret: '',
      nowMs: 0,
    };
    const told = Array.from({ length: 50 }, (_, n) => floorToTellMicros({ id: `q${n}` }, '', context));
    expect(Math.max(...told)).toBe(250_000);
  });

  it('stays at the optimum through all that one untrusted sender may send', async () => {
    const market = await trained();
    const floors = market.model.floors.parameters;
    for (let n = 0; n < 5000; n++) {
      const [floor, price] = n % 2 ? [50, 4e9] : [0, 0];
      const lie = {
        features: placement.features,
        modelVersion: `outcry-${floors.tag}-0`,
        floor,
        bids: [{ price }],
      };
      addRows(
        market.builder,
        readObservation(lie, { settings: FIRST_PRICE, floors, sender: 7, nowMs: 0 }).rows,
      );
    }
    await market.refit();
    expect(chosenRevenue(market, placement)).toBeGreaterThan(
      optimum(placement) - resolution(placement, 24_000),
    );
    // A trial goes to four times the chosen floor at most, and each is rounded to three digits.
    for (const arms of armsByHour(market, placement)) expect(Math.max(...arms)).toBeLessThan(4.05 * arms[0]);
  });
});
