import { wideHash } from '../../../core/base/hash.js';
import { LIMITS } from '../../../core/base/limits.js';
import { fromMicros } from '../../../core/base/money.js';
import { withFields } from '../../../core/base/with-fields.js';
import { callsForAds } from '../../../core/formats/single-price/terms/ads.js';
import type { Auction, Bid, PricingRule } from '../../../core/formats/single-price/terms/request.js';
import { AUCTION_TYPE, type BidRequest, type Imp } from '../protocol/bid-request.js';
import type { Converter } from './currency.js';
import { featuresOf } from './features.js';
import { impFloor, inMarketCurrency } from './floors.js';
import { asPod, dynamicPodOf } from './pods.js';
import type { EligibleBid } from './screening.js';

/** An imp, and the ordinary auction that sells it. */
export interface ImpAuction {
  imp: Imp;
  auction: Omit<Auction, 'bids'>;
  /** The floors of bidders that were told less than the auction's `toldFloor`. */
  lowerToldFloors?: Map<string, number>;
  /** Whether another publisher has its id. Its bids are then named apart, so that an event's `bid` fits only one of the two. */
  hasOwnId?: boolean;
}

function pricingRuleOf({ at }: BidRequest): PricingRule {
  if (at === AUCTION_TYPE.firstPrice) return 'first-price';
  return at === AUCTION_TYPE.learnedRanking ? 'myerson' : 'second-price';
}

export function impAuctionsOf(request: BidRequest, converter: Converter, nowMs: number): ImpAuction[] {
  return request.imp.map((imp, at) => {
    const features = featuresOf(request, imp, nowMs);
    const auction = {
      id: auctionIdOf(request.id, imp, at),
      publisher: features.publisher?.toString(),
      pricing: pricingRuleOf(request),
      floor: fromMicros(inMarketCurrency(impFloor(imp), converter) ?? 0),
      impressions: imp.qty?.multiplier ?? undefined,
      features,
    };
    return { imp, auction };
  });
}

export function auctionIdOf(requestId: string, imp: Imp, at: number): string {
  if (at === 0) return requestId;
  const id = `${requestId}:${imp.id}`;
  return id.length <= LIMITS.idLengthMax ? id : `${wideHash(requestId)}:${at}`;
}

/**
 * Records what each bidder was told, since learning must know under which price it stayed silent.
 * One that was not asked, or failed to answer, was not silent.
 */
export function withFloorsTold(
  { imp, auction }: ImpAuction,
  bidders: string[],
  floorsMicros: number[],
  areHeard: boolean[],
): ImpAuction {
  const floors = floorsMicros.map(fromMicros);
  const toldFloor = Math.max(0, ...floors.filter((_, at) => areHeard[at]));
  // The market's campaigns always answer.
  const isUnheard = !areHeard.includes(true) && !imp.ext?.outcry;
  const lower = bidders
    .map((bidder, at) => [bidder, floors[at]] as const)
    .filter(([, floor]) => floor < toldFloor);
  return {
    imp,
    auction: withFields(auction, isUnheard ? { toldFloor, unheard: true } : { toldFloor }),
    lowerToldFloors: lower.length > 0 ? new Map(lower) : undefined,
  };
}

/** The auction's bids are the eligible bids, in order, and campaigns' bids come after them. They are numbered afresh, as two bidders may choose one id. */
export function auctionOf(
  { imp, auction, lowerToldFloors, hasOwnId }: ImpAuction,
  eligibleBids: EligibleBid[],
  isOpen = true,
): Auction {
  const bids = eligibleBids.map(({ offer, priceMicros, floorMicros, pricing, deal }, at) => {
    const bid: Bid = {
      id: `${hasOwnId ? '~' : '#'}${at + 1}`,
      bidder: offer.bidder,
      price: fromMicros(priceMicros),
    };
    // A bid without a seat has its bidder's name as its seat, so the two must compete as one.
    if (offer.seat !== undefined && offer.seat !== offer.bidder) bid.seat = offer.seat;
    if (fromMicros(floorMicros) !== auction.floor) bid.floor = fromMicros(floorMicros);
    if (lowerToldFloors?.has(offer.bidder)) bid.toldFloor = lowerToldFloors.get(offer.bidder);
    if (deal && offer.dealId) bid.deal = offer.dealId.slice(0, LIMITS.idLengthMax);
    if (pricing) bid.pricing = pricing;
    return bid;
  });
  const pod = dynamicPodOf(imp);
  if (pod) return asPod(withFields(auction, { bids }), eligibleBids, pod);
  const adCall = isOpen && !imp.pmp?.private_auction ? imp.ext?.outcry : undefined;
  return withFields(auction, adCall && callsForAds(adCall) ? withFields(adCall, { bids }) : { bids });
}
