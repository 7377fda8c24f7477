import { Body, Controller, Param, Post, Req, Res } from '@nestjs/common';
import { ApiParam, ApiQuery } from '@nestjs/swagger';
import type { Static } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Problem } from '../../core/base/problem.js';
import { type Access, Caller } from '../../platform/auth/caller.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { JSON_SIZES } from '../../platform/http/json-sizes.js';
import { JSON_TYPE, type ParsedJson } from '../../platform/http/json.js';
import type { BusyRoute } from '../../platform/http/shortcut.js';
import type { Waiter } from '../../platform/runtime/thread-pool.js';
import { validatedFromText } from '../../platform/runtime/validated.js';
import { Pipeline } from '../../service/auctions/pipeline.js';
import { QuoteAnswer, QuoteRequest, QuotesService } from '../../service/auctions/quotes.service.js';
import { SentAuction } from '../../service/auctions/submission.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { Market } from '../../service/markets/market.js';
import { AuctionAnswer, AuctionQuery, AuctionRequest, BatchAnswer, BatchRequest } from './auctions.dto.js';
import { answerAuctionBatch, onlyAnswer } from './batches.js';

type MarketRequest = FastifyRequest<{ Params: { market: string } }>;

/** How auctions were sent. */
interface Sending {
  isBatch: boolean;
  isDryRun: boolean;
  caller: Caller;
  waiter: Waiter;
}

/** Closed to a publisher's key, which could otherwise bid, and so run up a bill, in any bidder's name. */
export const BIDDING: Access = { right: 'auction' };
/** For routes that carry no bids. */
export const SELLING: Access = { ...BIDDING, checksParties: ['publishers'] };
const AUCTIONS_PATH = /^\/v1\/markets\/([^/]+)\/auctions(\/batch)?$/;

/** The bid path. Its routes take the bare request, since pipes would cost more than the auction. */
@Controller('v1/markets/:market')
export class AuctionsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly pipeline: Pipeline,
    private readonly quotes: QuotesService,
  ) {}

  /** The single and the batch route of a known market, if the URL has no query. */
  busyRouteOf(url: string, waiter: Waiter): BusyRoute | undefined {
    const path = AUCTIONS_PATH.exec(url);
    if (!path || !this.markets.peek(path[1])) return undefined;
    const [, name, isBatch] = path;
    return {
      access: BIDDING,
      market: name,
      size: isBatch ? JSON_SIZES.bulk : JSON_SIZES.auction,
      // The market may have changed while the body arrived.
      answer: (json, caller) =>
        this.sell(this.markets.known(name), json, {
          isBatch: isBatch !== undefined,
          isDryRun: false,
          caller,
          waiter,
        }),
    };
  }

  @Post('auctions')
  @Endpoint({
    ...BIDDING,
    summary: 'Clear and store an auction',
    body: AuctionRequest,
    size: JSON_SIZES.auction,
    answer: AuctionAnswer,
  })
  @ApiParam({ name: 'market', type: String })
  @ApiQuery({ type: AuctionQuery })
  async single(@Req() http: MarketRequest, @Res() reply: FastifyReply): Promise<void> {
    await this.answer(http, reply, false);
  }

  @Post('auctions/batch')
  @Endpoint({
    ...BIDDING,
    summary: 'Clear and store many auctions',
    body: BatchRequest,
    size: JSON_SIZES.bulk,
    answer: BatchAnswer,
  })
  @ApiParam({ name: 'market', type: String })
  @ApiQuery({ type: AuctionQuery })
  async batch(@Req() http: MarketRequest, @Res() reply: FastifyReply): Promise<void> {
    await this.answer(http, reply, true);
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

  private async answer(http: MarketRequest, reply: FastifyReply, isBatch: boolean): Promise<void> {
    const market = await this.markets.get(http.params.market);
    const isDryRun = http.url.includes('?') && validatedFromText(AuctionQuery, http.query as object).dryRun;
    const answering = this.sell(market, http.json && { ...http.json, value: http.body }, {
      isBatch,
      isDryRun,
      caller: http.caller,
      waiter: http.socket,
    });
    // The parsed bids can be collected as soon as they are cleared.
    http.body = undefined;
    reply.type(JSON_TYPE).send(await answering);
  }

  /** It is not an async function, whose arguments would live until the commit. */
  private sell(
    market: Market,
    json: ParsedJson | undefined,
    { isBatch, isDryRun, caller, waiter }: Sending,
  ): Promise<string> {
    const run = (auctions: SentAuction[]): Promise<(string | Problem)[]> =>
      isDryRun ? this.pipeline.dryRun(market, auctions) : this.pipeline.run(market, auctions);
    try {
      if (!json) throw new Problem('invalid-input', 'the body must be a JSON object');
      const read = (body: unknown, bytes: Buffer): SentAuction =>
        new SentAuction(market.format, body, bytes, caller, undefined, waiter);
      return isBatch
        ? answerAuctionBatch(json, read, run)
        : run([read(json.value, json.bytes)]).then(onlyAnswer);
    } catch (error) {
      return Promise.reject(error);
    }
  }
}
