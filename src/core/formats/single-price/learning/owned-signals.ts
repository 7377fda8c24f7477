// Cross-fitting for standing bids. A signal that only one bidder has would otherwise be priced from that bidder's own bid.
import { getOrCreate } from '../../../base/groups.js';
import { COLUMN, type Samples } from '../../../samples/table.js';
import { blindPartOf, type ModelParameters } from '../model/model.js';
import { BID_COLUMN } from '../terms/columns.js';
import { newestAuctions } from './evidence.js';
import { standingBidsOf, standingWeights } from './standing-bids.js';
import { fitValues, optimalAuction } from './values.js';

/** With more parts, their reserves for nearly equal signals lie closer together, but each part costs a fit. */
const PARTS = 6;
/** Only the newest bids are searched for owners, which bounds the time. */
const BIDS_EXAMINED = 20_000;
/** A signal is a bidder's own once it has had it this often, and nobody else has. Fewer could be chance. */
const SIGHTINGS_MIN = 3;
/** Bounds the size of a model. The signals that are seen most often come first. */
const SIGNALS_MAX = 2_000;

/** Adds to a model, for each such signal, the optimal auction for other bidders. The rule still depends only on the signal. */
export function withOwnedSignals(common: ModelParameters, samples: Samples): ModelParameters {
  const bidders = samples.labels.get(COLUMN.bidder);
  const owned = ownedSignalsIn(newestAuctions(samples, BIDS_EXAMINED));
  if (!bidders || owned.length === 0) return common;
  const partOf = [-1, ...bidders.values.map((name) => blindPartOf(name, PARTS))];
  const weights = standingWeights(samples);
  const ownedSignals = [...new Set(owned.map(({ code }) => partOf[code]))].map((part) => ({
    signals: owned.filter(({ code }) => partOf[code] === part).map(({ signal }) => signal),
    ...optimalAuction(
      fitValues(
        standingBidsOf(
          samples,
          weights.map((weight, row) => (partOf[bidders.codes[row]] === part ? 0 : weight)),
        ),
      ),
    ),
  }));
  return { ...common, ownedSignals };
}

function ownedSignalsIn({ numbers, labels }: Samples): { signal: number; code: number }[] {
  const [signals, codes] = [numbers.get(BID_COLUMN.signal), labels.get(COLUMN.bidder)?.codes];
  if (!signals || !codes) return [];
  const owners = new Map<number, { signal: number; code: number; sightings: number }>();
  signals.forEach((signal, row) => {
    const owner = getOrCreate(owners, signal, () => ({ signal, code: codes[row], sightings: 0 }));
    owner.sightings++;
    if (owner.code !== codes[row]) owner.code = 0;
  });
  return [...owners.values()]
    .filter(({ signal, code, sightings }) => code > 0 && sightings >= SIGHTINGS_MIN && !Number.isNaN(signal))
    .sort((one, other) => other.sightings - one.sightings)
    .slice(0, SIGNALS_MAX);
}
