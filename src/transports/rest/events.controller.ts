import { Controller, Header, Options, Post, Req, Res } from '@nestjs/common';
import { ApiExcludeEndpoint, ApiParam } from '@nestjs/swagger';
import { Type } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { checkerFor, Closed, Nullable } from '../../core/base/schema.js';
import { checkedEvent, EventRequest } from '../../core/billing/events.js';
import { checkPurchasedItems, Purchase } from '../../core/billing/purchases.js';
import { Caller, KEYLESS } from '../../platform/auth/caller.js';
import { Endpoint, ProblemDocument } from '../../platform/http/endpoint.js';
import { JSON_SIZES } from '../../platform/http/json-sizes.js';
import { JSON_TYPE } from '../../platform/http/json.js';
import type { BusyRoute } from '../../platform/http/shortcut.js';
import { EventAnswer } from '../../service/events/event-answer.js';
import type { SentEvent } from '../../service/events/arrivals.js';
import { EventsService } from '../../service/events/events.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { SELLING } from './auctions.controller.js';
import { answerBatch, onlyAnswer, readEntries } from './batches.js';

type MarketRequest = FastifyRequest<{ Params: { market: string } }>;

const AnyEvent = Type.Union([EventRequest, Purchase]);
const EventBatch = Closed({ events: Type.Array(AnyEvent, { maxItems: LIMITS.auctionsPerBatchMax }) });
const checkBatch = checkerFor(
  Closed({ events: Type.Array(Type.Unknown(), { maxItems: LIMITS.auctionsPerBatchMax }) }),
);
const BatchAnswer = Type.Object({
  results: Type.Array(
    Type.Union([EventAnswer, Type.Object({ id: Nullable(Type.String()), error: ProblemDocument })]),
  ),
});
const EVENTS_PATH = /^\/v1\/markets\/([^/]+)\/events(\/batch)?$/;

/** Like the bid path, these routes take the bare request. */
@Controller('v1/markets/:market/events')
@ApiParam({ name: 'market', type: String })
export class EventsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly events: EventsService,
  ) {}

  /** The single and the batch route of a known market, if the URL has no query. */
  busyRouteOf(url: string): BusyRoute | undefined {
    const path = EVENTS_PATH.exec(url);
    if (!path || !this.markets.peek(path[1])) return undefined;
    const [, name, isBatch] = path;
    return {
      access: SELLING,
      market: name,
      size: JSON_SIZES.usual,
      answer: (json, caller) =>
        isBatch ? this.recordBatch(name, json?.value, caller) : this.recordOne(name, json?.value, caller),
    };
  }

  @Post()
  @Endpoint({
    ...SELLING,
    admitsKeyless: true,
    summary:
      "Record an impression, click, void, refund or purchase. An impression or a click with a winner's token needs no key",
    body: AnyEvent,
    answer: EventAnswer,
  })
  async single(@Req() http: MarketRequest, @Res() reply: FastifyReply): Promise<void> {
    // No cookie gives any right here, so any page may call.
    reply.header('access-control-allow-origin', '*');
    reply.type(JSON_TYPE).send(await this.recordOne(http.params.market, http.body, http.caller));
  }

  @Options()
  @Endpoint({ right: 'public', summary: "Answer a browser's preflight", status: 204 })
  @ApiExcludeEndpoint()
  @Header('access-control-allow-credentials', 'true')
  @Header('vary', 'origin')
  @Header('access-control-allow-headers', 'content-type')
  @Header('access-control-max-age', '86400')
  preflight(@Res({ passthrough: true }) reply: FastifyReply): void {
    // A beacon always goes with credentials, for which browsers do not accept the wildcard.
    reply.header('access-control-allow-origin', reply.request.headers.origin ?? '*');
  }

  @Post('batch')
  @Endpoint({ ...SELLING, summary: 'Record many events', body: EventBatch, answer: BatchAnswer })
  async batch(@Req() http: MarketRequest, @Res() reply: FastifyReply): Promise<void> {
    reply.type(JSON_TYPE).send(await this.recordBatch(http.params.market, http.body, http.caller));
  }

  private async recordOne(name: string, body: unknown, caller: Caller): Promise<string> {
    if (caller === KEYLESS && typeof Object(body).token !== 'string')
      throw new Problem(
        'unauthenticated',
        'send a key as "Authorization: Bearer TOKEN", or a winner\'s token in the event',
      );
    const market = this.markets.peek(name) ?? (await this.markets.get(name));
    return onlyAnswer(await this.record([{ market, request: checkedEvent(body), caller }]));
  }

  private async recordBatch(name: string, body: unknown, caller: Caller): Promise<string> {
    const market = await this.markets.get(name);
    const sent = checkBatch(body).events;
    checkPurchasedItems(sent);
    const entries = readEntries(sent, (event) => ({
      market,
      request: checkedEvent(event),
      caller,
    }));
    return answerBatch(entries, (events) => this.record(events));
  }

  private async record(events: SentEvent[]): Promise<(string | Problem)[]> {
    const answers = await this.events.record(events);
    return answers.map((answer) => (answer instanceof Problem ? answer : JSON.stringify(answer)));
  }
}
