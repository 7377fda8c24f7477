import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Problem } from '../../core/base/problem.js';
import { withTokens } from '../../core/billing/tokens.js';
import { PARTIES } from '../../core/contracts/bid-table.js';
import { MEDIA_TYPES } from '../../files/output/file-formats.js';
import { Caller } from '../../platform/auth/caller.js';
import { Database } from '../../platform/database/database.js';
import { sendDownload } from '../../platform/http/download.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { JSON_TYPE } from '../../platform/http/json.js';
import { NoticesService } from '../../service/books/notices.service.js';
import { readPeriod } from '../../service/books/period.js';
import { eventsOf } from '../../service/events/win-ledger.js';
import { type AuctionFilter, filterFor } from '../../service/history/auction-filter.js';
import { type AuctionPage, AuctionSearch } from '../../service/history/auction-search.js';
import { BidExport } from '../../service/history/bid-export.js';
import { readPastModel } from '../../service/history/past-models.js';
import { isLargeInDetail, LARGE_AUCTION_CHARACTERS, writeView } from '../../service/history/views.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import type { Market } from '../../service/markets/market.js';
import { MarketsService } from '../../service/markets/markets.service.js';
import {
  AuctionList,
  BidsQuery,
  type HistoryQuery,
  OneAuctionQuery,
  RecentAuctionsQuery,
  StoredAuction,
} from './auctions.dto.js';
import { wantsCsv } from './csv-answers.js';

const READING = { right: 'read', checksParties: PARTIES } as const;

const FILES = Object.fromEntries(
  Object.values(MEDIA_TYPES).map((type) => [
    type.split(';')[0],
    { schema: { type: 'string', format: 'binary' } },
  ]),
);

@Controller('v1/markets/:market')
export class HistoryController {
  constructor(
    private readonly cache: MarketCache,
    private readonly markets: MarketsService,
    private readonly search: AuctionSearch,
    private readonly bidExport: BidExport,
    private readonly notices: NoticesService,
    private readonly database: Database,
  ) {}

  @Get('auctions')
  @Endpoint({ ...READING, summary: 'Find auctions, newest first', answer: AuctionList })
  async recent(
    @Param('market') name: string,
    @Query() query: RecentAuctionsQuery,
    @WhoCalls() caller: Caller,
  ): Promise<AuctionPage> {
    const market = await this.cache.get(name);
    const { limit, after, before, sold, highestBidLost } = query;
    const filter = filterOf(market, query, caller);
    if (before && after === undefined)
      filter.toMs = Math.min(filter.toMs ?? Infinity, market.calendar.read(before).getTime());
    return this.search.page(market, { ...filter, limit, after, sold, highestBidLost });
  }

  @Get('auctions/:id')
  @Endpoint({
    ...READING,
    summary:
      'Read an auction, and why each bid won or lost. A key that lists bidders or publishers gets only its side',
    answer: StoredAuction,
  })
  async read(
    @Param('market') name: string,
    @Param('id') id: string,
    @Query() query: OneAuctionQuery,
    @WhoCalls() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string | Buffer> {
    const market = await this.cache.get(name);
    const filter = filterFor(caller, query);
    const auction = await this.search.one(market, id, filter);
    if (!auction) throw new Problem('not-found', `there is no auction ${id}`);
    const { settingsVersion, tokenExpiryMinute } = auction;
    const history = {
      auction,
      settings: (await this.markets.settingsHistory(market.id, [settingsVersion])).get(settingsVersion)!,
      events: await eventsOf(this.database, auction),
      notices:
        auction.hasAttachment && auction.wins.length > 0 ? await this.notices.ofAuction(auction) : undefined,
      // A token can bill, so it is shown only to a key that may send events.
      answer: caller.has('auction')
        ? withTokens(auction.answer, tokenExpiryMinute, market.secret)
        : auction.answer,
    };
    const { side } = filter;
    const model = side ? undefined : await readPastModel(this.database, market, auction, true);
    const characters = auction.request.length + auction.answer.length;
    const isLarge = side ? characters > LARGE_AUCTION_CHARACTERS : isLargeInDetail(market.format, characters);
    const view = await writeView('stored', { history, side, model }, isLarge, {
      owner: market.id,
      waiter: reply.request.socket,
    });
    reply.type(JSON_TYPE);
    return view;
  }

  @Get('bids')
  @ApiResponse({ status: 200, content: FILES })
  @Endpoint({ ...READING, summary: 'Export bids as a file, one row a bid, oldest first' })
  async bids(
    @Param('market') name: string,
    @Query() query: BidsQuery,
    @WhoCalls() caller: Caller,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const market = await this.cache.getFresh(name);
    const { format = wantsCsv({}, reply) ? 'csv' : 'parquet' } = query;
    const filter = filterOf(market, query, caller);
    await sendDownload(
      reply,
      { name: `${market.name}-bids.${format}`, mediaType: MEDIA_TYPES[format] },
      (signal) => this.bidExport.chunks(market, filter, format, signal),
    );
  }
}

function filterOf({ calendar }: Market, query: HistoryQuery, caller: Caller): AuctionFilter {
  const { from, to } = readPeriod(calendar, query);
  return { ...filterFor(caller, query), fromMs: from?.getTime(), toMs: to?.getTime() };
}
