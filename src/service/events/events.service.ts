import { Injectable } from '@nestjs/common';
import { addToGroup } from '../../core/base/groups.js';
import { fromMicros, NANOS_PER_MICRO, nanosToDecimalString } from '../../core/base/money.js';
import { Problem, refusedOr } from '../../core/base/problem.js';
import { amountToNanos, hasSeen, needsOneWin } from '../../core/billing/billing.js';
import type { AuctionEvent } from '../../core/billing/events.js';
import { idReused, sameContent } from '../../core/contracts/retries.js';
import { KEYLESS } from '../../platform/auth/caller.js';
import { addCharge } from '../../core/learning/experiments/totals.js';
import { Config } from '../../platform/config/config.js';
import { int4Array } from '../../platform/database/binary-arrays.js';
import { Database } from '../../platform/database/database.js';
import { callFunction, isUniqueViolation, type Queries } from '../../platform/database/sql.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import { BookEntries, chargeFor } from '../books/book-entries.js';
import { Budgets, type LockedBudgets, type Payer } from '../campaigns/budgets.js';
import { CampaignBidding } from '../campaigns/campaign-bidding.js';
import { Listings } from '../campaigns/listings.js';
import { type Click, shopperOf, Shoppers } from '../campaigns/shoppers.js';
import { AuctionFinder } from '../journal/auction-finder.js';
import type { PlacedAuction } from '../journal/auction-records.js';
import { namesakesOf } from '../journal/own-ids.js';
import { DAY_MS, MINUTE_MS } from '../markets/calendar.js';
import { Market } from '../markets/market.js';
import { type Arrival, arrivalOf, namesNoPublisher, type SentEvent, winsConcerned } from './arrivals.js';
import type { EventAnswer } from './event-answer.js';
import { type OwedNotice, queueingOf } from './owed-notices.js';
import { PurchasesService, type SentPurchase } from './purchases.service.js';
import {
  type Collect,
  type Effect,
  type PastEvent,
  rowArguments,
  type WinEventRow,
  WinLedger,
  type WinRef,
} from './win-ledger.js';

/** One batch is read while another waits for the disk. */
const COMMITS_AT_ONCE = 2;
const TRIES_MAX = 20;

/** An event that was just committed. Across all replicas, each is announced at most once. */
export interface RecordedEvent {
  market: Market;
  event: AuctionEvent;
  auction: PlacedAuction;
  effects: Effect[];
}

interface Stored {
  answers: (EventAnswer | Problem)[];
  recorded: RecordedEvent[];
}

/** Records what followed an auction, and bills it. */
@Injectable()
export class EventsService {
  private readonly commits = new Batcher((arrivals: Arrival[]) => this.commit(arrivals), COMMITS_AT_ONCE);
  private readonly listeners: ((recorded: RecordedEvent[]) => void)[] = [];

  constructor(
    private readonly database: Database,
    private readonly config: Config,
    private readonly finder: AuctionFinder,
    private readonly budgets: Budgets,
    private readonly campaigns: CampaignBidding,
    private readonly listings: Listings,
    private readonly shoppers: Shoppers,
    private readonly purchases: PurchasesService,
  ) {
    this.onRecorded((recorded) => this.noteAds(recorded));
  }

  /** Events for one win take effect in the order of the list, and purchases after all of them. */
  async record(events: readonly SentEvent[]): Promise<(EventAnswer | Problem)[]> {
    const arrivals = events.map((sent) => refusedOr(() => arrivalOf(sent)));
    const valid = arrivals.filter((arrival): arrival is Arrival => 'event' in arrival);
    const bought = arrivals.filter((arrival): arrival is SentPurchase => 'request' in arrival);
    const answers = (valid.length > 0 ? await this.commits.submit(valid) : []).values();
    const purchases = (bought.length > 0 ? await this.purchases.record(bought) : []).values();
    return arrivals.map((arrival) =>
      arrival instanceof Problem ? arrival : ('event' in arrival ? answers : purchases).next().value!,
    );
  }

  onRecorded(listener: (recorded: RecordedEvent[]) => void): void {
    this.listeners.push(listener);
  }

  private async commit(arrivals: Arrival[]): Promise<(EventAnswer | Problem)[]> {
    const keys = arrivals.map(({ market, key }) => ({ marketId: market.id, key }));
    for (let tries = 0; tries < TRIES_MAX; tries++) {
      const targets = await this.targetsOf(arrivals);
      const wins = targets.flatMap((target) => (target instanceof Problem ? [] : target));
      await this.findShoppers(arrivals, targets);
      const ledger = await WinLedger.read(this.database, wins, keys);
      const payers = arrivals.flatMap((arrival, at) => payersOf(arrival, targets[at]));
      const store = (queries: Queries, budgets?: LockedBudgets): Promise<Stored> =>
        this.store(queries, budgets ? ledger.copy() : ledger, arrivals, targets, budgets);
      let stored: Stored;
      try {
        stored = await (payers.length > 0 ? this.budgets.spend(payers, store) : store(this.database));
      } catch (error) {
        // Another commit has just used an id, billed a win or deleted an auction, which the next reading shows.
        if (isUniqueViolation(error)) continue;
        throw error;
      }
      for (const listener of this.listeners) listener(stored.recorded);
      return stored.answers;
    }
    throw new Problem('overloaded', 'other events for the same wins keep coming first; send it again');
  }

  private async store(
    queries: Queries,
    ledger: WinLedger,
    arrivals: Arrival[],
    targets: (WinRef[] | Problem)[],
    budgets: LockedBudgets | undefined,
  ): Promise<Stored> {
    const recorded: RecordedEvent[] = [];
    const clicks: Click[] = [];
    const answers = arrivals.map((arrival, at) => {
      const collect: Collect = ({ auction, winner }, dueNanos, wasPrepaid) => {
        const win = auction.wins[winner];
        if (win.campaign === undefined) return { nanos: dueNanos, isPrepaid: false };
        return budgets!.charge({ market: arrival.market, win }, dueNanos, auction.atMs, wasPrepaid);
      };
      const { market, shopper } = arrival;
      const answer = refusedOr(() => settle(ledger, arrival, targets[at], recorded, collect));
      if (shopper && !(answer instanceof Problem || answer.duplicate))
        clicks.push({ market, shopper, ...(targets[at] as WinRef[])[0] });
      return answer;
    });
    // A click that is remembered twice does no harm, so this needs no transaction if it comes first.
    await this.shoppers.remember(queries, clicks);
    if (recorded.length > 0) await this.write(queries, ledger.rows, recorded);
    return { answers, recorded };
  }

  private noteAds(recorded: RecordedEvent[]): void {
    for (const { market, event, auction, effects } of recorded)
      for (const { winner, before, isBilling, isLate } of effects) {
        if (isLate) continue;
        const { type } = event;
        if (isBilling) this.campaigns.noteBilled(market, auction.wins[winner], auction);
        if ((type === 'impression' || type === 'click') && !hasSeen(before, type))
          this.listings.count(type, market, auction, winner);
      }
  }

  /** Only a click on a campaign's ad can lead to a sale. */
  private async findShoppers(arrivals: Arrival[], targets: (WinRef[] | Problem)[]): Promise<void> {
    for (const [at, arrival] of arrivals.entries()) {
      const { market, event, user } = arrival;
      if (event.type !== 'click' || targets[at] instanceof Problem) continue;
      const [{ auction, winner }] = targets[at];
      if (auction.wins[winner].campaign === undefined || auction.isTest) continue;
      arrival.shopper = user ? shopperOf(market, user) : await this.shoppers.unseal(market, auction);
    }
  }

  /** The wins that each event concerns. */
  private async targetsOf(arrivals: Arrival[]): Promise<(WinRef[] | Problem)[]> {
    const auctions = new Map(arrivals.map(({ market }) => [market, new Map<string, PlacedAuction>()]));
    const find = async (some: Arrival[], idsOf: (arrival: Arrival) => string[]): Promise<void> => {
      const idsByMarket = new Map<Market, string[]>();
      for (const arrival of some)
        for (const id of idsOf(arrival)) addToGroup(idsByMarket, arrival.market, id);
      for (const [market, ids] of idsByMarket)
        for (const [id, auction] of await this.finder.findHeads(market, ids))
          auctions.get(market)!.set(id, auction);
    };
    await find(arrivals, ({ auctionIds }) => auctionIds);

    const namedBy = ({ market, event }: Arrival): PlacedAuction | undefined =>
      auctions.get(market)!.get(event.auction);
    const doubtful = arrivals.filter(
      (arrival) => namesNoPublisher(arrival) && mayHaveNamesakes(namedBy(arrival)),
    );
    const namesakes = await namesakesOf(
      this.database,
      doubtful.map((arrival) => namedBy(arrival)!),
    );
    const namesakeIds = new Map(doubtful.map((arrival, at) => [arrival, namesakes[at]]));
    await find(doubtful, (arrival) => namesakeIds.get(arrival)!);
    return arrivals.map((arrival) =>
      refusedOr(() => winsConcerned(arrival, auctions.get(arrival.market)!, namesakeIds.get(arrival))),
    );
  }

  private async write(queries: Queries, rows: WinEventRow[], recorded: RecordedEvent[]): Promise<void> {
    const entries = new BookEntries(this.config.KAFKA_BROKERS !== undefined);
    const parts: number[] = [];
    const notices: OwedNotice[] = [];
    for (const { market, event, auction, effects } of recorded) {
      const own = entries.of(market);
      for (const { winner, before, chargeNanos, isPrepaid, isLate } of effects) {
        parts.push(own.part);
        const win = auction.wins[winner];
        // Only a win's first impression is notified, whatever ids its events have, and a void win never is.
        const isShown =
          event.type === 'impression' &&
          !isLate &&
          !hasSeen(before, 'impression') &&
          !hasSeen(before, 'void');
        const hasNotice = isShown && auction.deliveries?.[winner].hasNotice;
        if (hasNotice) notices.push({ auction, winner, amountNanos: chargeNanos });
        if (chargeNanos !== undefined) {
          const charge = chargeFor(
            auction,
            { ...win, isPrepaid },
            event.type,
            chargeNanos,
            event,
            before.balanceNanos,
          );
          if (hasNotice) charge.hasNotice = true;
          own.addCharge(own.tallyOf(auction), charge);
          own.tallyOf(auction, auction.atMs).paidNanos += chargeNanos;
          const sums = own.experimentSumsOf(auction.arm, auction.atMs);
          const delayDays = Math.max(0, market.nowMs() - auction.atMs) / DAY_MS;
          if (sums) addCharge(sums, fromMicros(Number(chargeNanos) / Number(NANOS_PER_MICRO)), delayDays);
        }
        if (!own.isPublishing) continue;
        own.publishEvent({
          ...event,
          auction: auction.id,
          publisher: undefined,
          bidder: win.bidder,
          bid: win.bid,
          winner,
          charged: nanosToDecimalString(chargeNanos ?? 0n),
          late: isLate || undefined,
        });
      }
    }
    const values = {
      ...entries.toArguments(),
      parts: int4Array(parts, Number),
      ...rowArguments(rows),
    };
    await callFunction(queries, 'store_events', values, queueingOf(notices));
  }
}

/** Outside OpenRTB, an auction without a publisher shares its id with no other. */
function mayHaveNamesakes(auction: PlacedAuction | undefined): boolean {
  return auction !== undefined && (auction.publisher !== undefined || auction.hasAttachment);
}

/** The campaigns' wins whose money an event may move. */
function payersOf({ market, event }: Arrival, wins: WinRef[] | Problem): Payer[] {
  if (wins instanceof Problem || !(event.type === 'void' || needsOneWin(event.type, wins[0].auction)))
    return [];
  return wins
    .map(({ auction, winner }) => ({ market, win: auction.wins[winner] }))
    .filter(({ win }) => win.campaign !== undefined);
}

/** A stored answer stands, even if the event would now be refused. */
function settle(
  ledger: WinLedger,
  arrival: Arrival,
  wins: WinRef[] | Problem,
  recorded: RecordedEvent[],
  collect: Collect,
): EventAnswer {
  const { market, event, key, caller } = arrival;
  const { id } = event;
  const first = ledger.pastEvent(market.id, key);
  const isRetry = first && id !== undefined && sameContent(comparable(first.event), comparable(event));
  if (isRetry && !(wins instanceof Problem && wins.code === 'not-found'))
    return answerOf(arrival, first, true);
  if (first && !isRetry && caller !== KEYLESS) throw idReused('an event', id ?? key);
  // A void or a refund needs a key, and only names its win by the token.
  const isReversal = event.type === 'void' || event.type === 'refund';
  if (!isReversal && market.nowMs() > (arrival.expiryMinute ?? Infinity) * MINUTE_MS)
    throw new Problem('expired', 'the token has expired');
  if (wins instanceof Problem) throw wins;
  if (first) return { id, duplicate: true, charged: '0' };
  const applied = ledger.apply(key, event, wins, collect, market.nowMs());
  recorded.push({ market, event, auction: wins[0].auction, effects: applied.effects });
  return answerOf(arrival, applied, false);
}

/** A publisher, and so its page, is told its own share. */
function answerOf(
  { event, caller }: Arrival,
  { chargedNanos, payoutNanos, late }: PastEvent,
  duplicate: boolean,
): EventAnswer {
  const isNet = caller === KEYLESS || caller?.party === 'publishers';
  return { id: event.id, duplicate, charged: nanosToDecimalString(isNet ? payoutNanos : chargedNanos), late };
}

function comparable({ amount, ...event }: AuctionEvent): object {
  return { ...event, amount: amount && amountToNanos(amount) };
}
