import { Controller, Get, Param, Query } from '@nestjs/common';
import type { Static } from '@sinclair/typebox';
import { fromMicros, toDecimalString } from '../core/money.js';
import { Problem } from '../core/problem.js';
import { Database } from '../database/database.js';
import { Endpoint } from '../http/endpoint.js';
import { ARM } from '../markets/market.js';
import { MarketCache } from '../markets/market-cache.js';
import { MarketsService } from '../markets/markets.service.js';
import { AuctionStore } from './auction-store.js';
import { AuctionList, RecentAuctionsQuery, StoredAuction } from './auctions.dto.js';
import { explained, pastAuctionOf } from './past-auction.js';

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
    @Query() { limit, before }: RecentAuctionsQuery,
  ): Promise<Static<typeof AuctionList>> {
    const rows = await this.database.prisma.auction.findMany({
      where: { marketId: (await this.cache.get(name)).id, createdAt: { lt: before && new Date(before) } },
      omit: { request: true, answer: true, trace: true, attachment: true },
      orderBy: { createdAt: 'desc' },
      take: limit,
    });
    const auctions = rows.map((row) => ({
      id: row.id,
      createdAt: row.createdAt.toISOString(),
      model: row.arm === ARM.model ? row.model : null,
      holdout: row.arm === ARM.holdout,
      bids: row.bidCount,
      winners: row.winnerCount,
      revenue: toDecimalString(row.revenueMicros),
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
      ...explained(market.format, past, row.answer),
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
