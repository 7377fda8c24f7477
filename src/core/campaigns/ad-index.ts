import { getOrCreate } from '../base/groups.js';
import { toMicros } from '../base/money.js';
import type { NamedCampaign } from '../formats/single-price/terms/ads.js';
import type { Auction } from '../formats/single-price/terms/request.js';
import type { Account } from './account.js';
import { type AdSettings, type CampaignSettings, wordsOf } from './campaign.js';

/** What a campaign spends from.   */
export interface Spending {
  account: Account;
}

/** A campaign as a replica holds it. */
export interface LiveCampaign extends NamedCampaign {
  /** Stands for it in the counts of bids that wait to be posted. */
  number: number;
  settings: CampaignSettings;
  isPaused: boolean;
  /** Whether it is paused or has dates. */
  hasSchedule: boolean;
  startsAtMs: number;
  endsAtMs: number;
  spending: Spending;
  /** Its bidder's, which has no limit unless the bidder is prepaid. */
  balance: Account;
  ads: Ad[];
}

export interface Ad {
  campaign: LiveCampaign;
  item: string;
  /** Undefined where the campaign's `targetReturn` alone sets the bid. */
  priceMicros: number | undefined;
  categories: string[] | undefined;
  /** The words of each, longest first. */
  keywords: string[][] | undefined;
  /** The last search that found it, which keeps one search from finding it twice. */
  foundIn: number;
  /** The bid that it may repeat, and until when. */
  lastPriceMicros: number;
  lastQuality: number | undefined;
  repeatsUntilSecond: number;
}

export function adOf(campaign: LiveCampaign, { item, price, categories, keywords }: AdSettings): Ad {
  return {
    campaign,
    item,
    priceMicros: price === undefined ? undefined : toMicros(price),
    categories,
    keywords: keywords?.map((keyword) =>
      wordsOf(keyword).toSorted((one, other) => other.length - one.length),
    ),
    foundIn: 0,
    lastPriceMicros: 0,
    lastQuality: undefined,
    repeatsUntilSecond: 0,
  };
}

/** Most items have one ad, which is kept without a list. */
type Shelf = Map<string, Ad | Ad[]>;

function adsAt(shelf: Shelf, key: string): Ad[] {
  const held = shelf.get(key) ?? [];
  return Array.isArray(held) ? held : [held];
}

function shelve(shelf: Shelf, key: string, ads: Ad[]): void {
  if (ads.length === 0) shelf.delete(key);
  else shelf.set(key, ads.length === 1 ? ads[0] : ads);
}

/** A market's ads, by item, by category, and by the longest word of each keyword. */
export class AdIndex {
  private readonly byItem: Shelf = new Map();
  private readonly byCategory: Shelf = new Map();
  private readonly byWord: Shelf = new Map();
  private searches = 0;
  size = 0;

  add(ads: readonly Ad[]): void {
    this.size += ads.length;
    for (const ad of ads) {
      this.forEachPlace(ad, (shelf, key) => {
        const held = adsAt(shelf, key);
        held.push(ad);
        shelve(shelf, key, held);
      });
    }
  }

  /** Goes through each list once, however many of its ads leave. */
  remove(ads: readonly Ad[]): void {
    this.size -= ads.length;
    const leaving = new Set(ads);
    const touched = new Map<Shelf, Set<string>>();
    for (const ad of ads)
      this.forEachPlace(ad, (shelf, key) => getOrCreate(touched, shelf, () => new Set()).add(key));
    for (const [shelf, keys] of touched)
      for (const key of keys)
        shelve(
          shelf,
          key,
          adsAt(shelf, key).filter((ad) => !leaving.has(ad)),
        );
  }

  find(campaign: LiveCampaign, item: string): Ad | undefined {
    return adsAt(this.byItem, item).find((ad) => ad.campaign === campaign);
  }

  /** Each ad that an auction calls for, once. Those for its items come first, and `places` has their items' places. */
  search({ items = [], category, query }: Pick<Auction, 'items' | 'category' | 'query'>): {
    ads: Ad[];
    places: number[];
  } {
    const search = (this.searches = (this.searches % 2 ** 30) + 1);
    const [ads, places]: [Ad[], number[]] = [[], []];
    const found = (ad: Ad, place?: number): void => {
      if (ad.foundIn === search) return;
      ad.foundIn = search;
      ads.push(ad);
      if (place !== undefined) places.push(place);
    };
    // Short loops let the processor wait for many of these scattered reads at once.
    const held = items.map(({ id }) => this.byItem.get(id));
    held.forEach((some, place) => {
      if (Array.isArray(some)) for (const ad of some) found(ad, place);
      else if (some) found(some, place);
    });
    if (category !== undefined) for (const ad of adsAt(this.byCategory, category)) found(ad);
    if (query !== undefined) {
      const asked = new Set(wordsOf(query));
      for (const word of asked)
        for (const ad of adsAt(this.byWord, word))
          if (ad.keywords!.some((words) => words.every((own) => asked.has(own)))) found(ad);
    }
    return { ads, places };
  }

  private forEachPlace({ item, categories, keywords }: Ad, visit: (shelf: Shelf, key: string) => void): void {
    visit(this.byItem, item);
    for (const category of categories ?? []) visit(this.byCategory, category);
    for (const [longest] of keywords ?? []) visit(this.byWord, longest);
  }
}
