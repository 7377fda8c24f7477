// How campaigns' ads join an auction. Stored auctions depend on it.
import { fromMicros } from '../../../base/money.js';
import { invalid } from '../../../base/problem.js';
import type { BaseRequest, IdleAd } from '../../../contracts/format.js';
import type { Auction, Bid } from './request.js';

/** Why an ad made no bid. */
export const OBSTACLES = [
  'paused',
  'not-started',
  'ended',
  'budget-spent',
  'daily-budget-spent',
  'balance-spent',
  'budget-reserved',
  'paced',
] as const;
export type Obstacle = (typeof OBSTACLES)[number];

/** `item` is its place among the auction's items if it has one. `quality` is given where it is not the caller's. */
export type AdEntry = [
  bidder: string,
  campaign: string,
  item: string | number,
  priceMicros: number | Obstacle,
  quality?: number,
];

export function callsForAds({ items, category, query }: Partial<Auction>): boolean {
  return (items ?? category ?? query) !== undefined;
}

/** The rules about ads that the schema cannot state. */
export function checkCallForAds(auction: Partial<Auction>): void {
  if (!callsForAds(auction)) {
    if (!auction.bids) throw invalid('bids is required');
    if (auction.user !== undefined)
      throw invalid('user is only for an auction with items, category or query');
  } else if (auction.capacity !== undefined)
    throw invalid('capacity cannot go with items, category or query, since ads have no size');
  auction.bids ??= [];
}

/** The auction with the ads' bids after those that were sent. An item that several ads are for wins at most once. */
export function withAds(sent: Auction, entries: readonly AdEntry[]): Auction {
  const auction: Auction & { idleAds: IdleAd[] } = { ...sent, bids: [...sent.bids], idleAds: [] };
  const firstBids = new Map<string, Bid>();
  for (const [bidder, campaign, placeOrItem, offer, ownQuality] of entries) {
    const listed = typeof placeOrItem === 'number' ? sent.items![placeOrItem] : undefined;
    const item = listed?.id ?? (placeOrItem as string);
    if (typeof offer === 'string') {
      auction.idleAds.push({ bidder, campaign, item, reason: offer });
      continue;
    }
    const bid: Bid = {
      bidder,
      campaign,
      item,
      price: fromMicros(offer),
      quality: ownQuality ?? listed?.quality,
    };
    auction.bids.push(bid);
    const first = firstBids.get(item);
    if (!first) {
      firstBids.set(item, bid);
      continue;
    }
    bid.group = first.group = `item ${item}`;
    if (auction.groupLimits === sent.groupLimits) auction.groupLimits = { ...sent.groupLimits };
    auction.groupLimits![bid.group] = 1;
  }
  return auction;
}

/** Reads a stored request of any format. One that came over Kafka is stored as it came, with its market. */
export function parseStoredRequest(json: string): BaseRequest {
  const { market: _, ads, ...sent } = JSON.parse(json);
  return ads ? withAds(sent, ads) : sent;
}

/** A request with the ads of a stored auction, if it calls for the same ones. */
export function withStoredAds(sent: BaseRequest, storedJson: string): BaseRequest | undefined {
  const stored = JSON.parse(storedJson);
  const callOf = ({ items, category, query }: Partial<Auction>): string =>
    JSON.stringify([items?.map(({ id }) => id), category, query]);
  return stored.ads && callOf(stored) === callOf(sent as Auction)
    ? withAds(sent as Auction, stored.ads)
    : undefined;
}

/** The same without what campaigns added, as a retry would send it. */
export function parseSentRequest(json: string): BaseRequest {
  const { market: _market, ads: _ads, ...sent } = JSON.parse(json);
  sent.bids ??= [];
  return sent;
}

/** What is stored: the auction as it was sent, with its entries, and never with its user. */
export function storedJsonOf(sent: Auction, entries: readonly AdEntry[]): string {
  return JSON.stringify({ ...sent, user: undefined, ads: entries });
}
