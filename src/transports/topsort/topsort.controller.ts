import { randomUUID } from 'node:crypto';
import { Body, Controller, Header, Options, Param, Post } from '@nestjs/common';
import { ApiExcludeEndpoint } from '@nestjs/swagger';
import { invalid, Problem, refusedOr } from '../../core/base/problem.js';
import { checkerFor } from '../../core/base/schema.js';
import { checkedPurchase, checkPurchasedItems } from '../../core/billing/purchases.js';
import type { Winner } from '../../core/formats/single-price/terms/request.js';
import { type Access, KEYLESS } from '../../platform/auth/caller.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { Pipeline } from '../../service/auctions/pipeline.js';
import { SentAuction } from '../../service/auctions/submission.js';
import type { SentEvent } from '../../service/events/arrivals.js';
import { EventsService } from '../../service/events/events.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import type { Market } from '../../service/markets/market.js';
import { Auctions, Events, Results, type TopsortAuction, type TopsortResult } from './topsort.dto.js';

const STOREFRONT: Access = { right: 'storefront', admitsAnyOrigin: true };
const [checkAuctions, checkEvents] = [checkerFor(Auctions), checkerFor(Events)];

/** Topsort's listing auctions and events, so that its SDKs work with this path as their host. */
@Controller('v1/markets/:market/topsort/v2')
export class TopsortController {
  constructor(
    private readonly markets: MarketCache,
    private readonly pipeline: Pipeline,
    private readonly events: EventsService,
  ) {}

  @Options(['auctions', 'events'])
  @Endpoint({ right: 'public', summary: "Answer a browser's preflight", status: 204 })
  @ApiExcludeEndpoint()
  @Header('access-control-allow-origin', '*')
  @Header('access-control-allow-headers', 'authorization, content-type, x-ua, *')
  @Header('access-control-max-age', '86400')
  preflight(): void {}

  @Post('auctions')
  @Endpoint({
    ...STOREFRONT,
    summary: "Run listing auctions among campaigns, in Topsort's protocol",
    status: 201,
    body: Auctions,
    answer: Results,
  })
  async sell(@Param('market') name: string, @Body() body: unknown): Promise<{ results: TopsortResult[] }> {
    const market = await this.markets.get(name);
    const { auctions } = checkAuctions(body);
    const sent = auctions.map((auction, at) => sentAuctionOf(market, auction, `auctions[${at}]`));
    const answers = (
      await this.pipeline.run(
        market,
        sent.filter((one) => one !== undefined),
      )
    ).values();
    const results = auctions.map(({ type: resultType }, at): TopsortResult => {
      const answer = sent[at] && answers.next().value;
      if (answer instanceof Problem) throw answer;
      const winners: (Required<Winner> & { token: string })[] = answer ? JSON.parse(answer).winners : [];
      return {
        resultType,
        error: !answer,
        winners: winners.map(({ item, campaign, token }, slot) => ({
          rank: slot + 1,
          type: 'product',
          id: item,
          resolvedBidId: token,
          campaignId: campaign,
        })),
      };
    });
    return { results };
  }

  @Post('events')
  @Endpoint({
    ...STOREFRONT,
    summary: "Record impressions, clicks and purchases, in Topsort's protocol",
    status: 204,
    body: Events,
  })
  async record(@Param('market') name: string, @Body() body: unknown): Promise<void> {
    const market = await this.markets.get(name);
    const { impressions = [], clicks = [], purchases = [] } = checkEvents(body);
    checkPurchasedItems(purchases);
    const sent = new Map<string, SentEvent>();
    // As from any browser, a win takes one event of each type, whatever their ids.
    for (const [type, events] of [['impression', impressions] as const, ['click', clicks] as const])
      for (const [at, { resolvedBidId: token, opaqueUserId: user }] of events.entries())
        if (token) sent.set(`${type}s[${at}]`, { market, request: { type, token }, caller: KEYLESS, user });
    const refused: string[] = [];
    for (const [at, { id, opaqueUserId: user, items: lines }] of purchases.entries()) {
      const items = lines
        .filter(
          ({ productId, quantity = 1, unitPrice }) => productId !== '' && quantity > 0 && unitPrice >= 0,
        )
        .map(({ productId, quantity, unitPrice }) => ({ id: productId, quantity, price: unitPrice }));
      if (items.length === 0) continue;
      const request = refusedOr(() => checkedPurchase({ id, type: 'purchase', user, items }));
      if (request instanceof Problem) refused.push(`purchases[${at}]: ${request.message}`);
      // No id that a backend sends has a tab, so a page cannot take one.
      else sent.set(`purchases[${at}]`, { market, request: { ...request, id: `\t${id}` } });
    }
    const count = sent.size + refused.length;
    const answers = await this.events.record([...sent.values()]);
    for (const [at, field] of [...sent.keys()].entries())
      if (answers[at] instanceof Problem) refused.push(`${field}: ${answers[at].message}`);
    if (refused.length > 0)
      throw invalid(
        `${refused.length} of ${count} events were refused, and the rest recorded. ${refused[0]}`,
      );
  }
}

/** Undefined for a banner, and for a set of categories, which campaigns have no way to bid on. */
function sentAuctionOf(market: Market, auction: TopsortAuction, field: string): SentAuction | undefined {
  const { type, slots, products, category = {}, searchQuery: query, opaqueUserId } = auction;
  const categories = [category.id ?? [], category.ids ?? [], ...(category.disjunctions ?? [])].flat();
  if (type === 'banners' || categories.length > 1) return undefined;
  if (!products && categories.length === 0 && query === undefined)
    throw invalid(`${field} needs products, a category or a searchQuery`);
  if (products?.qualityScores && products.qualityScores.length !== products.ids.length)
    throw invalid(`${field}.products.qualityScores must have one score for each of ids`);
  const request = {
    id: randomUUID(),
    // The protocol has no weights for slots. Click rates are learned free of whatever these miss.
    positions: Array.from({ length: slots }, (_, slot) => Number((1 / Math.sqrt(slot + 1)).toFixed(4))),
    items: products?.ids.map((id, at) => ({ id, quality: products.qualityScores?.[at] })),
    category: categories.at(0),
    query,
    user: opaqueUserId || undefined,
  };
  return new SentAuction(market.format, request, Buffer.from(JSON.stringify(request)));
}
