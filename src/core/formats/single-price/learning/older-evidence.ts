// Decides what becomes of the auctions from before a change of prices, by two-fold cross-validation on a mixture of two
// futures: that the change lasts, and that the old prices return.
import { AMOUNT_MAX_MICROS } from '../../../base/money.js';
import { mean } from '../../../base/statistics.js';
import { joinGains, leads } from '../../../learning/gate.js';
import { filterAuctions, type Samples, sliceAuctions } from '../../../samples/table.js';
import { auctionsOf } from '../model/replay.js';
import { BID_COLUMN, cell } from '../terms/columns.js';
import type { Auction, Settings } from '../terms/request.js';
import { bidsOf, evenDraw, gather, indicesWhere, pricesOf, thinBids } from './bids.js';
import { fairSamples, firstOfNewest, gainsOf, isCensored, newestAuctions } from './evidence.js';
import { hiddenFall, type Period } from './hidden-fall.js';
import { lastChange, outlookAfter } from './residuals.js';
import { placeOf, valueAt } from './signal-grid.js';
import { fitValues, optimalAuction, type Values } from './values.js';

/** Earlier periods are restated this far back. What lies before them is dropped. */
const PERIODS_MAX = 4;
/** Fewer bids cannot show the level of a period's prices. */
const LEVEL_BIDS_MIN = 25;
/** The share at each end that a level leaves out. */
const TRIMMED_SHARE = 0.1;
/** These two bound the time of the comparison. */
const TRAINING_BIDS_MAX = 12_000;
const HELD_OUT_BIDS_MAX = 6_000;
/** Keeping less must earn more by this many standard errors, since any of several choices might lead by luck. */
const STANDARD_ERRORS = 2;
/** On few auctions the rare lost sale may not have shown yet, so the lead must be wider. */
const STANDARD_ERRORS_ON_FEW = 3;
/** Restating would blur round prices, so bids are left as they were first if more than this share are at them. */
const ROUND_SHARE_MIN = 0.2;
/** On fewer auctions a comparison could miss that the old prices no longer serve. */
export const TELLING_AUCTIONS_MIN = 200;
/** The middle choice keeps this many older auctions for each one since the change. */
const RECENT_MULTIPLE = 2;
/** Few bids may place a change this many auctions late, and those before it would then pass for a period of their own. */
const CHANGE_PLACE_ERROR = 60;

export interface Evidence {
  olderAuctions: 'restated' | 'kept' | 'partly kept' | 'dropped';
  /** The auctions to learn from. They end with all those since the change, as they were. */
  samples: Samples;
  /** Floors hid the new prices, so the restated auctions are nearly all that there is to judge by. */
  wasFallHidden?: boolean;
}

interface History {
  samples: Samples;
  values: Values;
  residuals: Float64Array;
}

interface Fold {
  /** The held-out auctions, as they were: those since the change, and then any from before it. */
  sides: Auction[][];
  /** 1 for their rows in the whole log. */
  isHeldOut: Uint8Array;
}

/** `change` is the first auction at the present prices. */
export function evidenceAcross(history: History, change: number, settings: Settings): Evidence {
  const { samples, values } = history;
  const sinceCount = samples.auctionCount - change;
  const dropped: Evidence = { olderAuctions: 'dropped', samples: sliceAuctions(samples, change) };
  const heldOut = newestAuctions(dropped.samples, HELD_OUT_BIDS_MAX);
  const openCount = indicesWhere(heldOut.auctionCount, (auction) => !isCensored(heldOut, auction)).length;
  // Auctions under a floor cannot show that it is too high, so they would always favour the old prices.
  if (openCount < Math.min(heldOut.auctionCount, TELLING_AUCTIONS_MIN)) {
    const fallen = 2 * openCount < heldOut.auctionCount && restateHiddenFall(history, change);
    return fallen ? { olderAuctions: 'restated', samples: fallen, wasFallHidden: true } : dropped;
  }
  const { returnChance, isLarge } = outlookAfter(samples, history.residuals, change);
  // A model between prices that lie far apart suits neither, so a large change is followed in full where that is safe.
  const oldShare = isLarge ? 0 : returnChance;
  const inPresentPrices = restate(history, change, oldShare);
  if (!inPresentPrices) return dropped;
  const restated: Evidence = { olderAuctions: 'restated', samples: inPresentPrices };
  const keeping = (multiple: number): Evidence => {
    const first = Math.max(0, change - Math.round(multiple * sinceCount));
    const olderAuctions = first === 0 ? 'kept' : first === change ? 'dropped' : 'partly kept';
    return { olderAuctions, samples: sliceAuctions(samples, first) };
  };
  const kept = (RECENT_MULTIPLE * sinceCount < change ? [Infinity, RECENT_MULTIPLE] : [Infinity]).map(
    keeping,
  );
  const least = [...new Set([returnChance, oldShare])].map((share) => keeping(share / (1 - share)));
  const keepsFirst =
    values.signalled.roundPrices.share > ROUND_SHARE_MIN && sinceCount >= TELLING_AUCTIONS_MIN;
  const choices = keepsFirst ? [...kept, restated, ...least] : [restated, ...kept, ...least];
  const folds = foldsOf(samples, change, returnChance > 0);
  const gains = choices.map((choice) => heldOutGains(choice.samples, folds, settings));
  const standardErrors = sinceCount < TELLING_AUCTIONS_MIN ? STANDARD_ERRORS_ON_FEW : STANDARD_ERRORS;
  const unbeatenAt = (chance: number): Evidence[] => {
    const scores = gains.map((sides) => expectedGains(sides, chance));
    const best = scores.reduce((most, own) => (mean(own) > mean(most) ? own : most));
    return choices.filter((_, at) => !leads(best, scores[at], standardErrors));
  };
  // Where no choice serves both, the safe one that keeps least follows the change furthest.
  const safe = unbeatenAt(returnChance);
  return unbeatenAt(oldShare).find((choice) => safe.includes(choice)) ?? safe[safe.length - 1];
}

/** Each fold has half of the newest auctions since the change and, if prices may return, half of those before it. */
function foldsOf(samples: Samples, change: number, mayReturn: boolean): Fold[] {
  const { starts, auctionCount, rowCount } = samples;
  const first = Math.max(change, firstOfNewest(samples, HELD_OUT_BIDS_MAX));
  const middle = auctionCount - ((auctionCount - first) >> 1);
  return [0, 1].map((half) => {
    const isHeldOut = new Uint8Array(rowCount);
    const holdOut = (from: number, to: number, step: number): Auction[] => {
      for (let auction = from; auction < to; auction += step)
        isHeldOut.fill(1, starts[auction], starts[auction + 1]);
      const held = filterAuctions(sliceAuctions(samples, from, to), (_, at) => at % step === 0);
      return [...auctionsOf(fairSamples(held))];
    };
    const sides = [half === 0 ? holdOut(first, middle, 1) : holdOut(middle, auctionCount, 1)];
    // Older auctions alternate, so that a choice that keeps only the newest of them has some in both folds.
    if (mayReturn) sides.push(holdOut(firstOfNewest(samples, HELD_OUT_BIDS_MAX, change) + half, change, 2));
    return { sides, isHeldOut };
  });
}

/** For each side of the change, what its held-out auctions gain under the optimal auction for the bids outside their fold. */
function heldOutGains(samples: Samples, folds: Fold[], settings: Settings): Float64Array[] {
  const byFold = folds.map(({ sides, isHeldOut }) => {
    const others = bidsOf(samples, (row) => 1 - isHeldOut[isHeldOut.length - samples.rowCount + row]);
    const model = optimalAuction(fitValues(thinBids(others, TRAINING_BIDS_MAX)));
    return sides.map((auctions) => gainsOf(auctions, model, settings));
  });
  return byFold[0].map((_, side) => joinGains(byFold.map((sides) => sides[side])));
}

/** What each held-out auction adds to the expected gain of a later one. */
function expectedGains([since, before]: Float64Array[], returnChance: number): Float64Array {
  if (returnChance === 0) return since;
  return joinGains([
    since.map((gain) => (gain * (1 - returnChance)) / since.length),
    before.map((gain) => (gain * returnChance) / before.length),
  ]);
}

/**
 * Multiplies each earlier period's prices by the ratio of the present level to its own, as a price index does. An even
 * sample of auctions stays as it was, `oldShare` of the result, to stand for a return of the old prices.
 */
function restate(
  { samples, values, residuals }: History,
  change: number,
  oldShare: number,
): Samples | undefined {
  const { starts } = samples;
  const present = logLevelOf(sliceAuctions(samples, change), values);
  const factors = new Float64Array(samples.rowCount).fill(1);
  let first = change;
  for (let period = 0; period < PERIODS_MAX && first > 0; period++) {
    const from = lastChange(sliceAuctions(samples, 0, first), residuals.subarray(0, starts[first]));
    const factor = Math.exp(present - logLevelOf(sliceAuctions(samples, from, first), values));
    if (!Number.isFinite(factor)) break;
    factors.fill(factor, starts[from], starts[first]);
    first = from;
  }
  const unchangedShare = (oldShare * (samples.auctionCount - first)) / (change - first);
  // The square keeps this draw apart from the one that thins bids.
  for (let auction = first; auction < change; auction++)
    if (evenDraw(auction * auction) < unchangedShare) factors.fill(1, starts[auction], starts[auction + 1]);
  return first === change ? undefined : sliceAuctions(multiplied(samples, factors), first);
}

/** Where floors hide the new prices, the few bids that are heard would make a poor model on their own. */
function restateHiddenFall({ samples, values, residuals }: History, change: number): Samples | undefined {
  const end = Math.max(0, change - CHANGE_PLACE_ERROR);
  const first = lastChange(sliceAuctions(samples, 0, end), residuals.subarray(0, samples.starts[end]));
  const periodOf = (own: Samples): Period => ({ samples: own, openLogs: openLogsOf(own, values) });
  const before = newestAuctions(sliceAuctions(samples, first, end), HELD_OUT_BIDS_MAX);
  const factor = hiddenFall(periodOf(before), periodOf(sliceAuctions(samples, change)));
  if (factor === undefined) return undefined;
  const factors = new Float64Array(samples.rowCount).fill(1).fill(factor, 0, samples.starts[change]);
  return sliceAuctions(multiplied(samples, factors), first);
}

function multiplied(samples: Samples, factors: Float64Array): Samples {
  const numbers = new Map(samples.numbers);
  for (const name of [BID_COLUMN.price, BID_COLUMN.floorInForce]) {
    const restated = numbers
      .get(name)
      ?.map((micros, row) => Math.min(Math.round(micros * factors[row]), AMOUNT_MAX_MICROS));
    if (restated) numbers.set(name, restated);
  }
  return { ...samples, numbers };
}

/** The trimmed mean of the logarithm of each price over its signal's level. NaN where floors hid nearly all of them. */
function logLevelOf(period: Samples, values: Values): number {
  const logs = openLogsOf(period, values).sort();
  const trimmed = Math.floor(TRIMMED_SHARE * logs.length);
  return logs.length < LEVEL_BIDS_MIN ? NaN : mean(logs.subarray(trimmed, logs.length - trimmed));
}

function openLogsOf(period: Samples, { signalled, unsignalled }: Values): Float64Array {
  const open = filterAuctions(period, (_, auction) => !isCensored(period, auction));
  const [prices, signals] = [pricesOf(open), open.numbers.get(BID_COLUMN.signal)];
  return gather(
    indicesWhere(open.rowCount, (row) => prices[row] > 0),
    (row) => {
      const signal = cell(signals, row, NaN);
      const { grid, levels } = Number.isNaN(signal) ? unsignalled : signalled;
      return Math.log(prices[row] / valueAt(levels, placeOf(grid.nodes, signal)));
    },
  );
}
