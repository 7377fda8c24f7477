import { fromMicros } from '../../../base/money.js';
import { COLUMN, labelAt, type Samples } from '../../../samples/table.js';
import { clearAuction } from '../clearing/clear.js';
import { BID_COLUMN, cell } from '../terms/columns.js';
import type { Ranking } from '../terms/ranking.js';
import type { Auction, Bid, Settings } from '../terms/request.js';
import { ReserveRule } from '../terms/rules.js';
import type { SinglePriceModel } from './model.js';
import { gainOncePaced } from './paced-gain.js';
import { signalledBy } from './signal-model.js';

const NO_RESERVE = new ReserveRule(0);

/** Plain second price. */
export const NO_MODEL: Ranking = { ruleFor: () => NO_RESERVE };

export function rankingInForce(settings: Settings, model: SinglePriceModel | null): Ranking {
  if (!model) return NO_MODEL;
  return settings.format === 'myerson' ? model.ranking : model.reserves;
}

/** Turns sampled auctions back into requests, one at a time, taking each price as a value. */
export function* auctionsOf(samples: Samples): Generator<Auction> {
  const { starts, numbers, labels } = samples;
  const [prices, signals] = [numbers.get(BID_COLUMN.price), numbers.get(BID_COLUMN.signal)];
  const [qualities, floors] = [numbers.get(BID_COLUMN.quality), numbers.get(BID_COLUMN.sellerFloor)];
  const [slots, costs] = [numbers.get(BID_COLUMN.slots), numbers.get(BID_COLUMN.cost)];
  const [wins, limits] = [numbers.get(BID_COLUMN.winsPerBidder), numbers.get(BID_COLUMN.groupLimit)];
  const [bidders, seats] = [labels.get(COLUMN.bidder), labels.get(BID_COLUMN.seat)];
  const [groups, positions] = [labels.get(BID_COLUMN.group), labels.get(BID_COLUMN.positions)];
  const pacings = numbers.get(BID_COLUMN.pacing);
  for (let auction = 0; auction < samples.auctionCount; auction++) {
    const first = starts[auction];
    const bids: Bid[] = [];
    let groupLimits: [string, number][] | undefined;
    for (let row = first; prices && row < starts[auction + 1]; row++) {
      if (Number.isNaN(prices[row])) continue;
      const group = labelAt(groups, row);
      if (group !== undefined) (groupLimits ??= []).push([group, cell(limits, row, Infinity)]);
      bids.push({
        bidder: labelAt(bidders, row) ?? `\n${row - first}`,
        price: fromMicros(prices[row]),
        signal: signals && !Number.isNaN(signals[row]) ? signals[row] : undefined,
        quality: cell(qualities, row, 1),
        floor: fromMicros(cell(floors, row, 0)),
        seat: labelAt(seats, row),
        group,
        pacing: cell(pacings, row, 0) || undefined,
      });
    }
    const weights = labelAt(positions, first);
    yield {
      id: String(auction),
      bids,
      slots: cell(slots, first, 1),
      cost: fromMicros(cell(costs, first, 0)),
      positions: weights === undefined ? undefined : (JSON.parse(weights) as number[]),
      winsPerBidder: cell(wins, first, 1),
      groupLimits: groupLimits && Object.fromEntries(groupLimits),
    };
  }
}

export interface Replayed {
  /** The seller's profit in each auction, weighted by quality. */
  gains: Float64Array;
  /** How many slots each auction filled. */
  filled: Float64Array;
}

/** Clears auctions as the service would, but always by thresholds, since their prices are taken as values. */
export function replayAuctions(auctions: Iterable<Auction>, ranking: Ranking, settings: Settings): Replayed {
  const truthful = settings.format === 'myerson' ? settings : { ...settings, format: 'second-price' };
  const learned = ranking === NO_MODEL ? null : { ranking };
  const gains: number[] = [];
  const filled: number[] = [];
  for (const auction of auctions) {
    const { gainMicros, trace } = clearAuction(auction, truthful, learned);
    const isPaced = learned && auction.bids.some(({ pacing }) => pacing !== undefined);
    gains.push(
      isPaced ? gainOncePaced(auction, trace, clearAuction(auction, truthful, null).trace) : gainMicros,
    );
    filled.push(trace.won.length);
  }
  return { gains: Float64Array.from(gains), filled: Float64Array.from(filled) };
}

export function replayRanking(samples: Samples, ranking: Ranking, floorMicros: number): Replayed {
  return replayAuctions(auctionsOf(samples), ranking, { format: 'myerson', floor: fromMicros(floorMicros) });
}

export async function replayModel(
  samples: Samples,
  settings: Settings,
  model: SinglePriceModel | null,
): Promise<Replayed> {
  const auctions = auctionsOf(await signalledBy(model?.signalModel, samples));
  return replayAuctions(auctions, rankingInForce(settings, model), settings);
}

/** The format's `replay`, for `myerson` and `second-price`. An auction of shaded bids counts as no gain. */
export async function replay(
  samples: Samples,
  settings: Settings,
  model: SinglePriceModel | null,
): Promise<Float64Array> {
  const { gains } = await replayModel(samples, settings, model);
  const pricing = samples.labels.get(COLUMN.pricing);
  return gains.map((gain, auction) =>
    labelAt(pricing, samples.starts[auction]) === 'first-price' ? 0 : gain,
  );
}
