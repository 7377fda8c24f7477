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
import { fieldsOf, type JsonObject, numberOf } from '../protocol/json.js';
import { LOSS, type LossCode } from '../protocol/loss-codes.js';
import { BlockLists } from './block-lists.js';
import type { Converter } from './currency.js';
import { isOpenTo, isPricedOut } from './deals.js';
import {
  dealFloor,
  type Floor,
  hasDurationFloor,
  inMarketCurrency,
  mediaFloors,
  playerFloor,
} from './floors.js';
import { importedFloorMicrosOf } from './imported-floors.js';
import { isVast, loadsOverHttp, mayBeShown } from './markup.js';
import { fitsSlot } from './pods.js';

/** A bid that the seller's terms admit to its imp's auction. Amounts are in the market's currency. */
export interface EligibleBid {
  offer: Offer;
  priceMicros: number;
  /** The first that is present of its deal's floor, its duration's, its size's, its media type's and its imp's. */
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
  marketFloorMicros: number;
  /** The seats by which Outcry chose the deals to show a bidder. Undefined if the caller asked it. */
  seatsOf(bidder: string): ReadonlySet<string> | undefined;
}

export function sellerTermsOf(
  request: BidRequest,
  converter: Converter,
  marketFloorMicros = 0,
  seatsOf: SellerTerms['seatsOf'] = () => undefined,
): SellerTerms {
  const allowed = request.cur?.map((currency) => currency.toUpperCase()) ?? [];
  const { marketCurrency } = converter;
  const answerCurrency =
    allowed.length === 0 || allowed.includes(marketCurrency)
      ? marketCurrency
      : allowed.find((currency) => converter.knows(currency));
  return {
    at: request.at,
    lists: new BlockLists(request),
    converter,
    answerCurrency,
    marketFloorMicros,
    seatsOf,
  };
}

export function screen(offer: Offer, imp: Imp, terms: SellerTerms): EligibleBid | LossCode {
  const { at, lists, converter, answerCurrency } = terms;
  const deal = dealOf(offer, imp);
  if (!deal && (offer.dealId !== undefined || imp.pmp?.private_auction)) return LOSS.invalidDealId;
  // Naming another bidder's seat must not open its deals.
  const seats = deal && terms.seatsOf(offer.bidder);
  if (seats && !isOpenTo(deal, seats)) return LOSS.seatBlocked;
  const mediaType = mediaTypeOf(offer, imp);
  const refusal =
    lists.refusalOf(offer) ??
    (deal && lists.dealRefusalOf(offer, deal)) ??
    creativeRefusalOf(offer, imp, mediaType, lists);
  if (refusal) return refusal;

  const player = mediaType === 'video' || mediaType === 'audio' ? (imp[mediaType] ?? undefined) : undefined;
  const seconds = player && secondsOf(offer, player);
  if (player && !(fitsPlayer(seconds, player, deal) && fitsSlot(offer.bid, player))) return LOSS.wrongFormat;

  const agreedFloor = deal && dealFloor(deal, seconds);
  if (deal && isPricedOut(deal, agreedFloor, terms.marketFloorMicros, converter)) return LOSS.belowDealFloor;
  const floor = agreedFloor ?? (player && playerFloor(imp, player, seconds));
  const floorMicros = highestMicros(floor ? [floor] : mediaFloors(imp, mediaType, offer.bid), converter);
  const priceMicros = converter.toMarket(offer.priceMicros, offer.currency);
  if (floorMicros === undefined || priceMicros === undefined || !answerCurrency) return LOSS.noCurrencyRate;
  if (priceMicros > AMOUNT_MAX_MICROS) return LOSS.invalidResponse;
  const pricing = deal && dealPricingOf(deal.at || at, agreedFloor !== undefined);
  const heldMicros = deal
    ? floorMicros
    : Math.max(floorMicros, importedFloorMicrosOf(imp, mediaType, offer.bid));
  return { offer, priceMicros, floorMicros: heldMicros, deal, pricing, player, seconds };
}

/** A seller may list one deal id several times, with terms for each seat. */
function dealOf({ dealId, seat, bidder }: Offer, imp: Imp): Deal | undefined {
  if (dealId === undefined) return undefined;
  const named = imp.pmp?.deals?.filter(({ id }) => id === dealId) ?? [];
  const seats = new Set([seat ?? bidder]);
  return named.find((deal) => isOpenTo(deal, seats)) ?? named[0];
}

/** Undefined if one of them has no rate. */
function highestMicros(floors: Floor[], converter: Converter): number | undefined {
  const micros = Math.max(...floors.map((floor) => inMarketCurrency(floor, converter) ?? NaN));
  return Number.isNaN(micros) ? undefined : micros;
}

/** A fixed-price deal that names no price costs what was bid. */
function dealPricingOf(at: BidRequest['at'], namesPrice: boolean): Bid['pricing'] {
  if (at === AUCTION_TYPE.fixedPrice) return namesPrice ? 'fixed-price' : 'first-price';
  return at === AUCTION_TYPE.firstPrice ? 'first-price' : 'second-price';
}

/** Bids from before OpenRTB 2.6 have no `mtype`, so where the imp offers a choice the markup tells. */
function mediaTypeOf({ bid }: Offer, imp: Imp): MediaType | undefined {
  const stated = statedMediaTypeOf(bid);
  if (stated) return stated;
  const first = MEDIA_TYPES.find((type) => imp[type]);
  if (first === MEDIA_TYPES.findLast((type) => imp[type])) return first;
  const start = typeof bid.adm === 'string' ? bid.adm.slice(0, 500).trimStart() : '';
  const likely =
    /<(VAST|DAAST)\b/i.test(start) || bid.dur
      ? ['video', 'audio']
      : start.startsWith('{') || bid.adm_native
        ? ['native']
        : [];
  return MEDIA_TYPES.find((type) => imp[type] && likely.includes(type)) ?? first;
}

/** Prebid's bidders state it in `ext`. */
function statedMediaTypeOf({ mtype, ext }: JsonObject): MediaType | undefined {
  if (mtype === undefined && ext === undefined) return undefined;
  const prebidType = fieldsOf(fieldsOf(ext).prebid).type;
  return MEDIA_TYPES[numberOf(mtype) - 1] ?? MEDIA_TYPES.find((type) => type === prebidType);
}

function creativeRefusalOf(
  offer: Offer,
  imp: Imp,
  mediaType: MediaType | undefined,
  lists: BlockLists,
): LossCode | undefined {
  if (!mayBeShown(offer.bid)) return LOSS.missingMarkup;
  if (imp.secure && loadsOverHttp(offer.bid)) return LOSS.notSecure;
  if (!mediaType) return undefined;
  if (!imp[mediaType]) return MEDIA_TYPES.some((type) => imp[type]) ? LOSS.wrongFormat : undefined;
  if ((mediaType === 'banner' || mediaType === 'native') && isVast(offer.bid)) return LOSS.wrongFormat;
  if (lists.blocksAttributes(offer, imp[mediaType].battr)) return LOSS.attributeBlocked;
  const isFlexible = imp.instl || imp.banner?.format?.some((format) => !format.w);
  const w = numberOf(offer.bid.w);
  const h = numberOf(offer.bid.h);
  if (mediaType !== 'banner' || isFlexible || Number.isNaN(w + h)) return undefined;
  const sizes = sizesOf(imp);
  return sizes.length === 0 || sizes.some((size) => w <= size.w && h <= size.h)
    ? undefined
    : LOSS.sizeNotAllowed;
}

/** A bid that gives no duration is taken to be as long as the player allows. */
function secondsOf({ bid }: Offer, { maxduration, rqddurs }: Player): number | undefined {
  const stated = numberOf(bid.dur);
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
