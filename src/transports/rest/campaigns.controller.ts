import { Body, Controller, Delete, Get, Param, Patch, Post, Put, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { alreadyThere, invalid } from '../../core/base/problem.js';
import { checkerFor } from '../../core/base/schema.js';
import { type Campaign, CampaignSchema } from '../../core/campaigns/campaign.js';
import type { Access, Caller } from '../../platform/auth/caller.js';
import { csvBody, TakesCsv } from '../../platform/http/csv-body.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { OnlyNew } from '../../platform/http/only-new.js';
import { JSON_SIZES } from '../../platform/http/json-sizes.js';
import { JSON_TYPE } from '../../platform/http/json.js';
import { BalancesService } from '../../service/campaigns/balances.service.js';
import {
  BalanceList,
  BalanceView,
  CampaignList,
  CampaignPatch,
  CampaignsQuery,
  CampaignView,
  ChangeList,
  NewestFirstQuery,
  TopUpRequest,
  TopUpView,
  UploadQuery,
  UploadView,
} from '../../service/campaigns/campaigns.dto.js';
import { campaignFrom, CampaignsService, existing } from '../../service/campaigns/campaigns.service.js';
import { CampaignUploads } from '../../service/campaigns/uploads.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';

const MANAGING: Access = { right: 'bid', checksParties: ['bidders'] };
const READING: Access = { right: 'read', checksParties: ['bidders'] };

const checkUpload = checkerFor(UploadQuery);
const checkTopUp = checkerFor(TopUpRequest);

@Controller('v1/markets/:market')
export class CampaignsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly campaigns: CampaignsService,
    private readonly uploads: CampaignUploads,
    private readonly balances: BalancesService,
  ) {}

  @Get('campaigns')
  @Endpoint({ ...READING, summary: 'List campaigns by name, without their ads', answer: CampaignList })
  async list(
    @WhoCalls() caller: Caller,
    @Param('market') market: string,
    @Query() query: CampaignsQuery,
  ): Promise<CampaignList> {
    return this.campaigns.list(await this.markets.getFresh(market), query, caller);
  }

  @Post('campaigns')
  @Endpoint({
    ...MANAGING,
    summary: 'Create or change campaigns from a file with a row for each ad',
    takesFile: true,
    answer: UploadView,
  })
  @TakesCsv(UploadQuery)
  async upload(@Param('market') market: string, @Req() http: FastifyRequest): Promise<UploadView> {
    return this.uploads.upload(
      await this.markets.getFresh(market),
      csvBody(http),
      checkUpload(http.query),
      http.caller,
    );
  }

  @Put('campaigns/:campaign')
  @Endpoint({
    ...MANAGING,
    summary: 'Create or replace a campaign',
    body: CampaignSchema,
    size: JSON_SIZES.auction,
    answer: CampaignView,
  })
  async put(
    @WhoCalls() caller: Caller,
    @Param('market') marketName: string,
    @Param('campaign') name: string,
    @Body() body: unknown,
    @OnlyNew() mustBeNew: boolean,
  ): Promise<CampaignView> {
    const market = await this.markets.getFresh(marketName);
    const campaign = campaignFrom(body, market);
    const replaced = (before?: Campaign): Campaign => {
      if (before && mustBeNew) throw alreadyThere(`a campaign ${name}`);
      return campaign;
    };
    await this.campaigns.edit(market, new Map([[name, replaced]]), caller);
    return this.campaigns.read(market, name, caller);
  }

  @Patch('campaigns/:campaign')
  @Endpoint({
    ...MANAGING,
    summary: "Change some of a campaign's fields",
    body: CampaignPatch,
    size: JSON_SIZES.auction,
    answer: CampaignView,
  })
  async patch(
    @WhoCalls() caller: Caller,
    @Param('market') marketName: string,
    @Param('campaign') name: string,
    @Body() body: unknown,
  ): Promise<CampaignView> {
    const market = await this.markets.getFresh(marketName);
    if (typeof body !== 'object' || body === null || Array.isArray(body))
      throw invalid('the body must be a JSON object');
    const patched = (before?: Campaign): Campaign =>
      campaignFrom({ ...existing(name, before), ...body }, market);
    await this.campaigns.edit(market, new Map([[name, patched]]), caller);
    return this.campaigns.read(market, name, caller);
  }

  @Get('campaigns/:campaign')
  @Endpoint({ ...READING, summary: 'Read a campaign, with its status and spend', answer: CampaignView })
  async read(
    @WhoCalls() caller: Caller,
    @Param('market') market: string,
    @Param('campaign') name: string,
  ): Promise<CampaignView> {
    return this.campaigns.read(await this.markets.getFresh(market), name, caller);
  }

  @Delete('campaigns/:campaign')
  @Endpoint({ ...MANAGING, status: 204, summary: 'Delete a campaign. Its charges and history stay' })
  async remove(
    @WhoCalls() caller: Caller,
    @Param('market') market: string,
    @Param('campaign') name: string,
  ): Promise<void> {
    const removed = (before?: Campaign): undefined => void existing(name, before);
    await this.campaigns.edit(await this.markets.get(market), new Map([[name, removed]]), caller);
  }

  @Get('campaigns/:campaign/changes')
  @Endpoint({ ...READING, summary: "List a campaign's changes, newest first", answer: ChangeList })
  async changes(
    @WhoCalls() caller: Caller,
    @Param('market') market: string,
    @Param('campaign') name: string,
    @Query() query: NewestFirstQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    const json = await this.campaigns.changes(await this.markets.get(market), name, query, caller);
    reply.type(JSON_TYPE);
    return json;
  }

  @Post('balances/:bidder/top-ups')
  @Endpoint({
    right: 'admin',
    summary: "Add to a bidder's prepaid balance",
    body: TopUpRequest,
    answer: TopUpView,
  })
  async topUp(
    @WhoCalls() caller: Caller,
    @Param('market') market: string,
    @Param('bidder') bidder: string,
    @Body() body: unknown,
  ): Promise<TopUpView> {
    return this.balances.topUp(await this.markets.getFresh(market), bidder, checkTopUp(body), caller.actor);
  }

  @Get('balances')
  @Endpoint({ ...READING, summary: 'List prepaid balances by bidder', answer: BalanceList })
  async listBalances(
    @WhoCalls() caller: Caller,
    @Param('market') market: string,
    @Query() query: CampaignsQuery,
  ): Promise<BalanceList> {
    return this.balances.list(await this.markets.get(market), query, caller);
  }

  @Get('balances/:bidder')
  @Endpoint({ ...READING, summary: "Read a bidder's prepaid balance and its top-ups", answer: BalanceView })
  async balance(
    @WhoCalls() caller: Caller,
    @Param('market') market: string,
    @Param('bidder') bidder: string,
    @Query() query: NewestFirstQuery,
  ): Promise<BalanceView> {
    return this.balances.read(await this.markets.get(market), bidder, query, caller);
  }
}
