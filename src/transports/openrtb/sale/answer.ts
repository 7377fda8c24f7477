import { fromMicros } from '../../../core/base/money.js';
import { withFields } from '../../../core/base/with-fields.js';
import type { Win } from '../../../core/billing/billing.js';
import type { BidRequest } from '../protocol/bid-request.js';
import type { Offer } from '../protocol/bid-response.js';
import { fieldsOf, type JsonObject, textOf } from '../protocol/json.js';
import { fillMacros, fillMacrosWithin, type MacroValues } from '../protocol/macros.js';
import type { Converter } from './currency.js';
import type { Result } from './settle.js';

export interface AnswerBid extends JsonObject {
  price: number;
  adm?: string;
  ext: JsonObject & { bidder: string; auction: string; bid?: string; impressionUrl?: string };
}

export interface BidResponse {
  id: string;
  cur: string;
  seatbid: { seat: string; bid: AnswerBid[] }[];
}

const NOTICE_FIELDS = ['nurl', 'burl', 'lurl'] as const;

/** What a winner pays in a currency. In its own, rounding never takes that above its bid. */
function paymentIn(currency: string, { offer, paymentMicros }: Result, converter: Converter): number {
  const micros = converter.fromMarket(paymentMicros!, currency);
  return currency === offer.currency ? Math.min(micros, offer.priceMicros) : micros;
}

/** Prices are in the bid's currency, and only a winner learns the clearing price. */
export function macroValuesOf(result: Result, request: BidRequest, converter: Converter): MacroValues {
  const { offer, code, paymentMicros, minToWinMicros } = result;
  const paidMicros = paymentMicros === undefined ? undefined : paymentIn(offer.currency, result, converter);
  return {
    ID: request.id,
    BID_ID: offer.responseBidId,
    IMP_ID: offer.impId,
    SEAT_ID: offer.seat,
    AD_ID: textOf(offer.bid.adid),
    CURRENCY: offer.currency,
    LOSS: code,
    PRICE: paidMicros && fromMicros(paidMicros),
    MBR:
      paidMicros === undefined || !offer.priceMicros
        ? undefined
        : Number((paidMicros / offer.priceMicros).toFixed(6)),
    MIN_TO_WIN: minToWinMicros && fromMicros(converter.fromMarket(minToWinMicros, offer.currency)),
    MULTIPLIER: request.imp.find(({ id }) => id === offer.impId)?.qty?.multiplier ?? undefined,
  };
}

/** A field of a bid that may hold macros, filled. */
export function filled(
  { bid }: Offer,
  field: 'adm' | (typeof NOTICE_FIELDS)[number],
  values: MacroValues,
): string | undefined {
  const text = bid[field];
  return typeof text === 'string' && text !== '' ? fillMacros(text, values) : undefined;
}

export interface Winner {
  result: Result;
  macros: MacroValues;
  auctionId: string;
  /** Whether Outcry calls its notices. If so they are left out of the answer, so that nobody calls them twice. */
  isNotified: boolean;
}

export function answerBidOf(
  { result, macros, auctionId, isNotified }: Winner,
  currency: string,
  converter: Converter,
): AnswerBid {
  const { offer } = result;
  const bid: AnswerBid = withFields(offer.bid, {
    id: textOf(offer.bid.id),
    impid: offer.impId,
    dealid: offer.dealId,
    price: fromMicros(paymentIn(currency, result, converter)),
    adm: filled(offer, 'adm', macros),
    ext: withFields(fieldsOf(offer.bid.ext), {
      bidder: offer.bidder,
      origbidcpm: fromMicros(offer.priceMicros),
      origbidcur: offer.currency,
      auction: auctionId,
      bid: result.bidId!,
    }),
  });
  if (bid.adm_native) bid.adm_native = fillMacrosWithin(bid.adm_native, macros);
  for (const field of NOTICE_FIELDS) bid[field] = isNotified ? undefined : filled(offer, field, macros);
  return bid;
}

/** A campaign's win has no markup, since the caller draws its own item. An imp has at most one. */
export function adBidOf(
  { bidder, campaign, item }: Win,
  auction: string,
  impid: string,
  paymentMicros: number,
): AnswerBid {
  return {
    id: auction,
    impid,
    price: fromMicros(paymentMicros),
    cid: campaign,
    adid: item,
    ext: { bidder, auction, campaign, item },
  };
}

/** One `seatbid` for each seat of each bidder. A bid that names no seat has its bidder's name. */
export function bidResponseOf(
  id: string,
  cur: string,
  winners: { offer: { bidder: string; seat?: string }; bid: AnswerBid }[],
): BidResponse | null {
  const seats = new Map<string, BidResponse['seatbid'][number]>();
  for (const { offer, bid } of winners) {
    const seat = offer.seat ?? offer.bidder;
    const key = `${offer.bidder}\n${seat}`;
    if (!seats.get(key)?.bid.push(bid)) seats.set(key, { seat, bid: [bid] });
  }
  return seats.size === 0 ? null : { id, cur, seatbid: [...seats.values()] };
}

export function withEachBid(answer: BidResponse, changed: (bid: AnswerBid) => AnswerBid): BidResponse {
  return { ...answer, seatbid: answer.seatbid.map(({ seat, bid }) => ({ seat, bid: bid.map(changed) })) };
}

/** A publisher learns what it is paid, and not what the winner bid. */
export function withoutBidPrices(answer: BidResponse): BidResponse {
  return withEachBid(answer, (bid) => ({ ...bid, ext: { ...bid.ext, origbidcpm: undefined } }));
}
