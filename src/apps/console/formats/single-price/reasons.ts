import type { Cause } from '../../../../core/formats/single-price/clearing/causes.js';
import type { BidFate } from '../../../../core/formats/single-price/clearing/explain.js';
import type { PricePart } from '../../../../core/formats/single-price/clearing/price-setters.js';
import type { Auction, Bid as GivenBid } from '../../../../core/formats/single-price/terms/request.js';
import { formatNumber, formatShare, listed, sentence } from '../../shared/text.js';

export type Bid = GivenBid & BidFate;

export interface Telling {
  /** In the order in which they were made, since an explanation names them by place. */
  bids: Bid[];
  request: Auction;
  price: (amount: number) => string;
}

const reserveOf = ({ reserve }: Auction): string =>
  `the ${reserve === undefined ? 'learned' : 'published'} reserve`;
const nameOf = ({ bidder, seat }: Bid): string => (seat ? `${bidder} (${seat})` : bidder);
const countedPrice = (bid: Bid): number => bid.countedAs ?? bid.price;

function setterOf({ setBy, rivals = [] }: PricePart, { bids, request }: Telling): string {
  const names = listed(rivals.map((place) => nameOf(bids[place])));
  const setters: Record<PricePart['setBy'], string> = {
    'own-bid': 'its own bid',
    deal: 'its deal',
    floor: 'the floor',
    cost: "the seller's cost",
    reserve: reserveOf(request),
    rival: `the bid of ${names}`,
    'several-rivals': 'the bids ranked below it',
    'best-set': names ? `${names}, which would have won in its place,` : 'the best set of winners without it',
  };
  return setters[setBy];
}

export function whatSetThePrice({ priceParts: parts = [] }: Bid, telling: Telling): string {
  if (parts.length > 1) {
    const shares = parts.map(
      (part) =>
        `${formatShare(part.share)} at ${telling.price(part.price)}, set by ${setterOf(part, telling)}`,
    );
    return `It pays an average over its clicks: ${shares.join('; ')}.`;
  }
  const [part] = parts;
  if (part.setBy === 'own-bid') return 'Pays its own bid.';
  if (part.setBy === 'deal') return 'Pays the fixed price of its deal.';
  if (part.setBy === 'floor' && part.price === 0) return 'With no rival and no floor, it pays nothing.';
  const setter = setterOf(part, telling);
  if (part.setBy === 'best-set') return `The price was set by ${setter.replace(/,$/, '')}.`;
  const isRivalsBid = part.setBy !== 'rival' || countedPrice(telling.bids[part.rivals![0]]) === part.price;
  const how = isRivalsBid ? '' : ': it is the least that still ranks above that bid';
  return sentence(`${setter} set the price${how}`);
}

export function whyLost(bid: Bid, { bids, request, price }: Telling): string {
  const rival = bids[bid.lostTo ?? -1] as Bid | undefined;
  const name = rival ? nameOf(rival) : 'one of the winners';
  const weighed = (one: Bid): string => `${price(countedPrice(one))} × ${formatNumber(one.quality ?? 1)}`;
  const reasons: Record<Cause, () => string> = {
    'below-floor': () => `Below the floor of ${price(bid.floor)}.`,
    'below-cost': () => `Worth less than the seller's cost of ${price(request.cost ?? 0)}.`,
    'below-reserve': () => `Below ${reserveOf(request)} of ${price(bid.reserve)}.`,
    'bidder-limit': () => 'This bidder had already won as often as it may.',
    'group-limit': () => `Its group, ${bid.group}, already had as many winners as it may.`,
    conflict: () => `It may not win together with ${name}.`,
    'no-room': () => 'It did not fit in the room that the winners left.',
    price: () => `Outbid by ${name}, which bid ${price(countedPrice(rival!))}.`,
    quality: () =>
      `Lost on quality to ${name}. Bids rank by price × quality, and ${weighed(rival!)} beats ${weighed(bid)}.`,
    ranking: () =>
      `The model ranked ${name} above it, because ${price(countedPrice(rival!))} is a stronger bid for what the model expected of ${name}.`,
    tie: () => `Ranked equal with ${name}, which won the tie-break.`,
    rank: () => 'The winners ranked above it.',
  };
  return reasons[bid.cause ?? 'rank']();
}
