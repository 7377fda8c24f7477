import { LIMITS } from '../../core/base/limits.js';
import { fromMicros, toMicros } from '../../core/base/money.js';
import { grossFloorOf, type PublisherTerms, WHOLE_SHARE_PPM } from '../../core/billing/revenue-share.js';
import { AUCTION_TYPE, type BidRequest, type Imp } from './protocol/bid-request.js';
import { isObject, numberOf } from './protocol/json.js';
import type { Converter } from './sale/currency.js';
import { withSellableDeals } from './sale/deals.js';
import { withFloorsRaised } from './sale/floors.js';

/** The fields of an imp that are floors, and those that may hold one. */
const FLOORS = ['bidfloor', 'mincpmpersec'];
const HOLDERS = ['banner', 'video', 'audio', 'native', 'format', 'durfloors', 'pmp', 'deals'];

/**
 * The request as it is sold. A publisher's floors say what it must be paid, so each is raised to the price of which its
 * share is that much. A fixed price is agreed with the buyer and stays, unless it is too low to be offered at all.
 */
export function withGrossFloors(
  request: BidRequest,
  { sharePpm, grossFloorMicros }: PublisherTerms,
  converter: Converter,
): BidRequest {
  if (sharePpm === WHOLE_SHARE_PPM && grossFloorMicros === 0) return request;
  const imp = request.imp.map((net) => {
    const gross = withSellableDeals(grossedUp(net, sharePpm) as Imp, grossFloorMicros, converter);
    return withFloorsRaised(gross, grossFloorMicros, grossFloorMicros, converter);
  });
  return { ...request, imp };
}

/** A copy. Prebid puts the floor of a media type or a size in its `ext`. */
function grossedUp(holder: unknown, sharePpm: number, fields = [...HOLDERS, 'ext']): unknown {
  if (Array.isArray(holder)) return holder.map((entry) => grossedUp(entry, sharePpm, fields));
  if (!isObject(holder) || holder.at === AUCTION_TYPE.fixedPrice) return holder;
  const copy = { ...holder };
  for (const field of FLOORS) {
    const floor = numberOf(holder[field]);
    if (floor > 0 && floor <= LIMITS.amountMax)
      copy[field] = fromMicros(grossFloorOf(toMicros(floor), sharePpm));
  }
  for (const field of fields)
    if (holder[field]) copy[field] = grossedUp(holder[field], sharePpm, field === 'ext' ? [] : fields);
  return copy;
}
