import type { IncomingMessage } from 'node:http';
import { Controller, type OnModuleInit, Post, Req, Res } from '@nestjs/common';
import { ApiParam, ApiResponse } from '@nestjs/swagger';
import { Type } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { LIMITS } from '../../core/base/limits.js';
import { Amount, checkerFor, Closed, Label } from '../../core/base/schema.js';
import type { Caller } from '../../platform/auth/caller.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { JSON_SIZES } from '../../platform/http/json-sizes.js';
import { JSON_TYPE, type ParsedJson } from '../../platform/http/json.js';
import type { BusyRoute } from '../../platform/http/shortcut.js';
import { Turn } from '../../platform/runtime/turns.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import type { Market } from '../../service/markets/market.js';
import { BIDDING, SELLING } from '../rest/auctions.controller.js';
import { ExchangeService } from './exchange.service.js';
import { type Addressed, impressionsAddressOf } from './impressions.controller.js';
import { BidRequest, readBidRequest } from './protocol/bid-request.js';
import { withLongIntegers } from './protocol/long-integers.js';
import { exchangeMarketOf } from './told-floors.js';

type MarketRequest = FastifyRequest<{ Params: { market: string } }>;

const SALE_PATH = /^\/v1\/markets\/([^/]+)\/openrtb$/;
const VERSION_HEADER: [string, string] = ['x-openrtb-version', '2.6'];

const Collected = Closed({
  request: BidRequest,
  responses: Type.Array(
    Closed({
      bidder: Label,
      response: Type.Optional(Type.Unknown({ description: "The bidder's bid response." })),
    }),
    {
      maxItems: LIMITS.biddersPerMarketMax,
    },
  ),
});
const checkCollected = checkerFor(Collected);

const Text = Type.String();
const WinningBid = Type.Object({
  id: Text,
  impid: Text,
  price: { ...Amount, description: "The publisher's share of what it pays." },
  ext: Type.Object({
    bidder: Text,
    origbidcpm: Type.Optional(Amount),
    origbidcur: Type.Optional(Text),
    auction: Text,
    bid: Type.Optional(Text),
    campaign: Type.Optional(Text),
    item: Type.Optional(Text),
    token: Text,
    impressionUrl: Type.String({ description: 'A GET on it, with no key, is the impression.' }),
  }),
});
const Answer = Type.Object(
  { id: Text, cur: Text, seatbid: Type.Array(Type.Object({ seat: Text, bid: Type.Array(WinningBid) })) },
  { description: 'An OpenRTB 2.6 bid response that holds the winners.' },
);

@Controller('v1/markets/:market/openrtb')
@ApiParam({ name: 'market', type: String })
@ApiResponse({ status: 204, description: 'Nothing was sold' })
export class ExchangeController implements OnModuleInit {
  constructor(
    private readonly markets: MarketCache,
    private readonly exchange: ExchangeService,
  ) {}

  onModuleInit(): void {
    // Compiles the schema now, which would hold up other requests later.
    checkCollected({ request: { id: 'warm', imp: [{ id: 'up' }] }, responses: [] });
  }

  busyRouteOf(url: string, http: IncomingMessage): BusyRoute | undefined {
    const name = SALE_PATH.exec(url)?.[1];
    // Only Fastify knows which of several proxies to trust.
    if (!name || !this.markets.peek(name) || http.headers['x-forwarded-proto']?.includes(','))
      return undefined;
    return {
      access: SELLING,
      market: name,
      size: JSON_SIZES.bidRequest,
      headers: VERSION_HEADER,
      answer: (json, caller) => this.sell(this.markets.get(name), json, caller, http),
    };
  }

  @Post()
  @Endpoint({
    ...SELLING,
    summary: 'Sell an OpenRTB bid request to the registered bidders',
    body: BidRequest,
    size: JSON_SIZES.bidRequest,
    answer: Answer,
  })
  async ask(@Req() http: MarketRequest, @Res() reply: FastifyReply): Promise<void> {
    const json = http.json && { bytes: http.json.bytes, value: http.body };
    send(reply, await this.sell(this.markets.get(http.params.market), json, http.caller, http));
  }

  private async sell(
    found: Promise<Market>,
    json: Pick<ParsedJson, 'bytes' | 'value'> | undefined,
    caller: Caller,
    http: Addressed,
  ): Promise<string | null> {
    const arrivedMs = performance.now();
    const market = exchangeMarketOf(await found);
    const request = asSent(readBidRequest(json?.value), json!);
    const impressionsAddress = impressionsAddressOf(market, http);
    return this.exchange.sell(market, request, { caller, arrivedMs, impressionsAddress });
  }

  @Post('clear')
  @Endpoint({
    ...BIDDING,
    summary: 'Sell an OpenRTB bid request to responses already collected',
    body: Collected,
    size: JSON_SIZES.auction,
    answer: Answer,
  })
  async clear(@Req() http: MarketRequest, @Res() reply: FastifyReply): Promise<void> {
    const arrivedMs = performance.now();
    const market = exchangeMarketOf(await this.markets.get(http.params.market));
    const turn = new Turn();
    const body = checkCollected(http.body);
    readBidRequest(body.request);
    const { request, responses } = asSent(body, http.json!);
    if (turn.isOver) await turn.next();
    const arrival = {
      caller: http.caller,
      arrivedMs,
      impressionsAddress: impressionsAddressOf(market, http),
    };
    send(reply, await this.exchange.sell(market, request, arrival, responses));
  }
}

/** A body that has passed its checks, with every digit. The schemas bound each number that is computed with. */
function asSent<Body>(body: Body, { bytes }: { bytes: Buffer }): Body {
  return withLongIntegers(body, bytes.toString());
}

function send(reply: FastifyReply, answer: string | null): void {
  reply.header(...VERSION_HEADER);
  if (answer) reply.type(JSON_TYPE).send(answer);
  else reply.status(204).send();
}
