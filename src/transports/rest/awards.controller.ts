import { Controller, Get, Param, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Problem } from '../../core/base/problem.js';
import { procurementFormat } from '../../core/formats/procurement/format.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { filterFor } from '../../service/history/auction-filter.js';
import { AuctionSearch } from '../../service/history/auction-search.js';
import { LARGE_AUCTION_CHARACTERS, writeView } from '../../service/history/views.js';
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
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string | Buffer> {
    const sheet = await this.written(name, id, 'csv', reply.request);
    markAsCsv(reply, 'award');
    return sheet;
  }

  @Get('award.html')
  @Endpoint({ right: 'read', summary: "A tender's award as a page to print" })
  async page(
    @Param('market') name: string,
    @Param('id') id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string | Buffer> {
    const page = await this.written(name, id, 'html', reply.request);
    reply.type('text/html; charset=utf-8');
    return page;
  }

  private async written(
    name: string,
    id: string,
    form: 'csv' | 'html',
    { caller, socket }: FastifyRequest,
  ): Promise<string | Buffer> {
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
    const notes = [
      `Awarded in the market ${market.name} at ${new Date(atMs).toISOString()}. Amounts are in ${settings.currency}.`,
    ];
    // Loading what draws a page takes long, however small the tender.
    const isLarge = form === 'html' || auction.request.length > LARGE_AUCTION_CHARACTERS;
    return writeView('award', { auction, settings, notes, form }, isLarge, {
      owner: market.id,
      waiter: socket,
    });
  }
}
