import { Injectable } from '@nestjs/common';
import { Counter, Histogram } from 'prom-client';
import { fromMicros, NANOS_PER_UNIT } from '../../core/base/money.js';
import { priceNanos } from '../../core/billing/billing.js';
import { addAuction, addCharge } from '../../core/learning/experiments/totals.js';
import { Config } from '../../platform/config/config.js';
import { hexInt8Array, int4Array, textArray } from '../../platform/database/binary-arrays.js';
import { Database } from '../../platform/database/database.js';
import { callFunction, type Queries } from '../../platform/database/sql.js';
import type { Awaitable } from '../../platform/runtime/awaitable.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import { BookEntries, chargeFor, MarketEntries } from '../books/book-entries.js';
import { Budgets } from '../campaigns/budgets.js';
import { AuctionFinder } from '../journal/auction-finder.js';
import { afterRequest, headText } from '../journal/auction-records.js';
import { RECORD_SEPARATOR } from '../journal/blocks.js';
import { keepingOf, type PlacedPart } from '../journal/kept-parts.js';
import { ARM_COUNT_MAX } from '../markets/arms.js';
import type { ClearedAuction } from './clear.js';
import { HELD_BY_SALE } from './quotes.service.js';
import { resultFields } from './result-message.js';

const storedAuctions = new Counter({
  name: 'outcry_auctions_total',
  help: 'Auctions stored by this process',
});
const commitSeconds = new Histogram({
  name: 'outcry_commit_seconds',
  help: 'The time to commit one batch of auctions',
  buckets: [0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 0.5, 2],
});

/** One batch is inserted while another waits for the disk. */
const COMMITS_AT_ONCE = 2;

/** Auctions that are stored together or not at all. */
type AuctionSet = ClearedAuction[];

function bytesOf(sets: AuctionSet[]): number {
  let bytes = 0;
  for (const set of sets)
    for (const { requestJson, attachmentJson, keptParts } of set) {
      bytes += requestJson.length + (attachmentJson?.length ?? 0);
      if (keptParts) for (const { content } of keptParts) bytes += content.length;
    }
  return bytes;
}

/** The one way that auctions reach the database. */
@Injectable()
export class AuctionStore {
  private readonly commits = new Batcher((sets: AuctionSet[]) => this.commitUntaken(sets), COMMITS_AT_ONCE);

  constructor(
    private readonly database: Database,
    private readonly config: Config,
    private readonly finder: AuctionFinder,
    private readonly budgets: Budgets,
  ) {}

  /**
   * Commits each set, with others that are waiting. False marks one with an id that is taken or was quoted under other
   * terms, or with a sale that its campaign cannot pay for.
   */
  commit(sets: AuctionSet[]): Awaitable<boolean[]> {
    return sets.length === 0 ? [] : this.commits.submit(sets, bytesOf(sets));
  }

  private async commitUntaken(sets: AuctionSet[]): Promise<boolean[]> {
    const taken = await this.insertPaid(sets);
    if (taken.size === 0) return sets.map(() => true);
    const rest = sets.filter((_, at) => !taken.has(at));
    const isStored = rest.length > 0 ? await this.commitUntaken(rest) : [];
    let next = 0;
    return sets.map((_, at) => !taken.has(at) && isStored[next++]);
  }

  /** As `insert`, and with the sales to campaigns taken from their budgets. */
  private insertPaid(sets: AuctionSet[]): Promise<Set<number>> {
    if (!sets.some((set) => set.some(sellsToAds))) return this.insert(this.database, sets);
    const dues = sets.map((set) =>
      set
        .filter(sellsToAds)
        .flatMap((auction) =>
          auction.wins
            .filter(({ campaign }) => campaign !== undefined)
            .map((win) => ({ market: auction.market, win, dueNanos: priceNanos(win, auction) })),
        ),
    );
    return this.budgets.spend(dues.flat(), async (transaction, budgets) => {
      const unpaid = new Set([...sets.keys()].filter((at) => !budgets.chargeWhole(dues[at])));
      const refused = unpaid.size > 0 ? unpaid : await this.insert(transaction, sets);
      if (refused.size > 0) budgets.discard();
      return refused;
    });
  }

  /** Stores the auctions with their charges, totals and messages, in one statement. If it returns any set's index, it stored nothing. */
  async insert(queries: Queries, sets: AuctionSet[]): Promise<Set<number>> {
    const [auctions, setOf, keys]: [ClearedAuction[], number[], string[]] = [[], [], []];
    const [seen, repeated] = [new Set<string>(), new Set<number>()];
    sets.forEach((set, at) => {
      for (const auction of set) {
        const key = this.finder.keyFor(auction.market, auction.id);
        if (seen.size === seen.add(key).size) repeated.add(at);
        auctions.push(auction);
        setOf.push(at);
        keys.push(key);
      }
    });
    if (repeated.size > 0) return repeated;

    const entries = new BookEntries(this.config.KAFKA_BROKERS !== undefined);
    const blocks: { heads: string[]; body: (string | Buffer)[] }[] = [];
    const keptParts: PlacedPart[] = [];
    const parts = auctions.map((auction, at) => {
      const own = entries.of(auction.market);
      enter(own, auction);
      const { heads, body } = (blocks[own.part - 1] ??= { heads: [], body: [] });
      if (auction.keptParts)
        for (const kept of auction.keptParts)
          keptParts.push({ marketId: auction.market.id, key: keys[at], place: heads.length, kept });
      if (heads.push(headText(auction)) > 1) body.push(RECORD_SEPARATOR);
      body.push(
        auction.requestJson,
        afterRequest(auction.answerJson, auction.traceJson, auction.attachmentJson),
      );
      return own.part;
    });
    const stopTimer = commitSeconds.startTimer();
    const values = {
      ...entries.toArguments(),
      parts: int4Array(parts, Number),
      keys: hexInt8Array(keys),
      ids: textArray(auctions, ({ id }) => id),
      terms: int4Array(auctions, termOf),
      heads: textArray(blocks, ({ heads }) => heads.join(RECORD_SEPARATOR)),
      bodies: textArray(blocks, ({ body }) => body),
    };
    const places = await callFunction<number[] | null>(
      queries,
      'store_auctions',
      values,
      keepingOf(keptParts),
    );
    stopTimer();
    if (!places) storedAuctions.inc(auctions.length);
    return new Set(places?.map((place) => setOf[place - 1]));
  }
}

/** An auction is stored only if this is what its quote has, if it has one. */
function termOf({ model, arm, yieldsToQuote, isOfSale }: ClearedAuction): number {
  if (isOfSale) return ARM_COUNT_MAX * HELD_BY_SALE;
  return yieldsToQuote ? -1 : ARM_COUNT_MAX * model + arm;
}

function sellsToAds({ hasAds, priceUnit, wins }: ClearedAuction): boolean {
  return hasAds && priceUnit === 'sale' && wins.some(({ campaign }) => campaign !== undefined);
}

function enter(entries: MarketEntries, auction: ClearedAuction): void {
  entries.bidders.push(auction.biddingsJson);
  if (entries.isPublishing) entries.publish('auction-results', auction.id, ...resultFields(auction));
  if (auction.isTest) return;
  const tally = entries.tallyOf(auction);
  const sums = entries.experimentSumsOf(auction.arm, auction.market.nowMs());
  if (sums) addAuction(sums, auction.observation, sums.strength);
  const [gain, shadowLift] = [squarable(auction.gainMicros), squarable(auction.shadowLiftMicros)];
  tally.auctions++;
  tally.sold += Math.sign(auction.wins.length);
  tally.samples += auction.bidCount;
  tally.gainMicros += gain;
  tally.gainSquares += gain * gain;
  tally.shadowLiftMicros += shadowLift;
  tally.shadowLiftSquares += shadowLift * shadowLift;
  tally.costNanos += squarable(auction.observation.billable - auction.observation.gain) * NANOS_PER_UNIT;
  for (const win of auction.wins) {
    const nanos = priceNanos(win, auction);
    tally.clearedNanos += nanos;
    if (auction.priceUnit !== 'sale') continue;
    tally.paidNanos += nanos;
    entries.addCharge(tally, chargeFor(auction, win, 'sale', nanos));
    if (sums) addCharge(sums, fromMicros(win.paymentMicros), 0);
  }
}

/** Postgres refuses a number that underflows, which a tiny quality weight would bring about. */
function squarable(value: number): number {
  return Math.abs(value) < 1e-100 ? 0 : value;
}
