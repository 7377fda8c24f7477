import { Body, Controller, Param, Post, Req, Res } from '@nestjs/common';
import { ApiParam, ApiQuery } from '@nestjs/swagger';
import type { Static } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Access } from '../../platform/auth/caller.js';
import { AuctionEvent } from '../../core/billing/billing.js';
import { Problem } from '../../core/base/problem.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { JSON_TYPE } from '../../platform/http/json.js';
import type { BusyRoute } from '../../platform/http/shortcut.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { validatedFromText } from '../../platform/runtime/validated.js';
import { answerBatch, type Answerer, answerSingle } from './answers.js';
import {
  AuctionAnswer,
  AuctionQuery,
  AuctionRequest,
  BatchAnswer,
  BatchRequest,
  EventAnswer,
} from './auctions.dto.js';
import { AuctionsService } from '../../service/auctions/auctions.service.js';
import { checkEvent, EventsService } from '../../service/auctions/events.service.js';
import { QuoteAnswer, QuoteRequest, QuotesService } from '../../service/auctions/quotes.service.js';

type MarketRequest = FastifyRequest<{ Params: { market: string } }>;

const BIDDING: Access = { right: 'auction' };
const AUCTIONS_PATH = /^\/v1\/markets\/([^/]+)\/auctions(\/batch)?$/;

/** The bid path. Its routes take the bare request, since pipes would cost more than the auction. */
@Controller('v1/markets/:market')
export class AuctionsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly auctions: AuctionsService,
    private readonly quotes: QuotesService,
    private readonly events: EventsService,
  ) {}

  /** The single and the batch route of a known market, if the URL has no query. */
  busyRouteOf(url: string): BusyRoute | undefined {
    const path = AUCTIONS_PATH.exec(url);
    if (!path || !this.markets.peek(path[1])) return undefined;
    const [, name, isBatch] = path;
    return {
      access: BIDDING,
      market: name,
      // The market may have changed while the body arrived.
      answer: (json, caller) => {
        const market = this.markets.known(name);
        const answerer = isBatch ? answerBatch : answerSingle;
        return answerer(market.format, json, caller, (submissions) => this.auctions.run(market, submissions));
      },
    };
  }

  @Post('auctions')
  @Endpoint({
    ...BIDDING,
    summary: 'Clear and store an auction',
    body: AuctionRequest,
    answer: AuctionAnswer,
  })
  @ApiParam({ name: 'market', type: String })
  @ApiQuery({ type: AuctionQuery })
  async single(@Req() http: MarketRequest, @Res() reply: FastifyReply): Promise<void> {
    await this.answer(http, reply, answerSingle);
  }

  @Post('auctions/batch')
  @Endpoint({
    ...BIDDING,
    summary: 'Clear and store many auctions',
    body: BatchRequest,
    answer: BatchAnswer,
  })
  @ApiParam({ name: 'market', type: String })
  @ApiQuery({ type: AuctionQuery })
  async batch(@Req() http: MarketRequest, @Res() reply: FastifyReply): Promise<void> {
    await this.answer(http, reply, answerBatch);
  }

  @Post('reserves')
  @Endpoint({
    right: 'auction',
    summary: 'Quote a reserve before bidding',
    body: QuoteRequest,
    answer: QuoteAnswer,
  })
  async quote(@Param('market') name: string, @Body() body: unknown): Promise<Static<typeof QuoteAnswer>> {
    return this.quotes.quote(await this.markets.get(name), body);
  }

  @Post('events')
  @Endpoint({
    right: 'auction',
    summary: 'Record an impression, click or void',
    body: AuctionEvent,
    answer: EventAnswer,
  })
  async event(@Param('market') name: string, @Body() body: unknown): Promise<Static<typeof EventAnswer>> {
    const [market, event] = [await this.markets.get(name), checkEvent(body)];
    const [result] = await this.events.record([{ market, event }]);
    if (result instanceof Problem) throw result;
    return { id: event.id, duplicate: result === null };
  }

  private async answer(http: MarketRequest, reply: FastifyReply, answerer: Answerer): Promise<void> {
    const market = await this.markets.get(http.params.market);
    const dryRun =
      http.url.includes('?') && validatedFromText(AuctionQuery, http.query as object).dryRun === true;
    // The answerer lets go of the parsed bids, and so must the request.
    http.body = undefined;
    const answer = await answerer(market.format, http.json, http.caller, (submissions) =>
      dryRun ? this.auctions.dryRun(market, submissions) : this.auctions.run(market, submissions),
    );
    reply.type(JSON_TYPE).send(answer);
  }
}
