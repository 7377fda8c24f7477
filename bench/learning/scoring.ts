import { seededRandom } from '../../dist/core/base/random.js';
import { refit } from '../../dist/core/learning/refit.js';
import { singlePriceFormat as format } from '../../dist/core/formats/single-price/format.js';
import { ironValues } from '../../dist/core/formats/single-price/terms/ironing.js';
import { rankedBy, steppedCurve } from '../../dist/core/formats/single-price/learning/curves.js';
import { type ModelParameters, modelOf } from '../../dist/core/formats/single-price/model/model.js';
import { NO_MODEL, replayAuctions } from '../../dist/core/formats/single-price/model/replay.js';
import { mean } from '../../dist/core/base/statistics.js';
import { evenAuctions, RANKS, samplesOf, trueValues } from './bids.js';
import type { Market } from './markets.js';

export const settings = { format: 'myerson', floor: 0 };

/** Returns a function that gives the percentage of the optimal revenue that a model misses. */
export function scorerFor(market: Market, bidders = 3) {
  const auctions = evenAuctions(market, 20_000, bidders).map((bids, at) => ({
    id: String(at),
    bids: bids.map((bid, bidder) => ({ ...bid, bidder: String(bidder) })),
  }));
  const revenue = (parameters?: ModelParameters): number =>
    mean(replayAuctions(auctions, parameters ? modelOf(parameters).ranking : NO_MODEL, settings).gains);
  const rules = RANKS.map((rank) => steppedCurve(ironValues(trueValues(market, rank))));
  const signals = RANKS.map((rank) => market.signal?.(rank) ?? rank);
  const optimum = revenue(rankedBy({ signals, rules, growths: RANKS.map(() => 0), unsignalled: rules[0] }));
  return (parameters?: ModelParameters): number => 100 * (1 - revenue(parameters) / optimum);
}

/** A market's model in service, which only a refit that passes the gate replaces. */
export class Service {
  model: Awaited<ReturnType<typeof format.loadModel>> | null = null;
  private notes?: Record<string, unknown>;

  async refit(samples: ReturnType<typeof samplesOf>): Promise<ModelParameters | undefined> {
    const fit = await refit(
      format as never,
      format.learners[format.defaultLearner(settings)!] as never,
      samples,
      {
        settings,
        options: {},
        random: seededRandom(1),
        incumbent: this.model,
        incumbentNotes: this.notes,
        reportProgress() {},
        async saveCheckpoint() {},
      },
    );
    if (fit.verdict.passed) [this.model, this.notes] = [await format.loadModel(fit.artifact), fit.notes];
    return this.model?.parameters;
  }
}
