// What decided each bid's fate, for a person who has opened one auction.
import { fromMicros, toMicros } from '../../../base/money.js';
import { priceStepMicrosOf } from '../../../base/price-step.js';
import { withinSteps } from '../best-set/step-limit.js';
import { conflictTest, groupLimitOf, needsBestSet, slotsOf } from '../terms/constraints.js';
import { type RankedBid, roundWeight, weightAt } from '../terms/ranked-bid.js';
import { type Auction, competitorOf, type Settings } from '../terms/request.js';
import { admit, type Learned, type Trace } from './clear.js';
import { type Entry, winsAt } from './loser-thresholds.js';

/** A limit or a reserve, or else what put a rival ahead. `ranking` is the model's, and `rank` is unknown. */
export type Cause =
  | 'below-floor'
  | 'below-cost'
  | 'below-reserve'
  | 'bidder-limit'
  | 'group-limit'
  | 'conflict'
  | 'no-room'
  | 'price'
  | 'quality'
  | 'ranking'
  | 'tie'
  | 'rank';

export interface Loss {
  cause: Cause;
  /** The place of the bid that kept it out. */
  lostTo?: number;
  /** The lowest price that would have won, ties included. Null if none would, and absent if it was not worked out. */
  winsFrom?: number | null;
}

/** An auction with what it takes to rank its bids again. `learned` is undefined where the model's part is not known. */
export interface Replay {
  request: Auction;
  trace: Trace;
  settings: Settings;
  learned: Learned | null | undefined;
}

const UNDER_RESERVE: Cause[] = ['below-floor', 'below-cost', 'below-reserve'];

/** Returns what tells a loser's story, from its place and the first obstacle that it met. */
export function lossesIn(
  replay: Replay,
  entries: Map<number, Entry | null> | undefined,
): (place: number, obstacle: Cause) => Loss {
  const { request, trace, settings, learned } = replay;
  if (learned === undefined || !entries) return (_, cause) => ({ cause });
  const [costMicros, priceStepMicros] = [toMicros(request.cost ?? 0), priceStepMicrosOf(settings)];
  const admitted = new Map(admit(request, settings, learned).rankedBids.map((one) => [one.index, one]));
  const winners = trace.won.flatMap((place) => admitted.get(place) ?? []);
  const conflict = conflictTest(request);

  const rivalInBestSet = ({ bid }: RankedBid, obstacle: Cause): RankedBid | undefined => {
    if (obstacle === 'conflict') return winners.find((winner) => conflict(bid, winner.bid));
    return obstacle === 'rank' && winners.length === slotsOf(request) ? winners.at(-1) : undefined;
  };
  const causeOf = (place: number, obstacle: Cause): Loss => {
    const loser = admitted.get(place);
    if (!loser || UNDER_RESERVE.includes(obstacle)) return { cause: obstacle };
    const isBestSet = needsBestSet(request);
    const rival = isBestSet ? rivalInBestSet(loser, obstacle) : entries.get(place)?.steps[0]?.rival;
    if (!rival) return { cause: obstacle };
    const limit = isBestSet ? obstacle : limitShared(loser, rival, request);
    return { cause: limit === 'rank' ? edgeOf(rival, loser) : limit, lostTo: rival.index };
  };
  const winsFrom = ({ ranked, steps, thresholdMicros }: Entry): number | null => {
    if (thresholdMicros === undefined) return null;
    const winsTie = winsAt(weightAt(ranked, thresholdMicros, costMicros), steps);
    return fromMicros(thresholdMicros + (winsTie ? 0 : priceStepMicros));
  };
  return (place, obstacle) => {
    const entry = entries.get(place);
    return { ...causeOf(place, obstacle), winsFrom: entry && withinSteps(() => winsFrom(entry)) };
  };
}

/** A limit is the cause only if the bid that took the last place is under the same one. */
function limitShared({ bid }: RankedBid, { bid: rival }: RankedBid, request: Auction): Cause {
  if (competitorOf(bid) === competitorOf(rival)) return 'bidder-limit';
  return bid.group === rival.group && groupLimitOf(bid, request) < slotsOf(request) ? 'group-limit' : 'rank';
}

function edgeOf(rival: RankedBid, loser: RankedBid): Cause {
  if (rival.weight === loser.weight) return 'tie';
  const plainWorth = ({ bid, priceMicros }: RankedBid): number =>
    roundWeight((bid.quality ?? 1) * priceMicros);
  if (plainWorth(rival) <= plainWorth(loser)) return 'ranking';
  return rival.priceMicros > loser.priceMicros ? 'price' : 'quality';
}
