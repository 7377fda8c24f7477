import { Readable } from 'node:stream';
import { applyDecorators, Body, Controller, Delete, Get, Param, Patch, Put, Req, Res } from '@nestjs/common';
import { ApiParam, ApiProduces, ApiQuery } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { checkerFor } from '../../core/base/schema.js';
import { catalogueLayout, checkLotCount, lotsOfCatalogue } from '../../files/logs/catalogue.js';
import { readLog } from '../../files/logs/reader.js';
import { type Access, Caller } from '../../platform/auth/caller.js';
import { csvBody, TakesCsv } from '../../platform/http/csv-body.js';
import { sendDownload } from '../../platform/http/download.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { JSON_SIZES } from '../../platform/http/json-sizes.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { type BidPath, SaleBids } from '../../service/sales/sale-bids.js';
import { SaleOpening } from '../../service/sales/sale-opening.js';
import {
  CatalogueQuery,
  NewSale,
  Receipt,
  ResultsQuery,
  SaleBid,
  SaleChange,
  SaleSummary,
  SaleView,
} from '../../service/sales/sales.dto.js';
import { SalesService } from '../../service/sales/sales.service.js';

const RUNNING: Access = { right: 'auction' };
const BIDDING: Access = { right: 'bid', otherRights: ['auction'], checksParties: ['bidders'] };
const VIEWING: Access = { right: 'read', otherRights: ['bid', 'auction'], checksParties: ['bidders'] };
const BID_PATH = ':sale/auctions/:auction/bids/:bidder';

type BidRequest = FastifyRequest<{ Params: BidPath & { market: string } }>;

const checkNewSale = checkerFor(NewSale);
const checkCatalogueQuery = checkerFor(CatalogueQuery);
const checkChange = checkerFor(SaleChange);
const checkResultsQuery = checkerFor(ResultsQuery);

const BidParams = (): MethodDecorator =>
  applyDecorators(...['market', 'sale', 'auction', 'bidder'].map((name) => ApiParam({ name, type: String })));

/** A catalogue is held in memory whole, so it has the limit of a sale in JSON. */
async function* withinLimit(file: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const bytes of file) {
    if ((size += bytes.length) > LIMITS.bulkBytesMax)
      throw new Problem('too-large', `the catalogue is larger than ${LIMITS.bulkBytesMax} bytes`);
    yield bytes;
  }
}

@Controller('v1/markets/:market/sales')
export class SalesController {
  constructor(
    private readonly markets: MarketCache,
    private readonly opening: SaleOpening,
    private readonly sales: SalesService,
    private readonly bids: SaleBids,
  ) {}

  @Put(':sale')
  @Endpoint({
    ...RUNNING,
    summary: 'Open a sale, and publish its reserves',
    body: NewSale,
    size: JSON_SIZES.bulk,
    answer: SaleView,
  })
  async open(
    @Param('market') name: string,
    @Param('sale') sale: string,
    @Body() body: unknown,
  ): Promise<SaleView> {
    const market = await this.markets.getFresh(name);
    if (body instanceof Readable)
      throw new Problem('unsupported-media-type', `send a file to …/sales/${sale.slice(0, 100)}/catalogue`);
    return this.opening.open(market, sale, checkNewSale(body), (at) => `auctions[${at}]`);
  }

  @Put(':sale/catalogue')
  @Endpoint({ ...RUNNING, summary: 'Open a sale from a catalogue', takesFile: true, answer: SaleView })
  @TakesCsv(CatalogueQuery)
  async openFromFile(
    @Param('market') name: string,
    @Param('sale') sale: string,
    @Req() http: FastifyRequest,
  ): Promise<SaleView> {
    const market = await this.markets.getFresh(name);
    const { format, settings } = market;
    const { closesAt, dryRun, prefix = `${sale}-`, ...options } = checkCatalogueQuery(http.query);
    const sheet = await readLog(withinLimit(csvBody(http)), catalogueLayout(format), {
      ...options,
      auctions: 'id',
      currency: settings.currency,
      keepCells: true,
      checkRowCount: checkLotCount,
    });
    const listed = await mapInTurns(lotsOfCatalogue(format, sheet, prefix), (lot) => lot);
    const lots = listed.filter(({ isWithdrawn }) => !isWithdrawn);
    const view = await this.opening.open(
      market,
      sale,
      { closesAt, auctions: lots.map(({ auction }) => auction) },
      (at) => `line ${lots[at].line}`,
      dryRun === 'true',
    );
    return { ...view, reading: sheet.reading };
  }

  @Get()
  @Endpoint({
    ...VIEWING,
    summary: 'List sales, newest first',
    answer: Type.Object({ sales: Type.Array(SaleSummary) }),
  })
  async list(@Param('market') name: string): Promise<{ sales: SaleSummary[] }> {
    return { sales: await this.sales.list(await this.markets.getFresh(name)) };
  }

  @Get(':sale')
  @Endpoint({ ...VIEWING, summary: 'Read a sale and its reserves', answer: SaleView })
  async read(
    @Param('market') name: string,
    @Param('sale') sale: string,
    @WhoCalls() caller: Caller,
  ): Promise<SaleView> {
    return this.sales.read(await this.markets.getFresh(name), sale, caller);
  }

  @Patch(':sale')
  @Endpoint({ ...RUNNING, summary: "Put off an open sale's close", body: SaleChange, answer: SaleSummary })
  async putOff(
    @Param('market') name: string,
    @Param('sale') sale: string,
    @Body() body: unknown,
  ): Promise<SaleSummary> {
    return this.sales.putOff(await this.markets.getFresh(name), sale, checkChange(body).closesAt);
  }

  @Delete(':sale')
  @Endpoint({ ...RUNNING, summary: 'Cancel an open sale, and delete its bids unread', status: 204 })
  async cancel(@Param('market') name: string, @Param('sale') sale: string): Promise<void> {
    await this.sales.cancel(await this.markets.get(name), sale);
  }

  @Put(BID_PATH)
  @Endpoint({ ...BIDDING, summary: "Place or change a bidder's bid", body: SaleBid, answer: Receipt })
  @BidParams()
  async place(@Req() { params, body, json, caller, socket }: BidRequest): Promise<Static<typeof Receipt>> {
    return this.bids.place(
      await this.markets.get(params.market),
      params,
      body,
      json?.bytes.length ?? 0,
      caller,
      socket,
    );
  }

  @Delete(BID_PATH)
  @Endpoint({ ...BIDDING, summary: "Withdraw a bidder's bid, if it has one", status: 204 })
  @BidParams()
  async withdraw(@Req() { params, caller }: BidRequest): Promise<void> {
    await this.bids.withdraw(await this.markets.get(params.market), params, caller);
  }

  @Get(':sale/results')
  @Endpoint({ right: 'read', checksParties: ['bidders'], summary: "Download a closed sale's results as CSV" })
  @ApiProduces('text/csv')
  @ApiQuery({ name: 'rows', required: false, enum: ['winners', 'bids'] })
  async results(
    @Param('market') name: string,
    @Param('sale') sale: string,
    @Req() { query, caller }: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const market = await this.markets.get(name);
    const hasLosers = checkResultsQuery(query).rows === 'bids';
    await sendDownload(
      reply,
      { name: `${encodeURIComponent(sale)}.csv`, mediaType: 'text/csv; charset=utf-8' },
      () => this.sales.results(market, sale, hasLosers, caller),
    );
  }
}
