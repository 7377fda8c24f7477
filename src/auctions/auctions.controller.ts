import { Body, Controller, Param, Post, Req, Res } from '@nestjs/common';
import { ApiParam, ApiQuery } from '@nestjs/swagger';
import { type Static, Type } from '@sinclair/typebox';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { AuctionEvent } from '../core/billing.js';
import { LIMITS } from '../core/limits.js';
import { Problem } from '../core/problem.js';
import { checkerFor, Closed } from '../core/schema.js';
import { Endpoint } from '../http/endpoint.js';
import type { ParsedJson } from '../http/json.js';
import { sendProblem } from '../http/problems.js';
import type { Market } from '../markets/market.js';
import { MarketCache } from '../markets/market-cache.js';
import { validatedFromText } from '../runtime/validated.js';
import {
  AuctionAnswer,
  AuctionQuery,
  AuctionRequest,
  BatchAnswer,
  BatchRequest,
  EventAnswer,
} from './auctions.dto.js';
import { asRefusal, type AuctionResult, AuctionsService } from './auctions.service.js';
import type { Submission } from './clear.js';
import { checkedRequest } from '../core/formats.js';
import { checkEvent, EventsService } from './events.service.js';
import { QuoteAnswer, QuoteRequest, QuotesService } from './quotes.service.js';

type MarketRequest = FastifyRequest<{ Params: { market: string } }>;

const JSON_TYPE = 'application/json; charset=utf-8';

const checkBatch = checkerFor(
  Closed({ auctions: Type.Array(Type.Unknown(), { maxItems: LIMITS.auctionsPerBatchMax }) }),
);

/** The bid path. Its routes take the bare request, since pipes would cost more than the auction. */
@Controller('v1/markets/:market')
export class AuctionsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly auctions: AuctionsService,
    private readonly quotes: QuotesService,
    private readonly events: EventsService,
  ) {}

  /** Nest declares the single route and Fastify then calls it directly, which saves Nest's wrappers and their awaits. */
  bypassNest(fastify: FastifyInstance): void {
    fastify.addHook('onRoute', (route) => {
      if (route.method !== 'POST' || route.url !== '/v1/markets/:market/auctions') return;
      route.handler = (http, reply): void => {
        this.single(http as MarketRequest, reply).catch((error: unknown) => sendProblem(reply, error));
      };
    });
  }

  @Post('auctions')
  @Endpoint({
    right: 'auction',
    summary: 'Clear and store an auction',
    body: AuctionRequest,
    answer: AuctionAnswer,
  })
  @ApiParam({ name: 'market', type: String })
  @ApiQuery({ type: AuctionQuery })
  async single(@Req() http: MarketRequest, @Res() reply: FastifyReply): Promise<void> {
    const market = this.markets.peek(http.params.market) ?? (await this.markets.get(http.params.market));
    const [result] = await this.run(http, market, takeSingle(http, market));
    if (result instanceof Problem) throw result;
    reply.header('content-type', JSON_TYPE).send(result);
  }

  @Post('auctions/batch')
  @Endpoint({
    right: 'auction',
    summary: 'Clear and store many auctions',
    body: BatchRequest,
    answer: BatchAnswer,
  })
  @ApiParam({ name: 'market', type: String })
  @ApiQuery({ type: AuctionQuery })
  async batch(@Req() http: MarketRequest, @Res() reply: FastifyReply): Promise<void> {
    const market = await this.markets.get(http.params.market);
    const { ids, refusals, submissions } = takeBatch(http, market);
    const results = await this.run(http, market, submissions);
    let next = 0;
    const entries = refusals.map((refusal, index) => {
      const result = refusal ?? results[next++];
      return typeof result === 'string' ? result : JSON.stringify({ id: ids[index], error: result });
    });
    reply.header('content-type', JSON_TYPE).send(`{"results":[${entries.join(',')}]}`);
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

  private run(http: MarketRequest, market: Market, submissions: Submission[]): Promise<AuctionResult[]> {
    const isDryRun = http.url.includes('?') && validatedFromText(AuctionQuery, http.query as object).dryRun;
    return isDryRun ? this.auctions.dryRun(market, submissions) : this.auctions.run(market, submissions);
  }
}

/** Leaves the request without its body, so that the parsed bids can go as soon as they are cleared. */
function takeBody(http: MarketRequest): ParsedJson {
  const { json } = http;
  if (!json) throw new Problem('invalid-input', 'the body must be a JSON object');
  http.body = http.json = null;
  return json;
}

function takeSingle(http: MarketRequest, { format }: Market): Submission[] {
  const { value, bytes } = takeBody(http);
  return [{ request: checkedRequest(format, value), requestJson: bytes, caller: http.caller }];
}

/** Each entry has an id, if it can be read, and either a refusal or the next of the submissions. */
function takeBatch(
  http: MarketRequest,
  { format }: Market,
): { ids: (string | null)[]; refusals: (Problem | undefined)[]; submissions: Submission[] } {
  const { value, bytes, entryBounds } = takeBody(http);
  const { auctions } = checkBatch(value);
  const submissions: Submission[] = [];
  const refusals = auctions.map((body, index) => {
    try {
      const requestJson = bytes.subarray(entryBounds[index] + 1, entryBounds[index + 1]);
      return void submissions.push({
        request: checkedRequest(format, body),
        requestJson,
        caller: http.caller,
      });
    } catch (error) {
      return asRefusal(error);
    }
  });
  const ids = (auctions as ({ id?: unknown } | null)[]).map((body) =>
    typeof body?.id === 'string' ? body.id : null,
  );
  return { ids, refusals, submissions };
}
