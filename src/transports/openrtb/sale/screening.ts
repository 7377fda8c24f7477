import { AMOUNT_MAX_MICROS } from '../../../core/base/money.js';
import type { Bid } from '../../../core/formats/single-price/terms/request.js';
import {
  AUCTION_TYPE,
  type BidRequest,
  type Deal,
  type Imp,
  MEDIA_TYPES,
  type MediaType,
  type Player,
  sizesOf,
} from '../protocol/bid-request.js';
import type { Offer } from '../protocol/bid-response.js';
import { textOf } from '../protocol/json.js';
import { LOSS, type LossCode } from '../protocol/loss-codes.js';
import { BlockLists } from './block-lists.js';
import type { Converter } from './currency.js';
import { dealFloor, hasDurationFloor, impFloor, inMarketCurrency, playerFloor } from './floors.js';

/** A bid that the seller's terms admit to its imp's auction. Amounts are in the market's currency. */
export interface EligibleBid {
  offer: Offer;
  priceMicros: number;
  /** The first that is present of its deal's floor, its player's and its imp's. */
  floorMicros: number;
  deal: Deal | undefined;
  pricing: Bid['pricing'];
  /** What it would play in, if it is video or audio. */
  player: Player | undefined;
  seconds: number | undefined;
}

/** What one request's bids are held to. */
export interface SellerTerms {
  at: BidRequest['at'];
  lists: BlockLists;
  converter: Converter;
  /** Undefined if there is no rate for any currency that the request allows. */
  answerCurrency: string | undefined;
}

export function sellerTermsOf(request: BidRequest, converter: Converter): SellerTerms {
  const allowed = request.cur?.map((currency) => currency.toUpperCase()) ?? [];
  const { marketCurrency } = converter;
  const answerCurrency =
    allowed.length === 0 || allowed.includes(marketCurrency)
      ? marketCurrency
      : allowed.find((currency) => converter.knows(currency));
  return { at: request.at, lists: new BlockLists(request), converter, answerCurrency };
}

export function screen(
  offer: Offer,
  imp: Imp,
  { at, lists, converter, answerCurrency }: SellerTerms,
): EligibleBid | LossCode {
  const deal = offer.dealId === undefined ? undefined : imp.pmp?.deals?.find(({ id }) => id === offer.dealId);
  if (!deal && (offer.dealId !== undefined || imp.pmp?.private_auction)) return LOSS.invalidDealId;
  const mediaType = mediaTypeOf(offer, imp);
  const refusal =
    lists.refusalOf(offer) ??
    (deal && lists.dealRefusalOf(offer, deal)) ??
    creativeRefusalOf(offer, imp, mediaType, lists);
  if (refusal) return refusal;

  const player = mediaType === 'video' || mediaType === 'audio' ? (imp[mediaType] ?? undefined) : undefined;
  const seconds = player && secondsOf(offer, player);
  if (player && !fitsPlayer(seconds, player, deal)) return LOSS.wrongFormat;

  const agreedFloor = deal && dealFloor(deal, seconds);
  const floor = agreedFloor ?? (player && playerFloor(imp, player, seconds)) ?? impFloor(imp);
  const floorMicros = inMarketCurrency(floor, converter);
  const priceMicros = converter.toMarket(offer.priceMicros, offer.currency);
  if (floorMicros === undefined || priceMicros === undefined || !answerCurrency) return LOSS.noCurrencyRate;
  if (priceMicros > AMOUNT_MAX_MICROS) return LOSS.invalidResponse;
  const pricing = deal && dealPricingOf(deal.at || at, agreedFloor !== undefined);
  return { offer, priceMicros, floorMicros, deal, pricing, player, seconds };
}

/** A fixed-price deal that names no price costs what was bid. */
function dealPricingOf(at: BidRequest['at'], namesPrice: boolean): Bid['pricing'] {
  if (at === AUCTION_TYPE.fixedPrice) return namesPrice ? 'fixed-price' : 'first-price';
  return at === AUCTION_TYPE.firstPrice ? 'first-price' : 'second-price';
}

/** Bids from before OpenRTB 2.6 have no `mtype`, so where the imp offers a choice the markup tells. */
function mediaTypeOf({ bid }: Offer, imp: Imp): MediaType | undefined {
  const stated = MEDIA_TYPES[Number(textOf(bid.mtype)) - 1] as MediaType | undefined;
  if (stated) return stated;
  const offered = MEDIA_TYPES.filter((type) => imp[type]);
  if (offered.length < 2) return offered[0];
  const start = typeof bid.adm === 'string' ? bid.adm.slice(0, 500).trimStart() : '';
  const likely =
    /<(VAST|DAAST)\b/i.test(start) || bid.dur ? ['video', 'audio'] : start.startsWith('{') ? ['native'] : [];
  return offered.find((type) => likely.includes(type)) ?? offered[0];
}

function creativeRefusalOf(
  offer: Offer,
  imp: Imp,
  mediaType: MediaType | undefined,
  lists: BlockLists,
): LossCode | undefined {
  const { adm } = offer.bid;
  if (imp.secure && typeof adm === 'string' && /\bsrc=\\?["']?http:/i.test(adm)) return LOSS.notSecure;
  if (!mediaType) return undefined;
  if (!imp[mediaType]) return MEDIA_TYPES.some((type) => imp[type]) ? LOSS.wrongFormat : undefined;
  if (lists.blocksAttributes(offer, imp[mediaType].battr)) return LOSS.attributeBlocked;
  const isFlexible = imp.instl || imp.banner?.format?.some((format) => !format.w);
  const [w, h] = [Number(textOf(offer.bid.w)), Number(textOf(offer.bid.h))];
  if (mediaType !== 'banner' || isFlexible || Number.isNaN(w + h)) return undefined;
  const sizes = sizesOf(imp);
  return sizes.length === 0 || sizes.some((size) => w <= size.w && h <= size.h)
    ? undefined
    : LOSS.sizeNotAllowed;
}

/** A bid that gives no duration is taken to be as long as the player allows. */
function secondsOf({ bid }: Offer, { maxduration, rqddurs }: Player): number | undefined {
  const stated = Number(textOf(bid.dur));
  if (stated > 0) return Math.min(Math.ceil(stated), 2 ** 31);
  return (rqddurs?.length ? Math.max(...rqddurs) : maxduration) || undefined;
}

function fitsPlayer(seconds: number | undefined, player: Player, deal: Deal | undefined): boolean {
  if (seconds === undefined)
    return !player.poddur && !hasDurationFloor(player) && !(deal && hasDurationFloor(deal));
  if (seconds <= 0 || seconds > (player.poddur || Infinity)) return false;
  if (player.rqddurs?.length) return player.rqddurs.includes(seconds);
  return seconds >= (player.minduration ?? 0) && seconds <= (player.maxduration || Infinity);
}
