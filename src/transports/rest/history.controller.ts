import { Controller, Get, Param, Query } from '@nestjs/common';
import type { Static } from '@sinclair/typebox';
import { fromMicros, nanosToDecimalString, toDecimalString } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import { withTokens } from '../../core/billing/tokens.js';
import { formatNamed } from '../../core/formats/registry.js';
import { Caller } from '../../platform/auth/caller.js';
import { Database } from '../../platform/database/database.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { explained, pastAuctionOf } from '../../service/auctions/past-auction.js';
import { eventsOf } from '../../service/events/win-ledger.js';
import { AuctionFinder } from '../../service/journal/auction-finder.js';
import { type PlacedAuction, placedAuctionOf } from '../../service/journal/auction-records.js';
import { KIND } from '../../service/journal/blocks.js';
import { scanJournal } from '../../service/journal/journal.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { ARM } from '../../service/markets/market.js';
import { MarketsService } from '../../service/markets/markets.service.js';
import { AuctionList, RecentAuctionsQuery, StoredAuction } from './auctions.dto.js';

@Controller('v1/markets/:market/auctions')
export class HistoryController {
  constructor(
    private readonly cache: MarketCache,
    private readonly markets: MarketsService,
    private readonly finder: AuctionFinder,
    private readonly database: Database,
  ) {}

  @Get()
  @Endpoint({ right: 'read', summary: 'List auctions, newest first', answer: AuctionList })
  async recent(
    @Param('market') name: string,
    @Query() { limit, after, before }: RecentAuctionsQuery,
  ): Promise<Static<typeof AuctionList>> {
    const market = await this.cache.get(name);
    const last = after === undefined ? undefined : (await this.finder.findHeads(market, [after])).get(after);
    if (after !== undefined && !last) return { auctions: [] };
    const toMs = last || !before ? undefined : market.calendar.read(before).getTime();
    const found: PlacedAuction[] = [];
    for await (const { records } of scanJournal(this.database, {
      marketId: market.id,
      kind: KIND.auctions,
      isNewestFirst: true,
      after: last,
      toMs,
    })) {
      if (found.push(...records.slice(0, limit - found.length).map(placedAuctionOf)) === limit) break;
    }
    const auctions = found.map(({ id, atMs, arm, model, bidCount, wins }) => ({
      id,
      createdAt: new Date(atMs).toISOString(),
      model: arm === ARM.model ? model : null,
      holdout: arm === ARM.holdout,
      bids: bidCount,
      winners: wins.length,
      revenue: toDecimalString(wins.reduce((total, { paymentMicros }) => total + BigInt(paymentMicros), 0n)),
    }));
    return { auctions };
  }

  @Get(':id')
  @Endpoint({
    right: 'read',
    summary: 'Read an auction, and why each bid won or lost',
    answer: StoredAuction,
  })
  async read(
    @Param('market') name: string,
    @Param('id') id: string,
    @WhoCalls() caller: Caller,
  ): Promise<object> {
    const market = await this.cache.get(name);
    const row = (await this.finder.find(market, [id])).get(id);
    if (!row) throw new Problem('not-found', `there is no auction ${id}`);
    const settings = (await this.markets.settingsHistory(market.id, [row.settingsVersion])).get(
      row.settingsVersion,
    )!;
    const events = await eventsOf(this.database, row);
    // A token can bill, so it is shown only to a key that may send events.
    const answer = caller.has('auction')
      ? withTokens(row.answer, row.tokenExpiryMinute, market.secret)
      : row.answer;
    const past = pastAuctionOf(row, settings);
    const { request, quotedReserveMicros } = past;
    return {
      ...explained(formatNamed(settings.format), past, answer),
      createdAt: new Date(row.atMs),
      test: row.isTest,
      request,
      settings,
      quotedReserve: quotedReserveMicros && fromMicros(quotedReserveMicros),
      events: events.map(({ event, winner, chargedNanos, createdAt }) => ({
        ...event,
        bidder: row.wins[winner].bidder,
        charged: nanosToDecimalString(chargedNanos),
        createdAt,
      })),
      attachment: row.attachment === null ? undefined : JSON.parse(row.attachment),
    };
  }
}
