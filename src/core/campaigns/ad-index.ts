import { getOrCreate } from '../base/groups.js';
import { LIMITS } from '../base/limits.js';
import { toMicros } from '../base/money.js';
import type { NamedCampaign } from '../formats/single-price/terms/ads.js';
import type { Auction } from '../formats/single-price/terms/request.js';
import type { Account } from './account.js';
import { type AdSettings, type CampaignSettings, wordsOf } from './campaign.js';

/** What a campaign spends from. */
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
  /** Its campaign's, which are here so that the processor can fetch all three at once. */
  account: Account;
  balance: Account;
  item: string;
  /** Undefined where the campaign's `targetReturn` alone sets the bid. */
  priceMicros: number | undefined;
  categories: string[] | undefined;
  /** Each is its sorted words, with spaces between. */
  keywords: string[] | undefined;
  /** The last search that found it, which keeps one search from finding it twice. Or else `HIDDEN`. */
  foundIn: number;
  /** Its last bid, in the form of an entry, and until when it may repeat that. */
  offer: number;
  quality: number | undefined;
  pacedPercent: number | undefined;
  repeatsUntilSecond: number;
}

/** What an ad is found by. */
export type Targets = Pick<Ad, 'item' | 'categories' | 'keywords'>;

export function targetsOf({ item, categories, keywords }: AdSettings): Targets {
  return { item, categories, keywords: keywords?.map((keyword) => sortedWordsOf(keyword).join(' ')) };
}

function sortedWordsOf(text: string): string[] {
  return [...new Set(wordsOf(text))].sort();
}

export function adOf(campaign: LiveCampaign, ad: AdSettings): Ad {
  const { item, categories, keywords } = targetsOf(ad);
  const { price } = ad;
  return {
    // What every auction reads lies together.
    campaign,
    account: campaign.spending.account,
    balance: campaign.balance,
    foundIn: 0,
    offer: 0,
    quality: undefined,
    pacedPercent: undefined,
    repeatsUntilSecond: 0,
    priceMicros: price === undefined ? undefined : toMicros(price),
    item,
    categories,
    keywords,
  };
}

/** Each ad that an auction calls for, once. Those for its items come first, and `places` has their items' places. */
export interface Matches {
  ads: Ad[];
  places: number[];
}

/** Marks an ad that is on its way into the index or out of it, and that no search finds. */
const HIDDEN = -1;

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

/** A market's ads, by item, by category and by keyword. A search reads only ads that match. */
export class AdIndex {
  private readonly byItem: Shelf = new Map();
  private readonly byCategory: Shelf = new Map();
  private readonly byKeyword: Shelf = new Map();
  /** How many keywords go on from each run of first words. With `byKeyword`, this is a trie of sets of words. */
  private readonly prefixCounts = new Map<string, number>();
  private searches = 0;

  /** Searches see the whole change at one moment, just before `onSwap`. It yields wherever it may pause. */
  *replace(leaving: readonly Ad[], coming: readonly Ad[], onSwap?: () => void): Generator<void> {
    for (const ad of coming) {
      ad.foundIn = HIDDEN;
      this.countPrefixes(ad, 1);
      this.forEachPlace(ad, (shelf, key) => {
        const held = adsAt(shelf, key);
        held.push(ad);
        shelve(shelf, key, held);
      });
      yield;
    }
    for (const ad of coming) ad.foundIn = 0;
    for (const ad of leaving) ad.foundIn = HIDDEN;
    onSwap?.();
    // Each list is gone through once, however many of its ads leave.
    const touched = new Map<Shelf, Set<string>>();
    for (const ad of leaving) {
      this.countPrefixes(ad, -1);
      this.forEachPlace(ad, (shelf, key) => getOrCreate(touched, shelf, () => new Set()).add(key));
      yield;
    }
    for (const [shelf, keys] of touched)
      for (const key of keys) {
        shelve(
          shelf,
          key,
          adsAt(shelf, key).filter(({ foundIn }) => foundIn !== HIDDEN),
        );
        yield;
      }
  }

  find(campaign: LiveCampaign, item: string): Ad | undefined {
    return adsAt(this.byItem, item).find((ad) => ad.campaign === campaign);
  }

  search({ items = [], category, query }: Pick<Auction, 'items' | 'category' | 'query'>): Matches {
    const search = (this.searches = (this.searches % 2 ** 30) + 1);
    const [ads, places]: [Ad[], number[]] = [[], []];
    const found = (ad: Ad, place?: number): void => {
      if (ad.foundIn === search || ad.foundIn === HIDDEN) return;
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
      const words = sortedWordsOf(query);
      const extend = (prefix: string, from: number): void => {
        for (let at = from; at < words.length; at++) {
          const keyword = prefix + words[at];
          for (const ad of adsAt(this.byKeyword, keyword)) found(ad);
          if (this.prefixCounts.has(keyword)) extend(`${keyword} `, at + 1);
        }
      };
      extend('', 0);
    }
    return { ads, places };
  }

  /** Says where a bidder would have too many ads, if anywhere, once `coming` replace those of the `changed` campaigns. */
  *crowdingOf(
    bidder: string,
    coming: readonly Targets[],
    changed: Set<string>,
  ): Generator<void, string | undefined> {
    const counts = new Map<Shelf, Map<string, number>>();
    for (const ad of coming) {
      this.forEachPlace(ad, (shelf, key) => {
        const own = getOrCreate(counts, shelf, () => new Map<string, number>());
        own.set(key, (own.get(key) ?? 0) + 1);
      });
      yield;
    }
    const stays = ({ campaign, foundIn }: Ad): boolean =>
      foundIn !== HIDDEN && campaign.bidder === bidder && !changed.has(campaign.name);
    for (const [kind, shelf, most] of [
      ['item', this.byItem, LIMITS.adsPerItemMax],
      ['category', this.byCategory, LIMITS.adsPerCategoryOrKeywordMax],
      ['keyword', this.byKeyword, LIMITS.adsPerCategoryOrKeywordMax],
    ] as const)
      for (const [key, count] of counts.get(shelf) ?? []) {
        const held = adsAt(shelf, key);
        if (count + held.length > most && count + held.filter(stays).length > most)
          return `more than ${most} ads for the ${kind} ${key}`;
        yield;
      }
    return undefined;
  }

  private countPrefixes({ keywords = [] }: Ad, change: 1 | -1): void {
    for (const keyword of keywords)
      for (let end = keyword.indexOf(' '); end >= 0; end = keyword.indexOf(' ', end + 1)) {
        const prefix = keyword.slice(0, end);
        const count = (this.prefixCounts.get(prefix) ?? 0) + change;
        if (count === 0) this.prefixCounts.delete(prefix);
        else this.prefixCounts.set(prefix, count);
      }
  }

  private forEachPlace(
    { item, categories, keywords }: Targets,
    visit: (shelf: Shelf, key: string) => void,
  ): void {
    visit(this.byItem, item);
    for (const category of categories ?? []) visit(this.byCategory, category);
    for (const keyword of keywords ?? []) visit(this.byKeyword, keyword);
  }
}
