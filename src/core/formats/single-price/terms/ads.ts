// How campaigns' ads join an auction. Stored auctions depend on it.
import { getOrCreate } from '../../../base/groups.js';
import { fromMicros } from '../../../base/money.js';
import { invalid } from '../../../base/problem.js';
import type { BaseRequest, IdleAd } from '../../../contracts/format.js';
import { groupOfItem } from './constraints.js';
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

export interface NamedCampaign {
  bidder: string;
  name: string;
  /** From `namesJsonOf`. */
  namesJson: string;
}

/** An ad in an auction. */
export interface AdEntry<Campaign = Omit<NamedCampaign, 'namesJson'>> {
  campaign: Campaign;
  /** Its place among the auction's items, if it has one. */
  item: string | number;
  /** Its price in micros, or why it has none. */
  offer: number | Obstacle;
  /** Where it is not the caller's. */
  quality: number | undefined;
  /** Where pacing set its price: what percentage that is of the most that it would pay. */
  pacedPercent?: number;
}

type StoredAd = [
  bidder: string,
  campaign: string,
  item: AdEntry['item'],
  offer: AdEntry['offer'],
  quality?: number | null,
  pacedPercent?: number,
];

/** How each of a campaign's stored ads begins. */
export function namesJsonOf(bidder: string, name: string): string {
  return [JSON.stringify([bidder, name]).slice(0, -1), ','].join('');
}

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

/** An ad's bid at a price. */
export function bidOfAd(sent: Auction, entry: AdEntry, priceMicros: number): Bid {
  const { campaign, pacedPercent } = entry;
  return {
    bidder: campaign.bidder,
    campaign: campaign.name,
    item: itemOf(sent, entry),
    price: fromMicros(priceMicros),
    quality: qualityOfAd(sent, entry),
    pacing: pacedPercent && pacedPercent / 100,
  };
}

export function qualityOfAd({ items }: Auction, { item, quality }: AdEntry): number | undefined {
  return quality ?? (typeof item === 'number' ? items![item].quality : undefined);
}

function itemOf({ items }: Auction, { item }: AdEntry): string {
  return typeof item === 'number' ? items![item].id : item;
}

/** The auction with the ads' bids after those that were sent. An item that several ads are for wins at most once. */
export function withAds(sent: Auction, entries: readonly AdEntry[]): Auction {
  const auction = Object.assign({}, sent, { bids: [...sent.bids], idleAds: [] as IdleAd[] });
  const firstBids = Array<Bid | undefined>(sent.items?.length ?? 0);
  const unlistedPlaces = new Map<string, number>();
  for (const entry of entries) {
    const { campaign, offer } = entry;
    const item = itemOf(sent, entry);
    if (typeof offer === 'string') {
      auction.idleAds.push({ bidder: campaign.bidder, campaign: campaign.name, item, reason: offer });
      continue;
    }
    const bid = bidOfAd(sent, entry, offer);
    auction.bids.push(bid);
    const place =
      typeof entry.item === 'number'
        ? entry.item
        : getOrCreate(unlistedPlaces, item, () => (sent.items?.length ?? 0) + unlistedPlaces.size);
    const first = (firstBids[place] ??= bid);
    if (first === bid) continue;
    bid.group = first.group = groupOfItem(item);
    if (auction.groupLimits === sent.groupLimits) auction.groupLimits = { ...sent.groupLimits };
    auction.groupLimits![bid.group] = 1;
  }
  return auction;
}

/** Reads a stored request of any format. One that came over Kafka is stored as it came, with its market. */
export function parseStoredRequest(json: string): BaseRequest {
  const { sent, ads } = parse(json);
  return ads ? withAds(sent, ads) : sent;
}

/** A request with the ads of a stored auction, if it calls for the same ones. */
export function withStoredAds(request: BaseRequest, storedJson: string): BaseRequest | undefined {
  const { sent, ads } = parse(storedJson);
  const callOf = ({ items, category, query }: Partial<Auction>): string =>
    JSON.stringify([items?.map(({ id }) => id), category, query]);
  return ads && callOf(sent) === callOf(request as Auction) ? withAds(request as Auction, ads) : undefined;
}

/** A stored request without what campaigns added, as a retry would send it. */
export function parseSentRequest(json: string): BaseRequest {
  return parse(json).sent;
}

function parse(json: string): { sent: Auction; ads: AdEntry[] | undefined } {
  const { market: _, ads, itemIds, qualities, ...sent } = JSON.parse(json);
  sent.bids ??= [];
  if (itemIds)
    sent.items = itemIds.map((id: string, at: number) =>
      typeof qualities?.[at] === 'number' ? { id, quality: qualities[at] } : { id },
    );
  const entryOf = ([bidder, name, item, offer, quality, pacedPercent]: StoredAd): AdEntry => ({
    campaign: { bidder, name },
    item,
    offer,
    quality: quality ?? undefined,
    pacedPercent,
  });
  return { sent, ads: ads?.map(entryOf) };
}
