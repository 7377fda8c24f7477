// Myerson's optimal auction for estimated values, with separate models for bids with and without a signal.
import type { ModelParameters } from '../model/model.js';
import { type Bids, filterBids, thinBids } from './bids.js';
import { rankedBy, SECOND_PRICE } from './curves.js';
import { fitValueModel, type ValueModel } from './value-model.js';
import { virtualValueBands } from './virtual-values.js';

/** Fewer bids cannot show the shape of a distribution, and give second price. */
const BIDS_MIN = 10;
/** With fewer bids of its own than this, a kind of bid borrows the model of all bids. */
const OWN_MODEL_BIDS_MIN = 100;
/** That borrowed model is seldom used, so its time is bounded. */
const POOLED_BIDS_MAX = 10_000;

/** The values of bids with a signal and of those without, since its absence can itself be telling. */
export interface Values {
  signalled: ValueModel;
  unsignalled: ValueModel;
}

export function fitValues(bids: Bids): Values | undefined {
  if (bids.count < BIDS_MIN) return undefined;
  const withSignal = filterBids(bids, (row) => !Number.isNaN(bids.signals[row]));
  const hasOwn = bids.count - withSignal.count >= OWN_MODEL_BIDS_MIN;
  const without = hasOwn
    ? filterBids(bids, (row) => Number.isNaN(bids.signals[row]))
    : thinBids(bids, POOLED_BIDS_MAX);
  const unsignalled = fitValueModel(without, false);
  if (withSignal.count >= Math.min(OWN_MODEL_BIDS_MIN, bids.count / 2))
    return { signalled: fitValueModel(withSignal, true), unsignalled };
  return {
    signalled: hasOwn && withSignal.count > 0 ? fitValueModel(bids, false) : unsignalled,
    unsignalled,
  };
}

/** Myerson's auction for these values. */
export function optimalAuction(values: Values | undefined): ModelParameters {
  return values ? rankedBy(virtualValueBands(values.signalled, values.unsignalled)) : SECOND_PRICE;
}
