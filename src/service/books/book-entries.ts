import type { ChargeType, Win } from '../../core/billing/billing.js';
import type { AuctionEvent } from '../../core/billing/events.js';
import { payoutNanosOf, WHOLE_SHARE_PPM } from '../../core/billing/revenue-share.js';
import { type Totals, TotalsTable } from '../../core/learning/experiments/totals.js';
import { int4Array, textArray } from '../../platform/database/binary-arrays.js';
import type { AuctionHead } from '../journal/auction-records.js';
import { RECORD_SEPARATOR } from '../journal/blocks.js';
import { chargeFields, chargeText, type NewCharge } from '../journal/charge-records.js';
import { ARM, HOLDOUT_ARMS } from '../markets/arms.js';
import { MINUTE_MS } from '../markets/calendar.js';
import { Market } from '../markets/market.js';

/** The database puts the commit's time and number in place of these, which JSON cannot hold. */
const TIME_MARK = '\x01';
const NUMBER_MARK = '\x02';

type TallyKey = Pick<AuctionHead, 'settingsVersion' | 'model' | 'arm' | 'signalBand'>;

/** What one commit adds to a row of the running totals. */
export interface TallyDelta extends TallyKey {
  part: number;
  /** Absent for the minute of the commit. */
  at: Date | undefined;
  auctions: number;
  sold: number;
  samples: number;
  clearedNanos: bigint;
  billedNanos: bigint;
  /** Charges by the time of their auction, where `billedNanos` has them by their own. */
  paidNanos: bigint;
  costNanos: number;
  gainMicros: number;
  gainSquares: number;
  shadowLiftMicros: number;
  shadowLiftSquares: number;
}

/** One market's part of a commit. */
export class MarketEntries {
  readonly charges: string[] = [];
  /** For each auction, the JSON list of who bid. */
  readonly bidders: string[] = [];
  readonly tallies = new Map<string, TallyDelta>();
  readonly experimentTotals = new TotalsTable();
  /** By topic: pieces of lines that each have a key, a tab and a value. */
  readonly messages = new Map<string, (string | Uint8Array)[]>();
  private publishedEvents = 0;

  /** `part` is its place in the commit, from 1. */
  constructor(
    readonly market: Market,
    readonly part: number,
    readonly isPublishing: boolean,
  ) {}

  tallyOf({ settingsVersion, model, arm, signalBand }: TallyKey, atMs?: number): TallyDelta {
    const minute = atMs === undefined ? undefined : Math.floor(atMs / MINUTE_MS);
    const key = `${settingsVersion} ${model} ${arm} ${signalBand} ${minute}`;
    let tally = this.tallies.get(key);
    if (!tally) {
      // prettier-ignore
      tally = {
        part: this.part, settingsVersion, model, arm, signalBand, auctions: 0, sold: 0, samples: 0,
        clearedNanos: 0n, billedNanos: 0n, gainMicros: 0, gainSquares: 0, shadowLiftMicros: 0, shadowLiftSquares: 0,
        paidNanos: 0n, costNanos: 0, at: atMs === undefined ? undefined : new Date(atMs),
      };
      this.tallies.set(key, tally);
    }
    return tally;
  }

  /** The experiment's sums for an auction of this arm and time. A format without models keeps none. */
  experimentSumsOf(arm: number, atMs: number): Totals | undefined {
    const { market } = this;
    if (!market.hasLearners || arm === ARM.exempt) return undefined;
    return this.experimentTotals.of(
      market.calendar.dayNumberOf(atMs),
      market.strengthIn(arm),
      HOLDOUT_ARMS.includes(arm),
    );
  }

  /** What waits to be posted: a JSON list of who bid in each auction, followed by the experiment's totals. */
  unpostedJson(): string | undefined {
    const entries = [...this.bidders, ...this.experimentTotals.all().map((totals) => JSON.stringify(totals))];
    return entries.length > 0 ? `[${entries.join()}]` : undefined;
  }

  /** The one way that money is billed: into the journal, the totals and the topic together. */
  addCharge(tally: TallyDelta, charge: NewCharge): void {
    const place = this.charges.push(chargeText(charge)) - 1;
    tally.billedNanos += charge.amountNanos;
    if (!this.isPublishing) return;
    const fields = JSON.stringify(chargeFields(charge)).slice(1);
    const { currency, timeZone } = this.market.settings;
    this.publish(
      'charges',
      charge.auction,
      `"id":"${NUMBER_MARK}-${place}","currency":"${currency}","timeZone":"${timeZone}",${fields}`,
    );
  }

  /** The message has an id of its own, since a browser's event may have none, and a void may concern several wins. */
  publishEvent({ id: event, ...fields }: { id?: string; auction: string; [field: string]: unknown }): void {
    const id = `${NUMBER_MARK}-${this.publishedEvents++}`;
    this.publish(
      'recorded-events',
      fields.auction,
      `"id":"${id}",${JSON.stringify({ event, ...fields }).slice(1)}`,
    );
  }

  /** `fields` is the rest of a JSON object, with its closing brace. A message is keyed by its auction. */
  publish(topic: string, auctionId: string, ...fields: (string | Uint8Array)[]): void {
    const pieces = this.messages.get(topic) ?? [];
    const { name } = this.market;
    const start = `${pieces.length > 0 ? '\n' : ''}${name}/${auctionId}\t{"version":1,"market":"${name}","at":"${TIME_MARK}",`;
    pieces.push(start, ...fields);
    this.messages.set(topic, pieces);
  }
}

/** What a commit of auctions or events writes to the books, market by market. */
export class BookEntries {
  private readonly byMarketId = new Map<number, MarketEntries>();

  constructor(private readonly isPublishing: boolean) {}

  of(market: Market): MarketEntries {
    let entries = this.byMarketId.get(market.id);
    if (!entries)
      this.byMarketId.set(
        market.id,
        (entries = new MarketEntries(market, this.byMarketId.size + 1, this.isPublishing)),
      );
    return entries;
  }

  /** The first arguments of `store_auctions` and `store_events`, by name. */
  toArguments(): Record<string, unknown> {
    const parts = [...this.byMarketId.values()];
    const messages = parts.flatMap(({ part, messages: byTopic }) =>
      [...byTopic].map(([topic, pieces]) => ({ part, topic, pieces })),
    );
    const tallies = parts.flatMap((part) =>
      [...part.tallies.values()].map((tally) => ({
        ...tally,
        clearedNanos: String(tally.clearedNanos),
        billedNanos: String(tally.billedNanos),
        paidNanos: String(tally.paidNanos),
      })),
    );
    return {
      market_ids: int4Array(parts, ({ market }) => market.id),
      charges: textArray(parts, ({ charges }) => charges.join(RECORD_SEPARATOR) || undefined),
      bidders: textArray(parts, (part) => part.unpostedJson()),
      tallies: JSON.stringify(tallies),
      message_parts: int4Array(messages, ({ part }) => part),
      topics: textArray(messages, ({ topic }) => topic),
      messages: textArray(messages, ({ pieces }) => pieces),
    };
  }
}

export function chargeFor(
  auction: AuctionHead,
  { bidder, bid, seat, deal, campaign, item, isPrepaid }: Win,
  type: ChargeType,
  amountNanos: bigint,
  event?: AuctionEvent,
  balanceBeforeNanos = 0n,
): NewCharge {
  const { id, publisher } = auction;
  const { sharePpm } = auction.publisherTerms;
  return {
    auction: id,
    bidder,
    amountNanos,
    type,
    bid,
    seat,
    publisher,
    deal,
    campaign,
    item,
    event: event?.id,
    reason: event?.reason,
    prepaid: isPrepaid || undefined,
    payout:
      sharePpm === WHOLE_SHARE_PPM
        ? undefined
        : { sharePpm, nanos: payoutNanosOf(balanceBeforeNanos, amountNanos, sharePpm) },
  };
}
