import { getOrCreate } from '../../base/groups.js';
import { type CampaignSums, HALF_LIFE_DAYS } from './pacing.js';
import { type Row, Sums } from './sums.js';

/** An item is believed to sell as often as its campaign's others, and for as much, as firmly as so many sales show. */
const PRIOR_SALES = { rate: 8, amount: 2 };

/** What a click on an item brings, over what one brings its campaign. */
export type WorthOf = (item: string) => number;

/** The clicks and sales of each item of the campaigns that have a target return. */
export class ItemWorth {
  readonly sums = new Sums({
    clicks: HALF_LIFE_DAYS.sales,
    sales: HALF_LIFE_DAYS.sales,
    salesMicros: HALF_LIFE_DAYS.sales,
  });
  /** The same rows by campaign and item, so that a bid builds no key. */
  private readonly rows = new Map<string, Map<string, number[]>>();

  add(campaign: string, item: string, day: number, amounts: Parameters<ItemWorth['sums']['add']>[2]): void {
    this.sums.add(`${campaign}\n${item}`, day, amounts);
  }

  merge(row: Row): void {
    this.sums.merge(row);
    this.index(row[0]);
  }

  /** For when `sums` has forgotten rows. */
  reindex(): void {
    this.rows.clear();
    for (const key of this.sums.rows.keys()) this.index(key);
  }

  /** Undefined while nothing tells the campaign's items apart. */
  within(campaign: string, all: CampaignSums, day: number): WorthOf | undefined {
    const rows = this.rows.get(campaign);
    if (!rows || all.salesMicros === 0 || all.clicks === 0) return undefined;
    const [salesPerClick, saleMicros] = [all.sales / all.clicks, all.salesMicros / all.sales];
    return (item) => {
      const row = rows.get(item);
      if (!row) return 1;
      const kept = this.sums.kept('sales', day - row[0]);
      const sales = kept * row[2];
      const rate = (sales + PRIOR_SALES.rate) / (kept * row[1] * salesPerClick + PRIOR_SALES.rate);
      const amount = ((kept * row[3]) / saleMicros + PRIOR_SALES.amount) / (sales + PRIOR_SALES.amount);
      // The amount of one false purchase at most doubles it.
      return rate * Math.min(amount, 1 + sales);
    };
  }

  private index(key: string): void {
    const [campaign, item] = key.split('\n');
    getOrCreate(this.rows, campaign, () => new Map()).set(item, this.sums.rows.get(key)!);
  }
}
