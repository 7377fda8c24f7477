import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { toDecimalString } from '../../core/base/money.js';
import type { PriceUnit } from '../../core/billing/billing.js';
import { netOf } from '../../core/billing/revenue-share.js';
import { Problem } from '../../core/base/problem.js';
import type { BaseRequest } from '../../core/contracts/format.js';
import type { BaseSettings } from '../../core/contracts/settings.js';
import { formatNamed } from '../../core/formats/registry.js';
import { parseStoredRequest } from '../../core/formats/single-price/terms/ads.js';
import { Database } from '../../platform/database/database.js';
import { pastAuctionOf } from '../auctions/past-auction.js';
import { AuctionFinder } from '../journal/auction-finder.js';
import {
  type PlacedAuction,
  placedAuctionOf,
  type StoredAuction,
  storedAuctionOf,
} from '../journal/auction-records.js';
import { type JournalRecord, KIND, type Position } from '../journal/blocks.js';
import { scanJournal } from '../journal/journal.js';
import { idsKnownAs } from '../journal/own-ids.js';
import type { Market } from '../markets/market.js';
import { MarketsService } from '../markets/markets.service.js';
import { type AuctionFilter, hasBidder, hasPublisher, partiesOf, textTestOf } from './auction-filter.js';
import { stampOf } from './auction-views.js';
import { cursorOf, positionOf } from './cursors.js';

/** A search lets other requests in after this long. */
const TURN_MS = 4;

export interface AuctionQuery extends AuctionFilter {
  limit: number;
  /** A page's `next`, or an auction's id. */
  after?: string;
  sold?: boolean;
  highestBidLost?: boolean;
}

export interface ListedAuction {
  id: string;
  createdAt: string;
  publisher?: string;
  model?: number | null;
  holdout?: boolean;
  bids: number;
  winners: number;
  revenue: string;
  priceUnit: PriceUnit;
}

export interface AuctionPage {
  auctions: ListedAuction[];
  next: string | null;
}

/** Finds stored auctions, as far as a key may see them. */
@Injectable()
export class AuctionSearch {
  constructor(
    private readonly database: Database,
    private readonly finder: AuctionFinder,
    private readonly markets: MarketsService,
  ) {}

  async one(market: Market, id: string, filter: AuctionFilter): Promise<StoredAuction | undefined> {
    const ids = idsKnownAs(market, id, filter.publishers);
    const found = await this.finder.find(market, ids);
    const auction = ids
      .map((known) => found.get(known))
      .find((stored) => stored && hasPublisher(filter, stored));
    if (!auction) return undefined;
    return !filter.bidders || hasBidder(filter, parseStoredRequest(auction.request)) ? auction : undefined;
  }

  /** Newest first. A search that runs out of time gives what it has, and a `next` that goes on from there. */
  async page(
    market: Market,
    query: AuctionQuery,
    budgetMs: number = LIMITS.searchMsMax,
  ): Promise<AuctionPage> {
    const { limit, fromMs, toMs, bidders, side, sold, highestBidLost } = query;
    if (side && highestBidLost !== undefined)
      throw new Problem('forbidden', "highestBidLost tells of others' bids, which this key may not see");
    if (side?.party === 'bidders' && sold !== undefined)
      throw new Problem('forbidden', "sold tells of others' bids, which this key may not see");
    const after = query.after === undefined ? undefined : await this.startOf(market, query.after, query);
    if (query.after !== undefined && !after) return { auctions: [], next: null };

    const parties = partiesOf(query);
    const withBodies = bidders !== undefined || highestBidLost !== undefined;
    // A plain list always fills its page, so that a caller can also go on from its last id.
    const endsMs = parties || withBodies || sold !== undefined ? performance.now() + budgetMs : Infinity;
    const [mayMatch, entryOf] = [textTestOf(query), this.matcherOf(market, query, withBodies)];
    const auctions: ListedAuction[] = [];
    const pageUpTo = (position: Position): AuctionPage => ({
      auctions,
      next: cursorOf(position, market.secret),
    });
    const search = {
      marketId: market.id,
      kind: KIND.auctions,
      isNewestFirst: true,
      withBodies,
      fromMs,
      toMs,
      parties,
      after,
    };
    let passed: Position | undefined;
    let turnEndsMs = performance.now() + TURN_MS;
    for await (const { records, end } of scanJournal(this.database, search)) {
      for (const record of records) {
        if (performance.now() > turnEndsMs)
          turnEndsMs = await nextTurn().then(() => performance.now() + TURN_MS);
        if (passed && performance.now() > endsMs) return pageUpTo(passed);
        const entry = mayMatch(record) && (await entryOf(record));
        // Only a further match shows that a full page is not the last.
        if (entry && auctions.length === limit) return pageUpTo(passed!);
        if (entry) auctions.push(entry);
        passed = record;
      }
      // The first block may end just where the page before did, and a page must get further.
      if (records.length > 0 || (after && end.commit >= after.commit)) continue;
      passed = end;
      if (performance.now() > endsMs) return pageUpTo(passed);
    }
    return { auctions, next: null };
  }

  /** To a limited key, another's id is as good as unknown. */
  private async startOf(
    market: Market,
    after: string,
    { side }: AuctionFilter,
  ): Promise<Position | undefined> {
    return (
      positionOf(after, market.secret) ?? this.one(market, after, side ? { [side.party]: side.names } : {})
    );
  }

  private matcherOf(
    market: Market,
    query: AuctionQuery,
    withBodies: boolean,
  ): (record: JournalRecord) => Promise<ListedAuction | undefined> {
    const settingsByVersion = new Map<number, BaseSettings>();
    const settingsOf = async (version: number): Promise<BaseSettings> => {
      if (!settingsByVersion.has(version))
        settingsByVersion.set(
          version,
          (await this.markets.settingsHistory(market.id, [version])).get(version)!,
        );
      return settingsByVersion.get(version)!;
    };
    return async (record) => {
      const head = placedAuctionOf(record);
      if (!hasPublisher(query, head) || query.sold === (head.wins.length === 0)) return undefined;
      if (!withBodies) return listed(query.side?.party === 'publishers' ? withNetPayments(head) : head);
      const auction = storedAuctionOf(record);
      const past = pastAuctionOf(auction, await settingsOf(auction.settingsVersion));
      if (!hasBidder(query, past.request)) return undefined;
      if (query.highestBidLost !== undefined) {
        const { bidTable } = formatNamed(past.settings.format);
        if (bidTable.highestBidLost(past, JSON.parse(auction.answer).winners) !== query.highestBidLost)
          return undefined;
      }
      return query.side?.party === 'bidders' ? listedFor(query.side.names, head, past.request) : listed(head);
    };
  }
}

function listed(auction: PlacedAuction): ListedAuction {
  const { id, atMs, publisher, bidCount, wins } = auction;
  return {
    id,
    createdAt: new Date(atMs).toISOString(),
    publisher,
    ...stampOf(auction),
    bids: bidCount,
    winners: wins.length,
    priceUnit: auction.priceUnit,
    revenue: toDecimalString(wins.reduce((total, { paymentMicros }) => total + BigInt(paymentMicros), 0n)),
  };
}

function withNetPayments(auction: PlacedAuction): PlacedAuction {
  const { sharePpm } = auction.publisherTerms;
  const wins = auction.wins.map((win) => ({
    ...win,
    paymentMicros: Number(netOf(BigInt(win.paymentMicros), sharePpm)),
  }));
  return { ...auction, wins };
}

/** Counts only these bidders' own bids, wins and payments. */
function listedFor(
  bidders: ReadonlySet<string>,
  auction: PlacedAuction,
  { bids }: BaseRequest,
): ListedAuction {
  const isOwn = ({ bidder }: { bidder: string }): boolean => bidders.has(bidder);
  const own = { ...auction, bidCount: bids.filter(isOwn).length, wins: auction.wins.filter(isOwn) };
  return { ...listed(own), model: undefined, holdout: undefined };
}
