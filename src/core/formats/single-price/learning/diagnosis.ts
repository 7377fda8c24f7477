// Fits values to the bids that can be trusted, and checks them against the theory: steady prices and independent bids.
import { COLUMN, type Samples, sliceAuctions } from '../../../samples/table.js';
import { bidsOf, withoutBids } from './bids.js';
import { outlyingBidders, withBusyBiddersThinned } from './influence.js';
import { withoutOutliers } from './outliers.js';
import { correlationOf, lastChange, residualsOf } from './residuals.js';
import { standingBidsOf } from './standing-bids.js';
import { fitValues, type Values } from './values.js';

interface Screened {
  /** The same auctions, without the bids that are set aside. */
  samples: Samples;
  values?: Values;
  residuals?: Float64Array;
  biddersSetAside: string[];
}

export interface Diagnosis extends Screened {
  correlation: number;
  areBidsIndependent: boolean;
}

/** Its samples are the auctions since prices last changed. */
export function diagnose(samples: Samples, hasStandingBids: boolean): Diagnosis {
  const whole = screen(samples, hasStandingBids);
  const change = whole.residuals ? lastChange(whole.samples, whole.residuals) : 0;
  const current = change > 0 ? screen(sliceAuctions(samples, change), hasStandingBids) : whole;
  const { correlation, isClear } = current.residuals
    ? correlationOf(current.samples, current.residuals)
    : { correlation: 0, isClear: false };
  return { ...current, correlation, areBidsIndependent: !isClear && !hasStandingBids };
}

function screen(given: Samples, hasStandingBids: boolean): Screened {
  const fitted = (samples: Samples, biddersSetAside: string[] = []): Screened => {
    const values = fitValues(hasStandingBids ? standingBidsOf(samples) : bidsOf(samples));
    return { samples, values, residuals: values && residualsOf(samples, values), biddersSetAside };
  };
  const plausible = withoutOutliers(given);
  // A standing bid is always unlike the rest, so there each bidder's weight is capped instead.
  if (hasStandingBids) return fitted(withBusyBiddersThinned(plausible));
  const first = fitted(plausible);
  const outlying = first.residuals ? outlyingBidders(plausible, first.residuals) : [];
  const bidders = given.labels.get(COLUMN.bidder);
  if (!bidders || outlying.length === 0) return first;
  return fitted(
    withoutBids(plausible, (row) => outlying.includes(bidders.codes[row])),
    outlying.map((code) => bidders.values[code - 1]),
  );
}
