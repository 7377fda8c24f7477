import { Body, Controller, Get, Param, Post, Query, Res } from '@nestjs/common';
import { ApiPropertyOptional } from '@nestjs/swagger';
import { IsInt, IsOptional, Max, Min } from 'class-validator';
import type { FastifyReply } from 'fastify';
import { Preview } from '../../core/analysis/preview/preview.js';
import { Problem } from '../../core/base/problem.js';
import { checkedRequest } from '../../core/formats/registry.js';
import { withStoredAds } from '../../core/formats/single-price/terms/ads.js';
import { Database } from '../../platform/database/database.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { JSON_SIZES } from '../../platform/http/json-sizes.js';
import { JSON_TYPE } from '../../platform/http/json.js';
import { CampaignBidding } from '../../service/campaigns/campaign-bidding.js';
import { isLargeInDetail } from '../../service/history/views.js';
import { whatIf } from '../../service/history/what-if.js';
import { AuctionFinder } from '../../service/journal/auction-finder.js';
import { PreviewsService } from '../../service/learning/previews.service.js';
import { ARM } from '../../service/markets/arms.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { AuctionRequest, ExplainedAuction } from './auctions.dto.js';

const VERSION_MAX = 2 ** 31 - 1;

class ModelQuery {
  @ApiPropertyOptional({
    description:
      'A version, or 0 for no model. By default the one in service, or in a what-if on a stored auction its own.',
  })
  @IsOptional()
  @IsInt()
  @Min(0)
  @Max(VERSION_MAX)
  model?: number;
}

class PreviewQuery extends ModelQuery {
  @ApiPropertyOptional({ description: 'The version to compare it with. By default 0, for no model.' })
  @IsInt()
  @Min(0)
  @Max(VERSION_MAX)
  against: number = 0;
}

/** What would happen under any of a market's models. Nothing is stored. */
@Controller('v1/markets/:market')
export class PreviewsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly previews: PreviewsService,
    private readonly database: Database,
    private readonly finder: AuctionFinder,
    private readonly campaigns: CampaignBidding,
  ) {}

  @Get('preview')
  @Endpoint({ right: 'read', summary: 'Replay the newest samples under two models', answer: Preview })
  async preview(@Param('market') name: string, @Query() query: PreviewQuery): Promise<Preview> {
    const market = await this.markets.getFresh(name);
    if (Object.keys(market.format.learners).length === 0)
      throw new Problem('wrong-state', `a ${market.settings.format} market has no models`);
    const model = query.model ?? market.activeModel ?? 0;
    return this.previews.preview(market, { model, against: query.against });
  }

  @Post('what-if')
  @Endpoint({
    right: 'read',
    summary: 'Clear an auction with any model, and say why each bid would win or lose',
    body: AuctionRequest,
    size: JSON_SIZES.auction,
    answer: ExplainedAuction,
  })
  async whatIf(
    @Param('market') name: string,
    @Query() query: ModelQuery,
    @Body() body: unknown,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string | Buffer> {
    const { json, socket } = reply.request;
    const market = await this.markets.get(name);
    const sent = checkedRequest(market.format, body);
    const stored = (await this.finder.find(market, [sent.id])).get(sent.id);
    // A model in service that cannot be opened must not stop a trial of another.
    const terms = market.termsWith(ARM.model, market.loaded instanceof Problem ? null : market.loaded);
    const request =
      (stored && withStoredAds(sent, stored.request)) ??
      (await this.campaigns.addBids(market, { request: sent, requestJson: '' }, terms)).request;
    const isLarge = isLargeInDetail(market.format, json!.bytes.length);
    const view = await whatIf(
      this.database,
      market,
      { given: request, isLarge, waiter: socket },
      stored,
      query.model,
    );
    reply.type(JSON_TYPE);
    return view;
  }
}
