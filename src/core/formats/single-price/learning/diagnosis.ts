// Fits values to the bids that can be trusted, and checks them against the theory: steady prices and independent bids.
import { COLUMN, type Samples, sliceAuctions } from '../../../samples/table.js';
import { BID_COLUMN } from '../terms/columns.js';
import type { Settings } from '../terms/request.js';
import { bidsOf, pricesOf, withoutBids } from './bids.js';
import { outlyingBidders, withBusyBiddersThinned } from './influence.js';
import { type Evidence, evidenceAcross, TELLING_AUCTIONS_MIN } from './older-evidence.js';
import { withoutOutliers } from './outliers.js';
import { correlationOf, lastChange, residualsOf } from './residuals.js';
import { isRiseInFiles, startOfSteepRise } from './rises.js';
import { doBidsOutlast, standingBidsOf } from './standing-bids.js';
import { fitValues, type Values } from './values.js';

interface Screened {
  /** The same auctions, without the bids that are set aside. */
  samples: Samples;
  values?: Values;
  residuals?: Float64Array;
  biddersSetAside: string[];
}

export interface Diagnosis extends Screened {
  /** How many of the newest auctions are at the present prices. Any before them may have been restated. */
  presentCount: number;
  /** How many of the newest auctions may choose among candidates, if not all. */
  judgingCount?: number;
  olderAuctions?: Evidence['olderAuctions'];
  wasFallHidden?: boolean;
  correlation: number;
  areBidsIndependent: boolean;
}

export function diagnose(samples: Samples, settings: Settings, hasStandingBids: boolean): Diagnosis {
  const whole = screen(samples, hasStandingBids);
  const moved = whole.residuals ? lastChange(whole.samples, whole.residuals) : 0;
  const isFromFile = (row: number): boolean => samples.numbers.get(COLUMN.traffic)![row] !== 1;
  if (moved > 0 && isRiseInFiles(whole.samples, whole.residuals!, moved)) {
    const trusted = withoutBids(samples, (row) => row >= samples.starts[moved] && isFromFile(row));
    return diagnose(trusted, settings, hasStandingBids);
  }
  const step = Math.max(moved, startOfSteepRise(samples, whole.samples));
  // Where the same bids still stand, only their signals or their turnout have moved.
  const change = step > 0 && hasStandingBids && doBidsOutlast(samples, step) ? 0 : step;
  const current: Screened & Pick<Diagnosis, 'judgingCount'> =
    change > 0 ? acrossChange(samples, whole, change, settings, hasStandingBids) : whole;
  const first = current.samples.auctionCount - (current.judgingCount ?? current.samples.auctionCount);
  const { correlation, isClear } = current.residuals
    ? correlationOf(
        sliceAuctions(current.samples, first),
        current.residuals.subarray(current.samples.starts[first]),
      )
    : { correlation: 0, isClear: false };
  return {
    ...current,
    presentCount: samples.auctionCount - change,
    correlation,
    areBidsIndependent: !isClear && !hasStandingBids,
  };
}

function acrossChange(
  given: Samples,
  whole: Screened,
  change: number,
  settings: Settings,
  hasStandingBids: boolean,
): Screened & Pick<Diagnosis, 'olderAuctions' | 'judgingCount' | 'wasFallHidden'> {
  const present = screen(sliceAuctions(given, change), hasStandingBids);
  const { values, residuals } = whole;
  // Standing bids from before a change have been replaced by those after it.
  if (hasStandingBids || !values || !residuals) return { ...present, olderAuctions: 'dropped' };
  const prices = pricesOf(whole.samples).slice();
  prices.set(pricesOf(present.samples), given.starts[change]);
  const joined = { ...given, numbers: new Map(given.numbers).set(BID_COLUMN.price, prices) };
  const { samples, olderAuctions, wasFallHidden } = evidenceAcross(
    { samples: joined, values, residuals },
    change,
    settings,
  );
  if (olderAuctions === 'dropped') return { ...present, olderAuctions };
  const biddersSetAside = [...new Set([...whole.biddersSetAside, ...present.biddersSetAside])];
  // Restating mends the level of prices, but not how an auction's bids move together, on which the choice turns.
  const { auctionCount } = present.samples;
  const isCorrelated = present.residuals && correlationOf(present.samples, present.residuals).isClear;
  const judgingCount =
    !wasFallHidden && (isCorrelated || auctionCount >= TELLING_AUCTIONS_MIN) ? auctionCount : undefined;
  return { ...fitted(samples, false), biddersSetAside, olderAuctions, judgingCount, wasFallHidden };
}

function fitted(samples: Samples, hasStandingBids: boolean): Screened {
  const values = fitValues(hasStandingBids ? standingBidsOf(samples) : bidsOf(samples));
  return { samples, values, residuals: values && residualsOf(samples, values), biddersSetAside: [] };
}

function screen(given: Samples, hasStandingBids: boolean): Screened {
  const plausible = withoutOutliers(given);
  // A standing bid is always unlike the rest, so there each bidder's weight is capped instead.
  if (hasStandingBids) return fitted(withBusyBiddersThinned(plausible), true);
  const first = fitted(plausible, false);
  const outlying = first.residuals ? outlyingBidders(plausible, first.residuals) : [];
  const bidders = given.labels.get(COLUMN.bidder);
  if (!bidders || outlying.length === 0) return first;
  const others = withoutBids(plausible, (row) => outlying.includes(bidders.codes[row]));
  return { ...fitted(others, false), biddersSetAside: outlying.map((code) => bidders.values[code - 1]) };
}
