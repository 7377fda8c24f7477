import type { Settings } from '../../../core/formats/single-price/terms/request.js';
import { AUCTION_TYPE, type BidRequest } from '../protocol/bid-request.js';

const { firstPrice, secondPrice, learnedRanking } = AUCTION_TYPE;

/**
 * The request with the `at` that it is cleared under and that bidders are told. An absent or unknown one gives way to the
 * market's rule. Bidders know the learned ranking only by agreement, so it applies only where the request names it.
 */
export function asSold(request: BidRequest, { format }: Pick<Settings, 'format'>): BidRequest {
  const { at } = request;
  if (at === firstPrice || at === secondPrice || at === learnedRanking) return request;
  return { ...request, at: format === 'first-price' ? firstPrice : secondPrice };
}
