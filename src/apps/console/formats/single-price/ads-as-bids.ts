import type { Auction } from '../../../../core/formats/single-price/terms/request.js';
import type { Bid } from './reasons.js';

/** The auction with ordinary bids in place of its call for ads, so that a what-if can change them. */
export function withAdsAsBids(request: Auction, cleared: Bid[]): Auction {
  const ads = cleared.filter(({ campaign }) => campaign !== undefined);
  // An item that several ads are for has a group, and wins at most once.
  const limits = ads.flatMap(({ group }) => (group === undefined ? [] : [[group, 1]]));
  return {
    ...request,
    items: undefined,
    category: undefined,
    query: undefined,
    user: undefined,
    groupLimits:
      limits.length > 0 ? { ...request.groupLimits, ...Object.fromEntries(limits) } : request.groupLimits,
    bids: [
      ...(request.bids ?? []),
      ...ads.map(({ bidder, price, quality, group }) => ({ bidder, price, quality, group })),
    ],
  };
}
