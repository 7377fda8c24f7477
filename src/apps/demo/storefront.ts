import type {
  Search,
  ShopperEvent,
  ShownAd,
  SimulatedMarketplace,
} from '../../core/analysis/simulation/marketplace.js';
import { integersFrom } from '../../core/base/groups.js';
import { LIMITS } from '../../core/base/limits.js';
import { toCsv } from '../../files/output/csv.js';
import { unwrap } from '../client/index.js';
import { clearBatch, type Event, type MarketApi, reportEvents } from './venue.js';

export type Listing = ShownAd & { token: string };

/** The backend of a simulated marketplace. It makes the calls of docs/sponsored-listings.md. */
export class Storefront {
  private hourCount = 0;
  private day = 0;
  private unsent: Search[] = [];

  constructor(
    private readonly marketplace: SimulatedMarketplace<Listing>,
    private readonly venue: MarketApi,
    private readonly onReported?: (event: ShopperEvent<Listing>, day: number) => void,
  ) {}

  /** Sends every seller's campaign in one file. */
  uploadCampaigns(): Promise<unknown> {
    const { client, params } = this.venue;
    const body = toCsv({
      columns: ['campaign', 'bidder', 'item', 'price', 'categories', 'daily_budget', 'target_return'],
      rows: [...this.marketplace.campaigns].flatMap(([name, { bidder, ads, dailyBudget, targetReturn }]) =>
        ads.map(({ item, price, categories }) =>
          [name, bidder, item, price, categories.join(';'), dailyBudget, targetReturn].map(
            (cell) => cell ?? null,
          ),
        ),
      ),
    });
    const headers = { 'content-type': 'text/csv' };
    return unwrap(
      client.POST('/v1/markets/{market}/campaigns', { params, headers, body, bodySerializer: () => body }),
    );
  }

  /** Sends all the searches of the shoppers' next hours at once. */
  async sellHours(hours: number, nextId?: () => string): Promise<void> {
    await this.advance(hours);
    while (this.unsent.length > 0)
      await this.send(this.unsent.slice(0, LIMITS.auctionsPerBatchMax).map(({ id }) => nextId?.() ?? id));
  }

  /** Sends the shoppers' next searches under these ids, however many of their hours that takes. */
  async sell(ids: string[]): Promise<void> {
    for (const unused = [...ids]; unused.length > 0;)
      await (this.unsent.length > 0 ? this.send(unused.splice(0, this.unsent.length)) : this.advance(1));
  }

  /** Reports the late clicks and purchases that have come, and draws the next searches. */
  private async advance(hours: number): Promise<void> {
    this.day = this.hourCount / 24;
    this.unsent = integersFrom(this.hourCount, this.hourCount + hours).flatMap((hour) =>
      this.marketplace.searches(hour / 24, (hour + 1) / 24),
    );
    this.hourCount += hours;
    await this.report([], this.marketplace.eventsDue(this.day));
  }

  private async send(ids: string[]): Promise<void> {
    const searches = ids.map((id) => ({ ...this.unsent.shift()!, id }));
    const results = (await clearBatch(searches, this.venue)) as { winners: Listing[] }[];
    const impressions = results.flatMap(({ winners }, at) =>
      winners.map(({ token }, slot): Event => ({
        id: `shown-${ids[at]}-${slot}`,
        type: 'impression',
        token,
      })),
    );
    const clicks = results.flatMap(({ winners }, at) =>
      this.marketplace.show(searches[at], winners, this.day),
    );
    await this.report(impressions, clicks);
  }

  private async report(impressions: Event[], happened: ShopperEvent<Listing>[]): Promise<void> {
    const events = happened.map((event): Event =>
      event.type === 'click'
        ? { id: event.id, type: event.type, token: event.ad.token }
        : { id: event.id, type: event.type, user: event.user, items: event.items },
    );
    await reportEvents([...impressions, ...events], this.venue);
    for (const event of happened) this.onReported?.(event, this.day);
  }
}
