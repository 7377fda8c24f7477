import {
  type ReactingAuction,
  ReactingMarket,
  type World,
} from '../../core/analysis/simulation/reacting-market.js';
import { randomIndex } from '../../core/base/random.js';
import { sendBatch, type Venue } from './venue.js';

const PREFIX = 'simulated-';

type Outcome = Parameters<ReactingMarket['settle']>[0][number];

/** Sells to buyers who hear what they won and paid after each of their hours, and react. */
export class ReactingBuyers {
  private readonly market: ReactingMarket;
  private unsent: ReactingAuction[];
  private outcomes: Outcome[] = [];

  constructor(
    world: Partial<World>,
    private readonly venue: Venue,
  ) {
    this.market = new ReactingMarket(world, randomIndex(venue.random, 2 ** 31));
    this.unsent = this.market.nextAuctions();
  }

  /** Sends their next auctions under these ids. */
  async sell(ids: string[]): Promise<void> {
    for (const unused = [...ids]; unused.length > 0;) await this.send(unused.splice(0, this.unsent.length));
  }

  /** Sends all the auctions of their next hours, so that their days can keep step with the market's. */
  async sellHours(hours: number, nextId: () => string): Promise<void> {
    for (let hour = 0; hour < hours; hour++) await this.send(this.unsent.map(nextId));
  }

  private async send(ids: string[]): Promise<void> {
    const auctions = ids.map((id, at) => {
      const { signal, bids } = this.unsent[at];
      return { id, signal, bids: bids.map((bid) => ({ ...bid, bidder: PREFIX + bid.bidder })) };
    });
    const results = ids.length > 0 ? await sendBatch(auctions, this.venue) : [];
    this.unsent.splice(0, ids.length);
    for (const { winners } of results as Outcome[]) {
      this.outcomes.push({
        winners: winners.map(({ bidder, payment }) => ({ bidder: bidder.slice(PREFIX.length), payment })),
      });
    }
    if (this.unsent.length > 0) return;
    this.market.settle(this.outcomes.splice(0));
    this.unsent = this.market.nextAuctions();
  }
}
