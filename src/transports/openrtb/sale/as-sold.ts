import { withFields } from '../../../core/base/with-fields.js';
import type { Settings } from '../../../core/formats/single-price/terms/request.js';
import { allowsAttribution, privacyOf } from '../privacy/signals.js';
import { AUCTION_TYPE, type BidRequest, withoutShopper } from '../protocol/bid-request.js';

const { firstPrice, secondPrice, learnedRanking } = AUCTION_TYPE;

/** The request as Outcry sells it: with the `at` that bidders are told, and without a user whom Outcry may not follow. */
export function asSold(request: BidRequest, settings: Pick<Settings, 'format'>): BidRequest {
  const namesShopper = request.imp.some(({ ext }) => ext?.outcry?.user !== undefined);
  const imp =
    namesShopper && !allowsAttribution(privacyOf(request)) ? request.imp.map(withoutShopper) : request.imp;
  return withFields(request, { at: auctionTypeOf(request, settings), imp });
}

/** An absent or unknown `at` gives way to the market's rule. Bidders know the learned ranking only by agreement, so it must be named. */
function auctionTypeOf({ at }: BidRequest, { format }: Pick<Settings, 'format'>): number {
  if (at === firstPrice || at === secondPrice || at === learnedRanking) return at;
  return format === 'first-price' ? firstPrice : secondPrice;
}
