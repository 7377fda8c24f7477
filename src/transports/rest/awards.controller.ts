import { Controller, Get, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Problem } from '../../core/base/problem.js';
import { procurementFormat } from '../../core/formats/procurement/format.js';
import { explain } from '../../core/formats/procurement/mechanisms/explain.js';
import {
  awardBlocks,
  type AwardDocument,
  awardTable,
  awardTitle,
} from '../../files/output/award-document.js';
import { toCsv } from '../../files/output/csv.js';
import { Caller } from '../../platform/auth/caller.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { pastAuctionOf } from '../../service/auctions/past-auction.js';
import { filterFor } from '../../service/history/auction-filter.js';
import { AuctionSearch } from '../../service/history/auction-search.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { MarketsService } from '../../service/markets/markets.service.js';
import { markAsCsv } from './csv-answers.js';

/** An award shows every supplier's quote, so these routes are closed to a key that lists bidders. */
@Controller('v1/markets/:market/auctions/:id')
export class AwardsController {
  constructor(
    private readonly cache: MarketCache,
    private readonly markets: MarketsService,
    private readonly search: AuctionSearch,
  ) {}

  @Get('award.csv')
  @Endpoint({ right: 'read', summary: "A tender's award as a spreadsheet, with its rules and every quote" })
  async sheet(
    @Param('market') name: string,
    @Param('id') id: string,
    @WhoCalls() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    const table = awardTable(await this.documentOf(name, id, caller));
    markAsCsv(reply, 'award');
    return `\ufeff${toCsv(table)}`;
  }

  @Get('award.html')
  @Endpoint({ right: 'read', summary: "A tender's award as a page to print" })
  async page(
    @Param('market') name: string,
    @Param('id') id: string,
    @WhoCalls() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    const document = await this.documentOf(name, id, caller);
    const { renderPage } = await import('../../files/output/page.js');
    reply.type('text/html; charset=utf-8');
    return renderPage(awardTitle(document), awardBlocks(document));
  }

  private async documentOf(name: string, id: string, caller: Caller): Promise<AwardDocument> {
    const market = await this.cache.get(name);
    if (!procurementFormat.names.includes(market.settings.format))
      throw new Problem(
        'wrong-state',
        `only a procurement market has awards, and this is ${market.settings.format}`,
      );
    const auction = await this.search.one(market, id, filterFor(caller));
    if (!auction) throw new Problem('not-found', `there is no auction ${id}`);
    const { settingsVersion, atMs } = auction;
    const settings = (await this.markets.settingsHistory(market.id, [settingsVersion])).get(settingsVersion)!;
    const tender = pastAuctionOf(auction, settings) as Parameters<typeof procurementFormat.explain>[0];
    const notes = [
      `Awarded in the market ${market.name} at ${new Date(atMs).toISOString()}. Amounts are in ${settings.currency}.`,
    ];
    return { ...tender, ...explain(tender), notes };
  }
}
