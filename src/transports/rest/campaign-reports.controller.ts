import { Controller, Get, Param, Query } from '@nestjs/common';
import type { Access, Caller } from '../../platform/auth/caller.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import {
  AdOutcomes,
  CampaignReport,
  CampaignReportQuery,
} from '../../service/reports/campaign-reports.dto.js';
import { CampaignReports } from '../../service/reports/campaign-reports.service.js';

const READING: Access = { right: 'read', checksParties: ['bidders'] };

@Controller('v1/markets/:market/campaigns/:campaign')
export class CampaignReportsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly reports: CampaignReports,
  ) {}

  @Get('report')
  @Endpoint({
    ...READING,
    summary: "A campaign's spend and sales, by day and by item",
    answer: CampaignReport,
  })
  async report(
    @WhoCalls() caller: Caller,
    @Param('market') market: string,
    @Param('campaign') campaign: string,
    @Query() query: CampaignReportQuery,
  ): Promise<CampaignReport> {
    return this.reports.report(await this.markets.get(market), campaign, query, caller);
  }

  @Get('outcomes')
  @Endpoint({
    ...READING,
    summary: "Why a campaign's ads won or lost in its latest auctions",
    answer: AdOutcomes,
  })
  async outcomes(
    @WhoCalls() caller: Caller,
    @Param('market') market: string,
    @Param('campaign') campaign: string,
  ): Promise<AdOutcomes> {
    return this.reports.outcomes(await this.markets.get(market), campaign, caller);
  }
}
