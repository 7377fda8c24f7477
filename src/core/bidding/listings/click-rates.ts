/**
 * A gamma-Poisson model of clicks: an impression's chance is its slot's effect times the market's rate and a factor
 * each for its category, seller and item. Empirical Bayes says how far factors of each kind spread, and so how much
 * a few clicks move one. No bid enters it.
 */
import { getOrCreate } from '../../base/groups.js';
import { clamp, sum } from '../../base/statistics.js';
import { type Row, Sums } from './sums.js';

const HALF_LIFE_DAYS = 30;
/** Later slots share the last one's effect. */
const SLOTS = ['slot1', 'slot2', 'slot3', 'slot4', 'slot5', 'slot6', 'slot7', 'slot8'] as const;
/** The market's rate before any click, which counts as much as one click. */
const FIRST_RATE = 0.02;
/** A slot is believed to have the weight that the caller gave it, as firmly as this many clicks would show. */
const SLOT_PRIOR_CLICKS = 10;
/** The variance of factors before the data speak, and how many factors that belief is worth. */
const FIRST_VARIANCE = 0.2;
const VARIANCE_PRIOR_COUNT = 5;
/** An ad is ranked up to this many standard deviations above its mean, which gives new ads their trial. */
const OPTIMISM = 2.5;
/** The noise of a trial of ten more clicks, as a squared coefficient of variation. */
const TRIAL_DOUBT = 1 / 10;
/** A fit stops for other work after this many ads. */
const STRIDE = 4096;

/** An ad in a slot, with the weight that the auction's `positions` gave that slot. */
export interface Placement {
  bidder: string;
  item: string;
  category: string | undefined;
  slot: number;
  weight: number;
}

interface Evidence {
  clicks: number;
  /** The clicks that there would have been at a factor of 1. */
  expected: number;
}

/** One factor's posterior mean, and the evidence for it. */
interface Factor extends Evidence {
  mean: number;
}

/** An item's factor is fitted against the categories that it was shown under, so it means nothing beside another. */
interface Shown {
  exposure: number;
  /** The mean factor of those categories, by exposure. */
  categoryMean: number;
}

type ItemFactor = Factor & Shown;

interface Ad {
  /** Its row in `ads`: the day, its clicks, and its weighted impressions in each slot. */
  row: number[];
  category: Factor;
  seller: Factor;
  item: ItemFactor;
}

/** The factors of one kind, which share a gamma prior with mean 1. */
class Kind<Own extends Factor> {
  readonly factors = new Map<string, Own>();
  variance = FIRST_VARIANCE;

  constructor(
    readonly name: 'category' | 'seller' | 'item',
    private readonly unknown: () => Own,
  ) {}

  named(name: string): Own {
    return getOrCreate(this.factors, name, this.unknown);
  }

  add(factor: Factor, { clicks, expected }: Evidence): void {
    factor.clicks += clicks;
    factor.expected += expected;
    factor.mean = (1 / this.variance + factor.clicks) / (1 / this.variance + factor.expected);
  }

  /** The squared coefficient of variation of a factor's posterior. */
  doubtOf(factor: Factor | undefined): number {
    return 1 / (1 / this.variance + (factor?.clicks ?? 0));
  }

  /**
   * Adds up the evidence afresh, and moves the variance by MacKay's fixed point, which is quicker than EM.
   * `ownShareOf` is the part of an ad's evidence that factors of other kinds have not taken up.
   */
  *refit(ads: Ad[], evidenceOf: (ad: Ad) => Evidence, ownShareOf = (_: Ad): number => 1): Generator<void> {
    const totals = new Map<Factor, Evidence & { own: number }>();
    yield* inStrides(ads, (ad) => {
      const total = getOrCreate(totals, ad[this.name], () => ({ clicks: 0, expected: 0, own: 0 }));
      const { clicks, expected } = evidenceOf(ad);
      total.clicks += clicks;
      total.expected += expected;
      total.own += ownShareOf(ad) * expected;
    });
    let [squares, determined] = [VARIANCE_PRIOR_COUNT * FIRST_VARIANCE, VARIANCE_PRIOR_COUNT];
    yield* inStrides(this.factors, ([name, factor]) => {
      const total = totals.get(factor);
      if (!total) return void this.factors.delete(name);
      factor.clicks = factor.expected = 0;
      this.add(factor, total);
      squares += (factor.mean - 1) ** 2;
      determined += total.own / (1 / this.variance + total.expected);
    });
    this.variance = clamp(squares / determined, 0.01, 2);
  }
}

const unknownFactor = (): Factor => ({ mean: 1, clicks: 0, expected: 0 });

export class ClickRates {
  readonly ads = new Sums(
    Object.fromEntries(['clicks', ...SLOTS].map((field) => [field, HALF_LIFE_DAYS])) as Record<
      'clicks' | (typeof SLOTS)[number],
      number
    >,
  );
  readonly slotClicks = new Sums({ clicks: HALF_LIFE_DAYS });
  /** The chance of a click on a usual ad in a first slot of weight 1. */
  marketRate = FIRST_RATE;
  /** How far each slot's true weight is from the one that the caller gave, against the first slot's. */
  readonly slotEffects = SLOTS.map(() => 1);
  private readonly categories = new Kind('category', unknownFactor);
  private readonly sellers = new Kind('seller', unknownFactor);
  private readonly items = new Kind('item', () => ({
    mean: 1,
    clicks: 0,
    expected: 0,
    exposure: 0,
    categoryMean: 1,
  }));
  private marketClicks = 0;
  private fitted: Ad[] = [];

  countImpression(placement: Placement, day: number): void {
    this.ads.add(keyOf(placement), day, { [SLOTS[slotOf(placement)]]: placement.weight });
  }

  countClick(placement: Placement, day: number): void {
    this.ads.add(keyOf(placement), day, { clicks: 1 });
    this.slotClicks.add(SLOTS[slotOf(placement)], day, { clicks: 1 });
  }

  /** What an ad is ranked by: its chance of a click in a first slot of weight 1, with the benefit of the doubt. */
  qualityOf(bidder: string, item: string, category = '', optimism = OPTIMISM): number {
    const [seller, own] = [this.sellers.factors.get(bidder), this.items.factors.get(item)];
    // A seller can edit its ad's category, so that counts only until the item has been shown.
    const categoryMean = own?.exposure
      ? own.categoryMean
      : (this.categories.factors.get(category)?.mean ?? 1);
    const pooled = this.marketRate * categoryMean * (seller?.mean ?? 1);
    // An item's own clicks also settle what is unknown of its seller.
    const doubt = 1 / (1 / (this.items.variance + this.sellers.doubtOf(seller)) + (own?.clicks ?? 0));
    return pooled * (own?.mean ?? 1) * (1 + optimism * learnableOf(doubt));
  }

  /** The quality of the market's ads as a whole. Before any click, it is each ad's. */
  usualQuality(): number {
    const doubt = 1 / (1 / (this.items.variance + this.sellers.variance) + this.marketClicks);
    return this.marketRate * (1 + OPTIMISM * learnableOf(doubt));
  }

  /** The mean chance of a click on one impression. */
  chanceOf(placement: Placement): number {
    const { bidder, item, category } = placement;
    return this.qualityOf(bidder, item, category, 0) * this.weightOf(placement);
  }

  weightOf(placement: Placement): number {
    return placement.weight * this.slotEffects[slotOf(placement)];
  }

  /** Merges a row of `ads`. Its item's factor moves at once, and the others at the next fit. */
  merge(row: Row): void {
    const [key, ...sums] = row;
    const isNew = !this.ads.rows.has(key);
    this.ads.merge(row);
    const [bidder, item, category] = key.split('\n');
    const ad = {
      row: this.ads.rows.get(key)!,
      category: this.categories.named(category),
      seller: this.sellers.named(bidder),
      item: this.items.named(item),
    };
    if (isNew) this.fitted.push(ad);
    const exposure = this.exposureOf(sums);
    this.items.add(ad.item, { clicks: sums[1], expected: exposure * this.pooledRateOf(ad) });
    addExposure(ad.item, exposure, ad.category.mean);
  }

  /** One round of backfitting, from where the last one ended. It yields so that auctions can go on meanwhile. */
  *fit(day: number): Generator<void> {
    if (this.fitted.length > this.ads.rows.size) {
      const remaining = new Set(this.ads.rows.values());
      this.fitted = this.fitted.filter(({ row }) => remaining.has(row));
    }
    const ads = this.fitted;
    const evidenceOf = (ad: Ad, share = 1, without = 1): Evidence => {
      const kept = share * this.ads.kept('clicks', day - ad.row[0]);
      const expected = (kept * this.exposureOf(ad.row) * this.pooledRateOf(ad)) / without;
      return { clicks: kept * ad.row[1], expected };
    };
    // With its own factor integrated out, a much-shown item counts for little more than any other.
    const shareOf = ({ item }: Ad): number => 1 / (1 + this.items.variance * item.expected);
    const notSellersOf = (ad: Ad): number =>
      Math.max(0.05, 1 - shareOf(ad) * ad.item.expected * this.sellers.doubtOf(ad.seller));

    const all = { clicks: 1, expected: this.marketRate / FIRST_RATE };
    yield* inStrides(ads, (ad) => {
      const { clicks, expected } = evidenceOf(ad, shareOf(ad));
      all.clicks += clicks;
      all.expected += expected;
    });
    this.marketRate *= all.clicks / all.expected;
    for (const kind of [this.categories, this.sellers])
      yield* kind.refit(ads, (ad) => evidenceOf(ad, shareOf(ad), ad[kind.name].mean));
    yield* this.items.refit(ads, evidenceOf, notSellersOf);
    yield* this.fitItemCategories(day);
    yield* this.fitSlots(day);
  }

  /** An auction between two strides must not see half of an item's sums. */
  private *fitItemCategories(day: number): Generator<void> {
    const fresh = new Map<ItemFactor, Shown>();
    yield* inStrides(this.fitted, ({ row, item, category }) => {
      const shown = getOrCreate(fresh, item, () => ({ exposure: 0, categoryMean: 1 }));
      addExposure(shown, this.ads.kept('clicks', day - row[0]) * this.exposureOf(row), category.mean);
    });
    yield* inStrides(fresh, ([item, shown]) => void Object.assign(item, shown));
  }

  private *fitSlots(day: number): Generator<void> {
    const expected = SLOTS.map(() => 0);
    yield* inStrides(this.fitted, (ad) => {
      const rate = this.ads.kept('clicks', day - ad.row[0]) * this.pooledRateOf(ad) * ad.item.mean;
      for (let slot = 0; slot < SLOTS.length; slot++) expected[slot] += rate * ad.row[2 + slot];
    });
    const clicks = SLOTS.map((slot) => this.slotClicks.read(slot, day).clicks);
    this.marketClicks = sum(clicks);
    const first = (1 + clicks[0]) / (1 + expected[0]);
    for (let slot = 1; slot < SLOTS.length; slot++)
      this.slotEffects[slot] =
        (SLOT_PRIOR_CLICKS + clicks[slot]) / (SLOT_PRIOR_CLICKS + first * expected[slot]);
  }

  private pooledRateOf({ category, seller }: Ad): number {
    return this.marketRate * category.mean * seller.mean;
  }

  /** A row's impressions, counted as if all had been in the first slot. */
  private exposureOf(row: number[]): number {
    let exposure = 0;
    for (let slot = 0; slot < SLOTS.length; slot++) exposure += row[2 + slot] * this.slotEffects[slot];
    return exposure;
  }
}

/** The standard deviation of the change that a trial would make to an estimate, as in the knowledge gradient. */
function learnableOf(doubt: number): number {
  return doubt / Math.sqrt(doubt + TRIAL_DOUBT);
}

function addExposure(shown: Shown, exposure: number, categoryMean: number): void {
  if (exposure === 0) return;
  shown.exposure += exposure;
  shown.categoryMean += ((categoryMean - shown.categoryMean) * exposure) / shown.exposure;
}

function* inStrides<Item>(items: Iterable<Item>, visit: (item: Item) => void): Generator<void> {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % STRIDE === 0) yield;
  }
}

function slotOf({ slot }: Placement): number {
  return Math.min(slot, SLOTS.length - 1);
}

function keyOf({ bidder, item, category = '' }: Placement): string {
  return `${bidder}\n${item}\n${category}`;
}
