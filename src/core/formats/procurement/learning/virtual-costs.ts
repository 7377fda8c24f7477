/** Myerson's optimal procurement auction, for the ironed virtual costs of an estimated distribution of past bids. */
import { addToGroup } from '../../../base/groups.js';
import { Problem } from '../../../base/problem.js';
import type { Random } from '../../../base/random.js';
import { countAtMost, mean } from '../../../base/statistics.js';
import type { Learner } from '../../../contracts/learner.js';
import { byClearGain } from '../../../learning/gate.js';
import { type Samples, sliceAuctions } from '../../../samples/table.js';
import { gainsOf, plainTenders, sampledLots } from '../mechanisms/bid-log.js';
import { type CostCurve, stepCurve } from '../mechanisms/cost-curve.js';
import type { Lot, Offer } from '../mechanisms/lots.js';
import { type Curves, type Mechanism, mechanismInForce, mechanismOfCurves } from '../mechanisms/model.js';
import type { ProcurementSettings } from '../mechanisms/request.js';
import { smoothedCells } from './density.js';

/** Leaves five auctions in each fold. */
const AUCTIONS_MIN = 20;
/** Bounds the time and memory of a refit. The curve has only some 300 cells, which this many bids fill well. */
const ROWS_MAX = 200_000;
/** Each fold is one more fit. With four, each is judged on a curve from three quarters of the samples. */
const FOLDS = 4;
/** A price above all those seen ranks far behind, but a great lead in quality can still make up for it. */
const TAIL_SLOPE = 50;
/** Standard errors by which costs must follow quality before the curve does. High, as bids are not independent. */
const SLOPE_Z = 4;
/** Bounds the size of the model. The lots with most bids come first. */
const OWN_CURVES_MAX = 50;
/** With fewer bids, a lot's own density is mostly noise. */
const OWN_CURVE_BIDS_MIN = 50;
/** Chance exceeds this Kolmogorov–Smirnov statistic about once in a thousand times. */
const KS_CRITICAL_VALUE = 1.95;

/** The newest auctions that a procurement learner reads. */
export function recentAuctions(all: Samples, settings: ProcurementSettings, auctionsMin: number): Samples {
  if (settings.mechanism !== 'auto')
    throw new Problem(
      'wrong-state',
      `no model is used while mechanism is ${settings.mechanism}: set it to auto`,
    );
  const samples = plainTenders(all, settings);
  if (samples.auctionCount < auctionsMin)
    throw new Problem(
      'too-few-samples',
      `this learner needs ${auctionsMin} auctions${samples === all ? '' : ' without terms'}, and has ${samples.auctionCount}`,
    );
  const first = countAtMost(samples.starts, samples.rowCount - ROWS_MAX - 1);
  return sliceAuctions(samples, Math.min(first, samples.auctionCount - auctionsMin));
}

export function offersWithinCap(lots: Lot[]): Offer[] {
  const offers = lots.flatMap((lot) => lot.offers.filter(({ priceMicros }) => priceMicros <= lot.capMicros));
  if (offers.length > 0) return offers;
  throw new Problem('too-few-samples', 'too few sampled bids are within maxUnitPrice and the hard limits');
}

/** The least-squares slope of price on quality cost, or 0 if chance could explain it. */
function qualitySlopeOf(offers: Offer[]): number {
  const priceMean = mean(offers.map(({ priceMicros }) => priceMicros));
  const qualityMean = mean(offers.map(({ qualityMicros }) => qualityMicros));
  let [prices, qualities, products] = [0, 0, 0];
  for (const { priceMicros, qualityMicros } of offers) {
    prices += (priceMicros - priceMean) ** 2;
    qualities += (qualityMicros - qualityMean) ** 2;
    products += (priceMicros - priceMean) * (qualityMicros - qualityMean);
  }
  const varies = qualities > offers.length;
  return varies && offers.length * products ** 2 > SLOPE_Z ** 2 * prices * qualities
    ? products / qualities
    : 0;
}

function fitCurve(offers: Offer[], random: Random): CostCurve {
  const qualitySlope = qualitySlopeOf(offers);
  const costs = Float64Array.from(offers, (offer) =>
    Math.ceil(offer.priceMicros - qualitySlope * offer.qualityMicros),
  );
  const { tops, counts } = smoothedCells(costs, random);
  return { ...stepCurve(tops, counts, TAIL_SLOPE), qualitySlope };
}

function differs(own: Float64Array, all: Float64Array): boolean {
  const gapAt = (price: number): number =>
    Math.abs(countAtMost(own, price) / own.length - countAtMost(all, price) / all.length);
  return own.some(
    (price) => Math.max(gapAt(price), gapAt(price - 1)) * Math.sqrt(own.length) > KS_CRITICAL_VALUE,
  );
}

function fitCurves(lots: Lot[], random: Random): Curves {
  const pricesOf = (offers: Offer[]): Float64Array =>
    Float64Array.from(offers, ({ priceMicros }) => priceMicros).sort();
  const all = offersWithinCap(lots);
  const allPrices = pricesOf(all);
  const byLot = new Map<string, Offer[]>(lots.map(({ id }) => [id, []]));
  for (const { id, offers, capMicros } of lots)
    for (const offer of offers) if (offer.priceMicros <= capMicros) addToGroup(byLot, id, offer);
  const distinct = [...byLot]
    .filter(([, offers]) => offers.length >= OWN_CURVE_BIDS_MIN && differs(pricesOf(offers), allPrices))
    .sort(([, first], [, second]) => second.length - first.length)
    .slice(0, OWN_CURVES_MAX);
  return {
    curve: fitCurve(all, random),
    lots: distinct.map(([id, offers]) => ({ id, curve: fitCurve(offers, random) })),
  };
}

export const virtualCostLearner: Learner<ProcurementSettings, Mechanism> = {
  title: 'Scoring from past quotes',
  description:
    'Learns how to weigh price against the other attributes, from what suppliers have quoted. Lying about cost never pays.',
  async fit(samples, context) {
    const { settings, incumbent, random } = context;
    const auctions = sampledLots(recentAuctions(samples, settings, AUCTIONS_MIN), settings);
    // Savings are small beside the spread of costs, so the gate needs every auction held out once.
    const heldOutGains = new Float64Array(auctions.length);
    for (let fold = 0; fold < FOLDS; fold++) {
      context.reportProgress(fold / (FOLDS + 1), 'testing on held-out auctions');
      const curves = fitCurves(auctions.filter((_, at) => at % FOLDS !== fold).flat(), random);
      const gains = await gainsOf(
        auctions.filter((_, at) => at % FOLDS === fold),
        mechanismOfCurves(curves),
      );
      gains.forEach((gain, at) => (heldOutGains[at * FOLDS + fold] = gain));
    }
    const parameters = fitCurves(auctions.flat(), random);
    return {
      artifact: { parameters },
      notes: { auctions: auctions.length, lotsWithOwnCurve: parameters.lots.map(({ id }) => id) },
      verdict: byClearGain(heldOutGains, await gainsOf(auctions, mechanismInForce(settings, incumbent))),
    };
  },
};
