import { LIMITS } from '../../../core/base/limits.js';
import { toMicros } from '../../../core/base/money.js';
import type { MediaType } from './bid-request.js';
import { fieldsOf, isObject, type JsonObject, listOf, textOf } from './json.js';
import { LOSS, type LossCode } from './loss-codes.js';

/** One bid of a bid response, with what its seat and response say about it. */
export interface Offer {
  /** The registered bidder. */
  bidder: string;
  seat: string | undefined;
  /** Shared by the bids of a `seatbid` that must win whole. */
  group: object | undefined;
  /** The response's `bidid`. */
  responseBidId: string | undefined;
  currency: string;
  /** In `currency`, and 0 where the bid has no usable price. */
  priceMicros: number;
  impId: string | undefined;
  dealId: string | undefined;
  /** The bid as it was sent. Any field may hold anything. */
  bid: JsonObject;
  /** The only media objects that its bidder was shown, if it was not shown all. */
  mediaTypes?: readonly MediaType[];
  /** Why it takes no part, whatever the request asks for. */
  fault: LossCode | undefined;
}

/** A response's bids, or undefined if it is not a bid response or holds too many. */
export function readBidResponse(body: unknown, bidder: string, requestId: string): Offer[] | undefined {
  if (!isObject(body)) return undefined;
  const isForRequest = textOf(body.id) === requestId;
  const currency = (body.cur ?? '') === '' ? 'USD' : (textOf(body.cur)?.toUpperCase() ?? '');
  const responseBidId = textOf(body.bidid);
  const offers: Offer[] = [];
  for (const seatBid of listOf(body.seatbid)) {
    if (!isObject(seatBid)) return undefined;
    const bids = listOf(seatBid.bid);
    if (offers.length + bids.length > LIMITS.bidsPerResponseMax) return undefined;
    const seat = textOf(seatBid.seat);
    const group = [1, true, '1'].some((yes) => yes === seatBid.group) ? seatBid : undefined;
    const isSound = /^[A-Z]{3}$/.test(currency) && isShort(seat);
    for (const bid of bids.map(fieldsOf)) {
      const fault = isForRequest ? (isSound ? faultOf(bid) : LOSS.invalidResponse) : LOSS.invalidAuctionId;
      offers.push({
        bidder,
        seat,
        group,
        responseBidId,
        currency,
        priceMicros: isAmount(bid.price) ? toMicros(bid.price) : 0,
        impId: textOf(bid.impid),
        dealId: textOf(bid.dealid),
        bid,
        fault,
      });
    }
  }
  return offers;
}

function faultOf(bid: JsonObject): LossCode | undefined {
  const id = textOf(bid.id);
  if (id === undefined || !isShort(id) || !isShallow(bid, LIMITS.jsonDepthMax)) return LOSS.invalidResponse;
  if (typeof bid.price !== 'number' && typeof bid.price !== 'bigint') return LOSS.missingPrice;
  if (!isAmount(bid.price)) return LOSS.invalidResponse;
  if (toMicros(bid.price) === 0 && textOf(bid.dealid) === undefined) return LOSS.missingPrice;
  // A list that cannot be read would slip past the seller's blocks.
  if (!isListOfText(bid.adomain)) return LOSS.invalidAdvertiserDomain;
  if (!isListOfText(bid.cat) || !isListOfText(bid.attr) || !isListOfText(bid.bundle))
    return LOSS.invalidResponse;
  return typeof (bid.adm ?? '') === 'string' ? undefined : LOSS.invalidResponse;
}

function isAmount(price: unknown): price is number {
  return typeof price === 'number' && price >= 0 && price <= LIMITS.amountMax;
}

function isShort(text: string | undefined): boolean {
  return text === undefined || text.length <= LIMITS.idLengthMax;
}

function isListOfText(value: unknown): boolean {
  if (value === undefined) return true;
  const eligibleBids = listOf(value);
  return (
    eligibleBids.length <= LIMITS.bidListEntriesMax &&
    eligibleBids.every(
      (eligible) => eligible === null || (typeof eligible !== 'object' && isShort(textOf(eligible))),
    )
  );
}

/** A winning bid is written out again, which deep nesting would turn into a stack overflow. */
function isShallow(value: unknown, depthLeft: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  if (depthLeft === 0) return false;
  for (const inner of Array.isArray(value) ? value : Object.values(value))
    if (!isShallow(inner, depthLeft - 1)) return false;
  return true;
}
