/**
 * A seeded marketplace: sellers with campaigns, and shoppers who search, click and buy. Its campaigns, searches and
 * events have the API's own fields, so it can drive a server as well as the core. Times are days since its first
 * midnight.
 */
import { addToGroup, getOrCreate } from '../../base/groups.js';
import { hashText } from '../../base/hash.js';
import { toMicros } from '../../base/money.js';
import { type Random, randomIndex, randomNormal, seededRandom } from '../../base/random.js';
import { countAtMost, runningTotals, sum } from '../../base/statistics.js';

/** The busiest hour, in the evening, has twenty times the traffic of the quietest. */
// prettier-ignore
const DAILY_SHAPE = [
  4, 2, 1, 1, 1, 2, 4, 7, 9, 10, 11, 12, 13, 12, 11, 11, 12, 14, 17, 20, 20, 16, 11, 7,
];
const WEEKLY_SHAPE = [1, 0.95, 0.95, 1, 0.9, 1.2, 1.3];
const POSITIONS = [1, 0.6, 0.4];

export const USUAL_MARKETPLACE = {
  sellers: 2000,
  itemsPerSeller: 2,
  categories: 40,
  shoppers: 50_000,
  searchesPerDay: 20_000,
  itemsPerSearch: 20,
  /** The median chance of a click in the first slot, and of a purchase after a click. */
  clickRate: 0.05,
  purchaseRate: 0.08,
  /** How clicks really fall from slot to slot. Searches always give `POSITIONS`. */
  truePositions: POSITIONS,
  /** The shares of campaigns with a daily budget and with a target return. */
  budgetShare: 0.6,
  targetShare: 0.2,
  /** The median daily budget, as a multiple of what an even share of the clicks would cost at the seller's prices. */
  budgetScale: 0.5,
  /** The share of clicks that are reported late, and the mean delays of those and of purchases. */
  lateShare: 0.3,
  clickDelayDays: 20 / 1440,
  purchaseDelayDays: 0.2,
  /** Gives each item luck of its own, so that runs under other rules differ by the rules and hardly by chance. */
  hasLuckByItem: false,
};
export type MarketplaceWorld = typeof USUAL_MARKETPLACE;

export interface SimulatedCampaign {
  bidder: string;
  ads: { item: string; price?: number; categories: string[] }[];
  dailyBudget?: number;
  targetReturn?: number;
}

export interface Search {
  id: string;
  user: string;
  positions: number[];
  items: { id: string }[];
}

export interface ShownAd {
  bidder: string;
  campaign: string;
  item: string;
  payment: number;
}

/** `ad` is the winner that was shown, with whatever else the driver keeps on it, such as its token. */
export type ShopperEvent<Ad> = { id: string; day: number; causeDay: number; ad: Ad } & (
  | { type: 'click' }
  | { type: 'purchase'; user: string; items: { id: string; quantity: number; price: number }[] }
);

/** One campaign's day in the marketplace's own books. */
export interface BookedDay {
  clicks: number;
  /** The prices of those clicks, and how much of that was billed. */
  owedMicros: number;
  billedMicros: number;
  /** A click that was billed in part counts as that part. */
  billedClicks: number;
  lastBilledDay: number;
  sales: number;
  salesMicros: number;
}

interface Item {
  id: string;
  clickRate: number;
  purchaseRate: number;
  price: number;
}

/**
 * Common random numbers. An item's nth click comes after the same exposure in every run, whichever searches showed
 * it, and leads to the same purchase. Exponential waits leave each showing an independent draw at its own chance.
 */
class ItemLuck {
  private exposureLeft: number;

  constructor(readonly random: Random) {
    this.exposureLeft = -Math.log(random());
  }

  isClicked(chance: number): boolean {
    this.exposureLeft += Math.log(1 - chance);
    if (this.exposureLeft > 0) return false;
    this.exposureLeft = -Math.log(this.random());
    return true;
  }
}

export class SimulatedMarketplace<Ad extends ShownAd = ShownAd> {
  readonly world: MarketplaceWorld;
  readonly campaigns = new Map<string, SimulatedCampaign>();
  readonly items = new Map<string, Item>();
  /** By campaign, and then by day. */
  readonly books = new Map<string, BookedDay[]>();
  private readonly shelves: Item[][];
  /** Searches have a stream of their own, so that runs under other rules see the same ones. */
  private readonly searching: Random;
  private readonly reacting: Random;
  private readonly luckByItem = new Map<string, ItemLuck>();
  private readonly levels: number[] = [];
  private waiting: ShopperEvent<Ad>[] = [];
  private searchCount = 0;
  private owedSearches = 0;

  constructor(world: Partial<MarketplaceWorld>, seed: number) {
    this.world = { ...USUAL_MARKETPLACE, ...world };
    [this.searching, this.reacting] = [seededRandom(3 * seed + 1), seededRandom(3 * seed + 2)];
    this.shelves = this.stock(seededRandom(3 * seed));
    if (this.world.hasLuckByItem)
      for (const id of this.items.keys())
        this.luckByItem.set(id, new ItemLuck(seededRandom(hashText(id, seed))));
  }

  /** The searches of a span of time within one hour. Spans must follow one another. */
  searches(fromDay: number, toDay: number): Search[] {
    const { searching: random, world } = this;
    const [today, hour] = [Math.floor((fromDay + toDay) / 2), Math.floor(12 * (fromDay + toDay)) % 24];
    const level = (this.levels[today] ??= WEEKLY_SHAPE[today % 7] * spread(random, 0.1));
    this.owedSearches +=
      ((toDay - fromDay) * world.searchesPerDay * level * 24 * DAILY_SHAPE[hour]) / sum(DAILY_SHAPE);
    const sizes = runningTotals(this.shelves.map(({ length }) => length));
    const searches: Search[] = [];
    for (; this.owedSearches >= 1; this.owedSearches--) {
      const shelf = this.shelves[countAtMost(sizes, random() * this.items.size) - 1];
      const items = shelf.filter(() => random() * shelf.length < world.itemsPerSearch);
      searches.push({
        id: `search-${++this.searchCount}`,
        user: `shopper-${randomIndex(random, world.shoppers)}`,
        positions: POSITIONS,
        items: (items.length > 0 ? items : shelf.slice(0, 1)).map(({ id }) => ({ id })),
      });
    }
    return searches;
  }

  /** The true chance that an item is clicked in a slot. */
  chanceOf(item: string, slot: number): number {
    return this.items.get(item)!.clickRate * this.world.truePositions[slot];
  }

  /** Shows a search's winners to its shopper. Returns the clicks that are reported at once. */
  show({ id, user }: Search, winners: Ad[], day: number): ShopperEvent<Ad>[] {
    const { world } = this;
    const prompt: ShopperEvent<Ad>[] = [];
    for (const [slot, ad] of winners.entries()) {
      const [luck, chance] = [this.luckByItem.get(ad.item), this.chanceOf(ad.item, slot)];
      const random = luck?.random ?? this.reacting;
      if (!(luck ? luck.isClicked(chance) : random() < chance)) continue;
      const clickDay = day - (random() < world.lateShare ? world.clickDelayDays * Math.log(random()) : 0);
      const click = { id: `click-${id}-${slot}`, type: 'click', day: clickDay, causeDay: day, ad } as const;
      (clickDay === day ? prompt : this.waiting).push(click);
      const { purchaseRate, price } = this.items.get(ad.item)!;
      if (random() >= purchaseRate) continue;
      this.waiting.push({
        id: `purchase-${id}-${slot}`,
        type: 'purchase',
        day: clickDay - world.purchaseDelayDays * Math.log(random()),
        causeDay: clickDay,
        ad,
        user,
        items: [{ id: ad.item, quantity: random() < 0.15 ? 2 : 1, price }],
      });
    }
    return prompt;
  }

  /** The late clicks and the purchases that have come by now, in order. */
  eventsDue(day: number): ShopperEvent<Ad>[] {
    const due = this.waiting.filter((event) => event.day <= day);
    if (due.length > 0) this.waiting = this.waiting.filter((event) => event.day > day);
    return due.sort((one, other) => one.day - other.day);
  }

  /** Enters an event on the day that it was reported, with what it was billed. */
  book(event: ShopperEvent<Ad>, day: number, billedMicros = 0): void {
    const booked = this.bookedDay(event.ad.campaign, day);
    if (event.type === 'purchase') {
      booked.sales++;
      booked.salesMicros += sum(event.items.map(({ quantity, price }) => quantity * toMicros(price)));
      return;
    }
    booked.clicks++;
    booked.owedMicros += toMicros(event.ad.payment);
    if (billedMicros === 0) return;
    booked.billedMicros += billedMicros;
    booked.billedClicks += billedMicros / toMicros(event.ad.payment);
    booked.lastBilledDay = day;
  }

  bookedDay(campaign: string, day: number): BookedDay {
    // prettier-ignore
    return (getOrCreate(this.books, campaign, () => [])[Math.floor(day)] ??= {
      clicks: 0, owedMicros: 0, billedMicros: 0, billedClicks: 0, lastBilledDay: 0, sales: 0, salesMicros: 0,
    });
  }

  /** Makes the sellers and their items. A click rate is a category's, a seller's and an item's factor together. */
  private stock(random: Random): Item[][] {
    const { world } = this;
    const categories = Array.from({ length: world.categories }, (_, at) => ({
      name: `category-${at}`,
      clickRate: world.clickRate * spread(random, 0.3),
      price: 40 * spread(random, 0.5),
    }));
    const evenClicks = (world.searchesPerDay * world.clickRate * sum(POSITIONS)) / world.sellers;
    const shelves = new Map<string, Item[]>();
    for (let seller = 0; seller < world.sellers; seller++) {
      const category = categories[randomIndex(random, categories.length)];
      const [appeal, wantedReturn, kind] = [spread(random, 0.4), 4 * spread(random, 0.25), random()];
      const hasTarget = kind < world.targetShare;
      const ads = Array.from({ length: world.itemsPerSeller }, (_, at) => {
        const item = {
          id: `item-${seller}-${at}`,
          clickRate: Math.min(0.9, category.clickRate * appeal * spread(random, 0.4)),
          purchaseRate: world.purchaseRate * spread(random, 0.2),
          price: cents(category.price * spread(random, 0.2)),
        };
        this.items.set(item.id, item);
        addToGroup(shelves, category.name, item);
        const price = cents((item.price * item.purchaseRate) / wantedReturn);
        return { item: item.id, price: hasTarget ? undefined : price, categories: [category.name] };
      });
      const budget = world.budgetScale * evenClicks * (ads[0].price ?? 0) * spread(random, 0.5);
      this.campaigns.set(`campaign-${seller}`, {
        bidder: `seller-${seller}`,
        ads,
        dailyBudget: !hasTarget && kind >= 1 - world.budgetShare ? cents(budget) : undefined,
        targetReturn: hasTarget ? cents(wantedReturn) : undefined,
      });
    }
    return [...shelves.values()];
  }
}

/** A lognormal factor with median 1. */
function spread(random: Random, logDeviation: number): number {
  return Math.exp(logDeviation * randomNormal(random));
}

function cents(amount: number): number {
  return Math.max(1, Math.round(100 * amount)) / 100;
}
