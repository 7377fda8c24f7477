import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiPropertyOptional } from '@nestjs/swagger';
import { IsInt, IsOptional, Max, Min } from 'class-validator';
import { Preview } from '../../core/analysis/preview/preview.js';
import { Problem } from '../../core/base/problem.js';
import type { Timed } from '../../core/contracts/format.js';
import { checkedRequest } from '../../core/formats/registry.js';
import { Database } from '../../platform/database/database.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { clear } from '../../service/auctions/clear.js';
import { explained } from '../../service/auctions/past-auction.js';
import { CampaignBidding } from '../../service/campaigns/campaign-bidding.js';
import { PreviewsService } from '../../service/learning/previews.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { AuctionFinder } from '../../service/journal/auction-finder.js';
import { ARM } from '../../service/markets/arms.js';
import { loadModel } from '../../service/markets/model-store.js';
import { AuctionRequest, ExplainedAuction } from './auctions.dto.js';

const VERSION_MAX = 2 ** 31 - 1;

class ModelQuery {
  @ApiPropertyOptional({ description: 'A version, or 0 for no model. By default, the one in service.' })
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
    answer: ExplainedAuction,
  })
  async whatIf(
    @Param('market') name: string,
    @Query() query: ModelQuery,
    @Body() body: unknown,
  ): Promise<object> {
    const market = await this.markets.get(name);
    const { format, settings } = market;
    const auction = this.campaigns.addBids(market, {
      request: checkedRequest(format, body),
      requestJson: '',
    });
    const version = query.model ?? market.activeModel ?? 0;
    const loaded = version === 0 ? null : await loadModel(this.database, market.id, version, format);
    const terms = market.termsWith(loaded ? ARM.model : ARM.noModel, loaded);
    if (terms.atMs !== undefined) {
      // A stored auction is priced for its own time.
      const stored = (await this.finder.find(market, [auction.request.id])).get(auction.request.id);
      if (stored) terms.atMs = (JSON.parse(stored.trace) as Timed).atMs ?? stored.atMs;
    }
    const { traceJson, answerJson } = await clear(market, auction, terms, true);
    const past = {
      request: auction.request,
      trace: JSON.parse(traceJson),
      settings,
      holdout: false,
      quotedReserveMicros: null,
    };
    return explained(format, past, answerJson);
  }
}
