// How an auction is written in a block. Stored data depends on it: a later field goes at the end of its list.

import { type Billing, type Delivery, PRICE_UNITS, type Win } from '../../core/billing/billing.js';
import { PLAIN_TERMS, type PublisherTerms } from '../../core/billing/revenue-share.js';
import type { Fill } from '../../core/contracts/format.js';
import { parseStoredRequest } from '../../core/formats/single-price/terms/ads.js';
import type { JournalRecord, Position } from './blocks.js';

/** Stands between the parts of a body. */
export const PART_SEPARATOR = '\x1f';
/** Stands for the auction's id in a packed body, since the head has it already. */
const ID_MARK = '\x01';

/** What is known of an auction without reading its bids. */
export interface AuctionHead extends Billing, Fill {
  id: string;
  settingsVersion: number;
  /** The model in service, or 0. `arm` says whether it cleared this auction. */
  model: number;
  arm: number;
  signalBand: number;
  bidCount: number;
  /** Test traffic is stored, but is no part of learning or the books. */
  isTest: boolean;
  hasAttachment: boolean;
  publisher: string | undefined;
  publisherTerms: PublisherTerms;
  /** Of its winners' tokens, or 0 if they have none. */
  tokenExpiryMinute: number;
  wins: Win[];
  /** One for each win of an OpenRTB imp. */
  deliveries?: Delivery[];
  /** Who was shown its ads, in a form that only `Shoppers` can read, and only for a time. */
  sealedShopper?: string;
  /** In the market's own unit. It is stored only while a model is in service, to judge that model by. */
  gainMicros?: number;
}

export interface PlacedAuction extends AuctionHead, Position {
  atMs: number;
  quotedReserveMicros: number | null;
}

/** These are JSON, as they were written. */
export interface StoredAuction extends PlacedAuction {
  request: string;
  /** Without tokens. */
  answer: string;
  trace: string;
  /** What its transport keeps with it. */
  attachment: string | null;
  /** Its transport's whole answer, for as long as that is kept. Only `AuctionFinder` reads it. */
  keptAnswer?: string;
}

type Optional = string | null;
type StoredAd = [
  campaign: string,
  item: string,
  quality?: number | null,
  position?: number | null,
  isQualityGiven?: 1 | null,
  isPrepaid?: 1,
];
type StoredWin = [
  bidder: string,
  paymentMicros: number,
  bid?: Optional,
  seat?: Optional,
  deal?: Optional,
  ad?: StoredAd,
];

export function headText(head: Omit<AuctionHead, 'publisherTerms'> & Partial<AuctionHead>): string {
  const wins = head.wins.map(storedWinOf);
  const flags = Number(head.isTest) + 2 * Number(head.hasAttachment);
  const gain = head.model > 0 && head.gainMicros !== undefined ? Math.round(head.gainMicros) : undefined;
  const { sharePpm, grossFloorMicros } = head.publisherTerms ?? PLAIN_TERMS;
  const isPlain = sharePpm === PLAIN_TERMS.sharePpm && grossFloorMicros === 0;
  const deliveries = head.deliveries?.map(({ expirySeconds, hasNotice }) => [
    expirySeconds,
    Number(hasNotice),
  ]);
  const last = [gain, head.sealedShopper, isPlain ? undefined : [sharePpm, grossFloorMicros], deliveries];
  while (last.length > 0 && last.at(-1) === undefined) last.pop();
  // prettier-ignore
  return JSON.stringify([
    head.id, head.settingsVersion, head.model, head.arm, head.signalBand, head.bidCount, flags,
    PRICE_UNITS.indexOf(head.priceUnit), head.impressions, head.publisher ?? null, head.tokenExpiryMinute,
    head.slots, head.filled, wins, ...last,
  ]);
}

export function placedAuctionOf({
  head,
  commit,
  place,
  atMs,
  quotedReserveMicros,
}: JournalRecord): PlacedAuction {
  // prettier-ignore
  const [
    id, settingsVersion, model, arm, signalBand, bidCount, flags,
    priceUnit, impressions, publisher, tokenExpiryMinute,
    slots, filled, wins, gainMicros, sealedShopper, terms, deliveries,
  ] = JSON.parse(head);
  // prettier-ignore
  return {
    id, settingsVersion, model, arm, signalBand, bidCount, isTest: (flags & 1) > 0, hasAttachment: (flags & 2) > 0,
    priceUnit: PRICE_UNITS[priceUnit], impressions, publisher: publisher ?? undefined, tokenExpiryMinute,
    slots, filled, wins: wins.map(winOf), sealedShopper: sealedShopper ?? undefined, gainMicros: gainMicros ?? undefined,
    publisherTerms: terms ? { sharePpm: terms[0], grossFloorMicros: terms[1] } : PLAIN_TERMS,
    deliveries: deliveries?.map(([expirySeconds, hasNotice]: number[]) => ({ expirySeconds, hasNotice: hasNotice === 1 })),
    commit, place, atMs, quotedReserveMicros,
  };
}

function storedWinOf({
  bidder,
  paymentMicros,
  bid,
  seat,
  deal,
  campaign,
  item,
  quality,
  position,
  isQualityGiven,
  isPrepaid,
}: Win): StoredWin {
  if (campaign !== undefined) {
    const ad: StoredAd = [campaign, item!, quality, position];
    if (isQualityGiven) ad[4] = 1;
    if (isPrepaid) ad[5] = 1;
    return [bidder, paymentMicros, bid, seat, deal, ad];
  }
  return (bid ?? seat ?? deal) === undefined
    ? [bidder, paymentMicros]
    : [bidder, paymentMicros, bid, seat, deal];
}

function winOf([bidder, paymentMicros, bid, seat, deal, ad]: StoredWin): Win {
  if (ad) {
    const [campaign, item, quality, position, isQualityGiven, isPrepaid] = ad;
    return {
      bidder,
      campaign,
      item,
      quality: quality ?? undefined,
      position: position ?? undefined,
      isQualityGiven: isQualityGiven === 1,
      isPrepaid: isPrepaid === 1,
      paymentMicros,
    };
  }
  return { bidder, bid: bid ?? undefined, seat: seat ?? undefined, deal: deal ?? undefined, paymentMicros };
}

/** The record must have been read with its body. */
export function storedAuctionOf(record: JournalRecord): StoredAuction {
  const body = record.body!.replaceAll(ID_MARK, () => idJsonOf(record));
  const [request, answer, trace, attachment = null] = body.split(PART_SEPARATOR);
  return Object.assign(placedAuctionOf(record), { request, answer, trace, attachment });
}

/** What follows the request in a body. */
export function afterRequest(answer: string, trace: string, attachment: string | null | undefined): string {
  return PART_SEPARATOR + answer + PART_SEPARATOR + trace + (attachment ? PART_SEPARATOR + attachment : '');
}

/** The auction's id as a JSON string, which is quicker to come by than the whole head. */
export function idJsonOf({ head }: JournalRecord): string {
  return /^\[("(?:[^"\\]|\\.)*")/.exec(head)![1];
}

/** A random id does not compress, so it is kept once. */
export function withIdMarked(record: JournalRecord): JournalRecord {
  return { ...record, body: record.body!.replaceAll(idJsonOf(record), ID_MARK) };
}

export function partiesOfAuction(record: JournalRecord): (string | undefined)[] {
  const { request, publisher } = storedAuctionOf(record);
  const { bids, idleAds = [] } = parseStoredRequest(request);
  return [publisher, ...[...bids, ...idleAds].map(({ bidder }) => bidder)];
}
