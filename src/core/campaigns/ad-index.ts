import { addToGroup, getOrCreate } from '../base/groups.js';
import { toMicros } from '../base/money.js';
import type { Auction } from '../formats/single-price/terms/request.js';
import type { Account } from './account.js';
import { type AdSettings, type CampaignSettings, wordsOf } from './campaign.js';

/** What a campaign spends from. An experiment that splits budgets needs one for each arm. */
export interface Spending {
  account: Account;
}

/** A campaign as a replica holds it. */
export interface LiveCampaign {
  name: string;
  bidder: string;
  settings: CampaignSettings;
  isPaused: boolean;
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
  };
}

type Shelf = Map<string, Ad[]>;

/** A market's ads, by item, by category, and by the longest word of each keyword. */
export class AdIndex {
  private readonly byItem: Shelf = new Map();
  private readonly byCategory: Shelf = new Map();
  private readonly byWord: Shelf = new Map();
  private searches = 0;
  size = 0;

  add(ads: readonly Ad[]): void {
    this.size += ads.length;
    for (const ad of ads) this.forEachPlace(ad, (shelf, key) => addToGroup(shelf, key, ad));
  }

  /** Goes through each list once, however many of its ads leave. */
  remove(ads: readonly Ad[]): void {
    this.size -= ads.length;
    const leaving = new Set(ads);
    const touched = new Map<Shelf, Set<string>>();
    for (const ad of ads)
      this.forEachPlace(ad, (shelf, key) => getOrCreate(touched, shelf, () => new Set()).add(key));
    for (const [shelf, keys] of touched) {
      for (const key of keys) {
        const staying = shelf.get(key)!.filter((ad) => !leaving.has(ad));
        if (staying.length > 0) shelf.set(key, staying);
        else shelf.delete(key);
      }
    }
  }

  find(campaign: LiveCampaign, item: string): Ad | undefined {
    return this.byItem.get(item)?.find((ad) => ad.campaign === campaign);
  }

  /** Visits each ad that an auction calls for once. `place` is that of its item among the auction's, or -1. */
  search(
    { items = [], category, query }: Pick<Auction, 'items' | 'category' | 'query'>,
    visit: (ad: Ad, place: number) => void,
  ): void {
    const search = (this.searches = (this.searches % 2 ** 30) + 1);
    const found = (ad: Ad, place: number): void => {
      if (ad.foundIn === search) return;
      ad.foundIn = search;
      visit(ad, place);
    };
    for (let place = 0; place < items.length; place++)
      for (const ad of this.byItem.get(items[place].id) ?? []) found(ad, place);
    if (category !== undefined) for (const ad of this.byCategory.get(category) ?? []) found(ad, -1);
    if (query === undefined) return;
    const asked = new Set(wordsOf(query));
    for (const word of asked)
      for (const ad of this.byWord.get(word) ?? [])
        if (ad.keywords!.some((words) => words.every((own) => asked.has(own)))) found(ad, -1);
  }

  private forEachPlace({ item, categories, keywords }: Ad, visit: (shelf: Shelf, key: string) => void): void {
    visit(this.byItem, item);
    for (const category of categories ?? []) visit(this.byCategory, category);
    for (const [longest] of keywords ?? []) visit(this.byWord, longest);
  }
}
