// The default learner: model selection by held-out revenue, between Myerson's auction for estimated values and
// plainer floors. Those win where the bids in an auction move together, which makes Myerson's reserves too high.
import type { FitContext, Verdict } from '../../../contracts/learner.js';
import {
  byGainOnUnseen,
  byNonInferiority,
  bySellThrough,
  HELD_OUT_AUCTIONS_MIN,
  type SellThrough,
  unseenAuctionCount,
} from '../../../learning/gate.js';
import { type Samples, sliceAuctions } from '../../../samples/table.js';
import type { ModelParameters } from '../model/model.js';
import type { Replayed } from '../model/replay.js';
import { BID_COLUMN, truthfulAuctions } from '../terms/columns.js';
import type { Settings } from '../terms/request.js';
import { gather, pricesOf } from './bids.js';
import { candidatesFor } from './candidates.js';
import {
  fairAuctions,
  filledShareOf,
  isCensored,
  newestAuctions,
  underFloorsInForce,
  valueSamples,
} from './evidence.js';
import { standingBidsIn } from './standing-bids.js';
import { CrossValidation, HELD_OUT_SHARE } from './cross-validation.js';
import { diagnose } from './diagnosis.js';

/** A prior of this many auctions in a slump and as many outside one, so that its weight fades as the log grows. */
const SLUMP_AUCTIONS = 60;

/** Only the newest bids are searched for standing ones, which bounds the time and follows a change of habit. */
const STANDING_BIDS_EXAMINED = 20_000;

export interface AutoFit {
  parameters: ModelParameters;
  notes: Record<string, unknown>;
  /** Against plain second price. */
  verdict: Verdict;
  /** The newest auctions, and what the chosen candidate gained on each when fitted only to earlier ones. */
  heldOut: Replayed & { samples: Samples };
}

export interface ScreenedFit extends AutoFit {
  /** The newest auctions that it learned from, without the bids that were set aside. */
  learnedFrom: Samples;
  biddersSetAside: string[];
  hasStandingBids: boolean;
}

/** The default learner. It chooses among candidates on later auctions, and fits the winner to all current ones. */
export function fitAuto(given: Samples, settings: Settings): ScreenedFit {
  const samples = valueSamples(given, settings);
  const standing = standingBidsIn(newestAuctions(samples, STANDING_BIDS_EXAMINED)) !== 'none';
  const {
    samples: current,
    presentCount,
    judgingCount,
    olderAuctions,
    wasFallHidden,
    values,
    correlation,
    areBidsIndependent,
    biddersSetAside,
  } = diagnose(samples, settings, standing);
  // Correlated bids or a change in prices show that goods differ in ways that the signal misses, so later ones may be cheaper.
  const areGoodsMixed = !areBidsIndependent || (presentCount < samples.auctionCount && !wasFallHidden);
  const options = {
    hasStandingBids: standing,
    slumpChance: areGoodsMixed ? SLUMP_AUCTIONS / (2 * SLUMP_AUCTIONS + presentCount) : 0,
  };
  const validation = new CrossValidation(current, settings, options, judgingCount);
  const { name, verdict } = validation.choose(areBidsIndependent);
  const { gains, filled } = validation.replayUnderFloors(name);
  // The model in service is met only at the present prices, and never on the auctions that showed the change first.
  const first = Math.max(
    0,
    gains.length - (olderAuctions ? Math.floor(HELD_OUT_SHARE * presentCount) : Infinity),
  );
  const shapes = values?.signalled.components.map(({ component, weight }) => [
    component.alignment.shape,
    round(weight),
  ]);
  return {
    parameters: candidatesFor(current, settings, { ...options, values })(name),
    verdict,
    learnedFrom: current,
    hasStandingBids: standing,
    biddersSetAside,
    heldOut: {
      samples: underFloorsInForce(sliceAuctions(validation.heldOut, first)),
      gains: gains.subarray(first),
      filled: filled.subarray(first),
    },
    notes: {
      chosen: name,
      heldOutGains: validation.meanGains(),
      auctionsUsed: current.auctionCount,
      auctionsBeforePricesChanged: samples.auctionCount - presentCount,
      ...(olderAuctions && { olderAuctions }),
      bidsSetAside:
        bidCountOf(sliceAuctions(samples, samples.auctionCount - current.auctionCount)) - bidCountOf(current),
      biddersSetAside,
      standingBids: standing,
      losingBidsInferred: given.numbers.has(BID_COLUMN.bidCount) && !samples.numbers.has(BID_COLUMN.bidCount),
      ...(shapes && { bidCorrelation: round(correlation), shapes: Object.fromEntries(shapes) }),
    },
  };
}

function bidCountOf(samples: Samples): number {
  return pricesOf(samples).reduce((count, price) => count + Number(price >= 0), 0);
}

function round(share: number): number {
  return Number(share.toFixed(2));
}

function sellThroughOf(heldOut: Samples, { gains, filled }: Replayed): SellThrough {
  return { gains, soldShare: filledShareOf(heldOut, filled) };
}

/** The verdict against whatever is in service. `incumbent` is that model's replay of `fit.heldOut.samples`. */
export function judgeAuto(
  { verdict, heldOut }: AutoFit,
  incumbent: Replayed,
  samples: Samples,
  context: Pick<FitContext<Settings, unknown>, 'settings' | 'incumbent' | 'incumbentNotes'>,
): Verdict {
  if (!context.incumbent) return verdict;
  const sellsMore = bySellThrough(
    sellThroughOf(heldOut.samples, heldOut),
    sellThroughOf(heldOut.samples, incumbent),
    context.settings.minSellThrough ?? 0,
  );
  if (sellsMore.passed) return sellsMore;
  const unseen = unseenAuctionCount(truthfulAuctions(samples), context);
  if (unseen < HELD_OUT_AUCTIONS_MIN) return byGainOnUnseen(heldOut.gains, incumbent.gains, unseen, verdict);
  const fair = fairAuctions(heldOut.samples, heldOut.samples.auctionCount - unseen);
  const pick = (gains: Float64Array): Float64Array => gather(fair, (auction) => gains[auction]);
  const overIncumbent = byGainOnUnseen(pick(heldOut.gains), pick(incumbent.gains), unseen, verdict);
  const hasCensoring = fair.some((auction) => isCensored(heldOut.samples, auction));
  return verdict.passed && hasCensoring ? byNonInferiority(overIncumbent) : overIncumbent;
}
