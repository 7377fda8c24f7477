import { isDeepStrictEqual } from 'node:util';
import type { Random } from '../../src/core/base/random.js';

export const MARKET = 'faults';
export const IMPORT_ROWS = 20;

export interface Auction {
  id: string;
  bids: { bidder: string; price: number }[];
}

/** The test's own record of what it sent and was told, to hold the service to. */
export class Ledger {
  readonly violations: string[] = [];
  readonly auctions: Auction[] = [];
  /** By id, the request that was accepted and its answer. */
  readonly answered = new Map<string, { request: Auction; answer: unknown }>();
  readonly streamedIds = new Set<string>();
  readonly sampleIds = new Set<string>();
  readonly importNumbers = new Set<number>();
  /** By auction id: true once the void is known to be stored. */
  readonly voids = new Map<string, boolean>();
  readonly results = new Map<string, unknown>();

  constructor(private readonly random: Random) {}

  pick<Item>(items: Item[]) {
    return items[Math.floor(this.random() * items.length)];
  }

  newAuction() {
    const price = 1 + Math.floor(this.random() * 1000);
    const auction = {
      id: `a${this.auctions.length}`,
      bids: [
        { bidder: 'high', price: 2000 },
        { bidder: 'low', price },
      ],
    };
    this.auctions.push(auction);
    return auction;
  }

  /** Mostly a new auction; otherwise a recent one again, as it was or with other content. */
  nextAuction(): Auction {
    const draw = this.random();
    if (draw < 0.7 || this.auctions.length === 0) return this.newAuction();
    const earlier = this.pick(this.auctions.slice(-30));
    return draw < 0.9 ? earlier : { ...earlier, bids: [earlier.bids[0], { bidder: 'low', price: 1500 }] };
  }

  check(holds: boolean, violation: string) {
    if (!holds) this.violations.push(violation);
  }

  noteAnswer(request: Auction, answer: any) {
    if (answer.error)
      return this.check(answer.error.status === 422, `${request.id} got ${JSON.stringify(answer.error)}`);
    const first = this.answered.get(request.id) ?? { request, answer };
    this.check(isDeepStrictEqual(first, { request, answer }), `${request.id} was answered in two ways`);
    this.answered.set(request.id, first);
  }

  noteResults(values: any[]) {
    for (const { id, winners, model, holdout } of values.filter(({ market }) => market === MARKET)) {
      const answer = { id, winners, model, holdout };
      this.check(
        isDeepStrictEqual(this.results.get(answer.id) ?? answer, answer),
        `${answer.id} has two results`,
      );
      this.results.set(answer.id, answer);
    }
  }

  /** Compares the record with the database's rows, and with the counts that the service reports. */
  audit(rows: { id: string; request: string; answer: string }[], reported: { samples: number; total: any }) {
    const stored = new Map(
      rows.map(({ id, request, answer }) => [
        id,
        { bids: JSON.parse(request).bids, answer: JSON.parse(answer) },
      ]),
    );
    for (const [id, { request, answer }] of this.answered) {
      this.check(
        isDeepStrictEqual(stored.get(id), { bids: request.bids, answer }),
        `${id} was answered, and is lost or changed`,
      );
    }
    for (const id of [...this.streamedIds, ...this.results.keys()])
      this.check(stored.has(id), `${id} went through Kafka, and is not stored`);
    let [cleared, billed] = [0, 0];
    for (const [id, { bids, answer }] of stored) {
      this.check(
        isDeepStrictEqual(answer.winners, [{ bidder: 'high', payment: bids[1].price }]),
        `${id} is mispriced`,
      );
      this.check(isDeepStrictEqual(this.results.get(id), answer), `${id} did not reach the results topic`);
      cleared += bids[1].price;
      billed += this.voids.has(id) ? 0 : bids[1].price;
    }
    const { auctions, clearedRevenue, billedRevenue } = reported.total;
    const counts = { samples: reported.samples, auctions, clearedRevenue, billedRevenue };
    const expected = {
      samples: this.samplesWith(rows.length),
      auctions: stored.size,
      clearedRevenue: `${cleared}`,
      billedRevenue: `${billed}`,
    };
    this.check(
      isDeepStrictEqual(counts, expected),
      `totals are ${JSON.stringify(counts)}, not ${JSON.stringify(expected)}`,
    );
  }

  samplesWith(auctionCount: number) {
    return 2 * auctionCount + this.sampleIds.size + IMPORT_ROWS * this.importNumbers.size;
  }
}
