import { evenAuctions, RANKS, type Rows, samplesOf, trueValues } from '../../../../../bench/learning/bids.js';
import { DEVELOPMENT_MARKETS, type Market } from '../../../../../bench/learning/markets.js';
import { seededRandom } from '../../../../../src/core/base/random.js';
import { refit } from '../../../../../src/core/learning/refit.js';
import { singlePriceFormat as format } from '../../../../../src/core/formats/single-price/format.js';
import { ironValues } from '../../../../../src/core/formats/single-price/terms/ironing.js';
import { rankedBy, steppedCurve } from '../../../../../src/core/formats/single-price/learning/curves.js';
import { modelOf } from '../../../../../src/core/formats/single-price/model/model.js';
import { mean } from '../../../../../src/core/base/statistics.js';

export { format };
export const MYERSON = { format: 'myerson', floor: 0 };

export const marketNamed = (name: string) => DEVELOPMENT_MARKETS.find((market) => market.name === name)!;

export const contextOf = (changes: object = {}) => ({
  settings: MYERSON,
  options: {},
  random: seededRandom(1),
  incumbent: null,
  reportProgress() {},
  async saveCheckpoint() {},
  ...changes,
});

interface Learning {
  learner?: string;
  options?: object;
  settings?: object;
  after?: { served: any; servedNotes?: object };
}

/** A refit, stored and loaded as the service would. `served` is what is in service afterwards. */
export async function learn(
  auctions: Rows[],
  { learner = 'auto', options = {}, settings, after }: Learning = {},
) {
  const context = contextOf({
    settings: { ...MYERSON, ...settings },
    options,
    incumbent: after?.served ?? null,
    incumbentNotes: after?.servedNotes,
  });
  const fit = await refit(format as any, format.learners[learner] as any, samplesOf(auctions), context);
  const model = await format.loadModel({
    ...fit.artifact,
    parameters: JSON.parse(JSON.stringify(fit.artifact.parameters)),
  });
  const { passed } = fit.verdict;
  return {
    ...fit,
    notes: fit.notes as any,
    model,
    served: passed ? model : (after?.served ?? null),
    servedNotes: passed ? fit.notes : after?.servedNotes,
  };
}

export async function revenueOn(auctions: Rows[], model: any, settings: object = {}) {
  return mean(await format.replay(samplesOf(auctions), { ...MYERSON, ...settings }, model)) / 1e6;
}

export const reserveOf = (model: any, signal: number, bidder = '') =>
  model.ranking.ruleFor(signal, bidder).reserveMicros / 1e6;

/** The percentage of the optimal revenue that a model misses. */
export async function missedBy(model: any, market: Market, bidders = 3) {
  const auctions = evenAuctions(market, 6000, bidders);
  const ranks = RANKS.filter((_, at) => at % 2 === 0);
  const rules = ranks.map((rank) => steppedCurve(ironValues(trueValues(market, rank))));
  const signals = ranks.map((rank) => market.signal?.(rank) ?? rank);
  const optimal = modelOf(rankedBy({ signals, rules, growths: ranks.map(() => 0), unsignalled: rules[0] }));
  return 100 * (1 - (await revenueOn(auctions, model)) / (await revenueOn(auctions, optimal)));
}

const UNIFORM = { name: 'uniform', signal: () => 0, value: (_: number, u: number) => u };
const EXPONENTIAL = {
  name: 'exponential',
  signal: () => 0,
  value: (_: number, u: number) => -Math.log(1 - u),
};
/** With two bidders. */
export const KNOWN = [
  { market: UNIFORM, reserve: 0.5, optimum: 5 / 12 },
  { market: EXPONENTIAL, reserve: 1, optimum: 2 / Math.E - 1 / (2 * Math.E ** 2) },
];
