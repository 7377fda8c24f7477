import type { BaseSettings } from '../format.js';
import { avalanche } from '../hash.js';
import { toMicros } from '../money.js';
import { COLUMN, labelAt, type Samples } from '../samples/table.js';
import { BID_COLUMN, cell } from './columns.js';
import type { SingleParameterModel } from './model.js';
import type { PriceRule, Ranking } from './ranking.js';
import { ReserveRule } from './rules.js';

const ROUNDING = 2 * Number.EPSILON;
const NO_RESERVE = new ReserveRule(0);

/** Plain second price. */
export const NO_MODEL: Ranking = { ruleFor: () => NO_RESERVE };

export function rankingInForce(settings: BaseSettings, model: SingleParameterModel | null): Ranking {
  if (!model) return NO_MODEL;
  return settings.format === 'myerson' ? model.ranking : model.reserves;
}

export interface Replayed {
  /** The seller's profit in each auction, weighted by quality. */
  gains: Float64Array;
  /** How many auctions had a winner. */
  sold: number;
}

interface Contender {
  rule: PriceRule;
  price: number;
  bidder: number;
  quality: number;
  weight: number;
  tieRank: number;
}

/**
 * Clears sampled auctions straight from their columns, taking each price as a value. It knows slots, qualities,
 * costs and floors, which is all that samples record of an auction.
 */
export function replayRanking(samples: Samples, ranking: Ranking, marketFloorMicros: number): Replayed {
  const { starts, numbers } = samples;
  const prices = numbers.get(BID_COLUMN.price)!;
  const [signals, qualities] = [numbers.get(BID_COLUMN.signal), numbers.get(BID_COLUMN.quality)];
  const [slotCounts, costs] = [numbers.get(BID_COLUMN.slots), numbers.get(BID_COLUMN.cost)];
  const sellerFloors = numbers.get(BID_COLUMN.sellerFloor);
  const bidders = samples.labels.get(COLUMN.bidder);
  const gains = new Float64Array(samples.auctionCount);
  let sold = 0;
  for (let auction = 0; auction < samples.auctionCount; auction++) {
    const first = starts[auction];
    const slots = cell(slotCounts, first, 1);
    const cost = cell(costs, first, 0);
    const floor = Math.max(marketFloorMicros, cell(sellerFloors, first, 0));
    const leaders: Contender[] = [];
    for (let row = first; row < starts[auction + 1]; row++) {
      const rule = ranking.ruleFor(cell(signals, row, NaN), labelAt(bidders, row) ?? '');
      if (prices[row] < floor || prices[row] < rule.reserveMicros) continue;
      const quality = cell(qualities, row, 1);
      const weight = quality * rule.score(prices[row]);
      if (weight < cost || quality === 0) continue;
      const tieRank = avalanche(prices[first] + auction + (row - first) * 0x9e3779b9);
      admit(
        leaders,
        { rule, price: prices[row], bidder: bidders?.codes[row] ?? 0, quality, weight, tieRank },
        slots + 1,
      );
    }
    const runnerUp = leaders.length > slots ? leaders.pop() : undefined;
    for (const { rule, price, quality, weight, tieRank } of leaders) {
      const strictly = runnerUp !== undefined && runnerUp.tieRank < tieRank && runnerUp.weight < weight;
      // Dividing by the quality rounds, which must not carry the score across a flat piece of the curve.
      const toBeat = ((runnerUp?.weight ?? cost) / quality) * (strictly ? 1 + ROUNDING : 1 - ROUNDING);
      const threshold = Math.min(price, rule.lowestPriceMicros(toBeat, strictly));
      gains[auction] += quality * Math.max(floor, threshold) - cost;
    }
    if (leaders.length > 0) sold++;
  }
  return { gains, sold };
}

function outranks(one: Contender, other: Contender): boolean {
  return one.weight > other.weight || (one.weight === other.weight && one.tieRank < other.tieRank);
}

/** Keeps the best `room` contenders in order, one for each named bidder. */
function admit(leaders: Contender[], contender: Contender, room: number): void {
  let at = 0;
  while (at < leaders.length && (contender.bidder === 0 || leaders[at].bidder !== contender.bidder)) at++;
  if (at === room) at--;
  if (at < leaders.length && !outranks(contender, leaders[at])) return;
  for (; at > 0 && outranks(contender, leaders[at - 1]); at--) leaders[at] = leaders[at - 1];
  leaders[at] = contender;
}

/** The format's `replay`, for `myerson` and `second-price`. An auction of shaded bids counts as no gain. */
export async function replay(
  samples: Samples,
  settings: BaseSettings,
  model: SingleParameterModel | null,
): Promise<Float64Array> {
  if (samples.auctionCount === 0) return new Float64Array();
  const { gains } = replayRanking(samples, rankingInForce(settings, model), toMicros(settings.floor));
  const pricing = samples.labels.get(COLUMN.pricing);
  return gains.map((gain, auction) =>
    labelAt(pricing, samples.starts[auction]) === 'first-price' ? 0 : gain,
  );
}
