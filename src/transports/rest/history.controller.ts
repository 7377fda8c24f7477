import { Controller, Get, Param, Query } from '@nestjs/common';
import type { Static } from '@sinclair/typebox';
import { fromMicros, toDecimalString } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import { formatNamed } from '../../core/formats/registry.js';
import { Database } from '../../platform/database/database.js';
import type { Auction } from '../../platform/database/generated/client.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { AuctionStore } from '../../service/auctions/auction-store.js';
import { explained, pastAuctionOf } from '../../service/auctions/past-auction.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { ARM } from '../../service/markets/market.js';
import { MarketsService } from '../../service/markets/markets.service.js';
import { AuctionList, RecentAuctionsQuery, StoredAuction } from './auctions.dto.js';

@Controller('v1/markets/:market/auctions')
export class HistoryController {
  constructor(
    private readonly cache: MarketCache,
    private readonly markets: MarketsService,
    private readonly store: AuctionStore,
    private readonly database: Database,
  ) {}

  @Get()
  @Endpoint({ right: 'read', summary: 'List auctions, newest first', answer: AuctionList })
  async recent(
    @Param('market') name: string,
    @Query() { limit, after, before }: RecentAuctionsQuery,
  ): Promise<Static<typeof AuctionList>> {
    const market = await this.cache.get(name);
    // The auctions of one commit share a time, so the id is part of the cursor.
    const rows = await this.database.query<Omit<Auction, 'revenueMicros'> & { revenueMicros: string }>(
      `WITH last AS (SELECT CASE WHEN $3::text IS NULL THEN $4::timestamptz
         ELSE (SELECT created_at FROM auctions WHERE market_id = $1 AND id = $3) END)
       SELECT id, created_at AS "createdAt", arm, model, bid_count AS "bidCount", winner_count AS "winnerCount",
         revenue_micros AS "revenueMicros"
       FROM auctions WHERE market_id = $1 AND created_at <= (TABLE last) AND (created_at < (TABLE last) OR id < $3)
       ORDER BY created_at DESC, id DESC LIMIT $2`,
      [market.id, limit, after, before ? market.calendar.read(before) : 'infinity'],
    );
    const auctions = rows.map((row) => ({
      id: row.id,
      createdAt: row.createdAt.toISOString(),
      model: row.arm === ARM.model ? row.model : null,
      holdout: row.arm === ARM.holdout,
      bids: row.bidCount,
      winners: row.winnerCount,
      revenue: toDecimalString(BigInt(row.revenueMicros)),
    }));
    return { auctions };
  }

  @Get(':id')
  @Endpoint({
    right: 'read',
    summary: 'Read an auction, and why each bid won or lost',
    answer: StoredAuction,
  })
  async read(@Param('market') name: string, @Param('id') id: string): Promise<object> {
    const market = await this.cache.get(name);
    const row = (await this.store.find(market.id, [id])).get(id);
    if (!row) throw new Problem('not-found', `there is no auction ${id}`);
    const settings = (await this.markets.settingsHistory(market.id, [row.settingsVersion])).get(
      row.settingsVersion,
    )!;
    const events = await this.database.prisma.event.findMany({
      where: { marketId: market.id, auctionId: id },
      orderBy: { createdAt: 'asc' },
    });
    const past = pastAuctionOf(row, settings);
    const { request, quotedReserveMicros } = past;
    return {
      ...explained(formatNamed(settings.format), past, row.answer),
      createdAt: row.createdAt,
      test: row.test,
      request,
      settings,
      quotedReserve: quotedReserveMicros && fromMicros(quotedReserveMicros),
      events: events.map(({ body, createdAt }) => ({ ...JSON.parse(body), createdAt })),
      attachment: row.attachment === null ? undefined : JSON.parse(row.attachment),
    };
  }
}
