import { estimateMean, Z_95 } from '../../../base/statistics.js';
import type { FitContext, Verdict } from '../../../contracts/learner.js';
import { HELD_OUT_AUCTIONS_MIN, judge, judgeSuccessor, unseenAuctionCount } from '../../../learning/gate.js';
import { type Samples, sliceAuctions } from '../../../samples/table.js';
import type { ModelParameters } from '../model/model.js';
import { BID_COLUMN, truthfulAuctions } from '../terms/columns.js';
import type { Settings } from '../terms/request.js';
import { bidsOf, gather } from './bids.js';
import { candidatesFor } from './candidates.js';
import { fairAuctions, isCensored, underFloorsInForce, valueSamples } from './evidence.js';
import { correlationOf, lastChange, residualsOf } from './residuals.js';
import { hasStandingBids } from './standing-bids.js';
import { Trials } from './trials.js';
import { fitValues, type Values } from './values.js';

/** A slump is allowed for as if this many auctions of one had been seen. */
const SLUMP_AUCTIONS = 60;

export interface AutoFit {
  parameters: ModelParameters;
  notes: Record<string, unknown>;
  /** Against plain second price. */
  verdict: Verdict;
  /** The newest auctions, and what the chosen candidate gained on each when fitted only to earlier ones. */
  heldOut: { samples: Samples; gains: Float64Array };
}

interface Survey {
  /** The auctions since prices last changed. */
  current: Samples;
  values?: Values;
  correlation: number;
  areBidsIndependent: boolean;
}

/** Fits the values, and checks them against the two things that the theory assumes: one era, and independence. */
function survey(samples: Samples): Survey {
  let current = samples;
  let values = fitValues(bidsOf(current));
  let residuals = values && residualsOf(current, values);
  const change = residuals ? lastChange(current, residuals) : 0;
  if (change > 0) {
    current = sliceAuctions(samples, change);
    values = fitValues(bidsOf(current));
    residuals = values && residualsOf(current, values);
  }
  const { correlation, isClear } = residuals
    ? correlationOf(current, residuals)
    : { correlation: 0, isClear: false };
  return { current, values, correlation, areBidsIndependent: !isClear };
}

/** The default learner. It chooses among candidates on later auctions, and fits the winner to all current ones. */
export function fitAuto(given: Samples, settings: Settings): AutoFit {
  const samples = valueSamples(given, settings);
  const standing = hasStandingBids(samples);
  const { current, values, correlation, areBidsIndependent }: Survey = standing
    ? { current: samples, correlation: 0, areBidsIndependent: false }
    : survey(samples);
  // Goods that differ in ways the signal misses may differ again, and a short log has seen few of those ways.
  const areGoodsMixed = !areBidsIndependent || current !== samples;
  const options = {
    hasStandingBids: standing,
    slumpChance: areGoodsMixed ? SLUMP_AUCTIONS / (2 * SLUMP_AUCTIONS + current.auctionCount) : 0,
  };
  const trials = new Trials(current, settings, options);
  const { name, verdict } = trials.choose(areBidsIndependent);
  const shapes = values?.signalled.accounts.map(({ account, weight }) => [
    account.alignment.shape,
    round(weight),
  ]);
  return {
    parameters: candidatesFor(current, settings, { ...options, values })(name),
    verdict,
    heldOut: { samples: underFloorsInForce(trials.heldOut), gains: trials.gainsUnderFloors(name) },
    notes: {
      chosen: name,
      heldOutGains: trials.meanGains(),
      auctionsUsed: current.auctionCount,
      auctionsBeforePricesChanged: samples.auctionCount - current.auctionCount,
      standingBids: standing,
      losingBidsInferred: given.numbers.has(BID_COLUMN.bidCount) && !samples.numbers.has(BID_COLUMN.bidCount),
      ...(shapes && { bidCorrelation: round(correlation), shapes: Object.fromEntries(shapes) }),
    },
  };
}

function round(share: number): number {
  return Number(share.toFixed(2));
}

/** Whether a replay clearly falls short of selling this share, going by the auctions that gained anything. */
function sellsTooLittle(heldOut: Samples, gains: Float64Array, share: number): boolean {
  const sold = estimateMean(gather(fairAuctions(heldOut), (auction) => Number(gains[auction] > 0)));
  return sold.mean + Z_95 * sold.standardError < share;
}

/** The verdict against whatever is in service. `incumbentGains` are the model's on `fit.heldOut.samples`. */
export function judgeAuto(
  { verdict, heldOut }: AutoFit,
  incumbentGains: Float64Array,
  samples: Samples,
  context: Pick<FitContext<Settings, unknown>, 'settings' | 'incumbent' | 'incumbentNotes'>,
): Verdict {
  if (!context.incumbent) return verdict;
  const { minSellThrough = 0 } = context.settings;
  if (
    sellsTooLittle(heldOut.samples, incumbentGains, minSellThrough) &&
    !sellsTooLittle(heldOut.samples, heldOut.gains, minSellThrough)
  ) {
    const reason = 'it meets minSellThrough on held-out auctions, which the model in service does not';
    return { ...judge(heldOut.gains, incumbentGains), passed: true, reason };
  }
  // A candidate that has proved itself need only be ahead, since its final fit has the newest samples as well.
  const standardErrors = verdict.passed ? 0 : 1;
  const unseen = unseenAuctionCount(truthfulAuctions(samples), context);
  if (unseen < HELD_OUT_AUCTIONS_MIN)
    return judgeSuccessor(heldOut.gains, incumbentGains, unseen, standardErrors);
  const fair = fairAuctions(heldOut.samples, heldOut.samples.auctionCount - unseen);
  const pick = (gains: Float64Array): Float64Array => gather(fair, (auction) => gains[auction]);
  const judged = judge(pick(heldOut.gains), pick(incumbentGains), standardErrors);
  const isNoWorse = judged.candidateGain >= judged.incumbentGain - 2 * judged.standardError;
  const isBlind = verdict.passed && fair.some((auction) => isCensored(heldOut.samples, auction));
  if (judged.passed || !isBlind || !isNoWorse) return judged;
  // No replay can show the worth of a lower floor, so asking for a gain would let floors only ever rise.
  return {
    ...judged,
    passed: true,
    reason: 'it was not clearly worse above the floors in force, and no bids were heard below them',
  };
}
