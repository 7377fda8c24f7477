import { Body, Controller, Delete, Param, Patch, Query } from '@nestjs/common';
import { alreadyThere, Problem } from '../../core/base/problem.js';
import { checkerFor } from '../../core/base/schema.js';
import type { AdSettings, Campaign } from '../../core/campaigns/campaign.js';
import type { Access, Caller } from '../../platform/auth/caller.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { OnlyNew } from '../../platform/http/only-new.js';
import { AdPatch, AdQuery } from '../../service/campaigns/campaigns.dto.js';
import { campaignFrom, CampaignsService, existing } from '../../service/campaigns/campaigns.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';

const MANAGING: Access = { right: 'bid', checksParties: ['bidders'] };

const checkPatch = checkerFor(AdPatch);

/** Changes one ad and leaves the others as they are, so that two people can work on one campaign. */
@Controller('v1/markets/:market/campaigns/:campaign/ads')
export class CampaignAdsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly campaigns: CampaignsService,
  ) {}

  @Patch()
  @Endpoint({ ...MANAGING, status: 204, summary: 'Add an ad, or change some of its fields', body: AdPatch })
  async set(
    @WhoCalls() caller: Caller,
    @Param('market') market: string,
    @Param('campaign') campaign: string,
    @Body() body: unknown,
    @OnlyNew() mustBeNew: boolean,
  ): Promise<void> {
    const sent = checkPatch(body);
    await this.change(market, campaign, caller, (ads) => {
      const at = ads.findIndex(({ item }) => item === sent.item);
      if (at >= 0 && mustBeNew) throw alreadyThere(`an ad for the item ${sent.item}`);
      const fields = Object.entries({ ...ads[at], ...sent }).filter(([, value]) => value !== null);
      return ads.toSpliced(at < 0 ? ads.length : at, 1, Object.fromEntries(fields) as AdSettings);
    });
  }

  @Delete()
  @Endpoint({ ...MANAGING, status: 204, summary: "Remove a campaign's ad for an item, if it has one" })
  async remove(
    @WhoCalls() caller: Caller,
    @Param('market') market: string,
    @Param('campaign') campaign: string,
    @Query() query: AdQuery,
  ): Promise<void> {
    await this.change(market, campaign, caller, (ads) => ads.filter(({ item }) => item !== query.item));
  }

  private async change(
    marketName: string,
    name: string,
    caller: Caller,
    changed: (ads: AdSettings[]) => AdSettings[],
  ): Promise<void> {
    const market = await this.markets.getFresh(marketName);
    const edit = (before?: Campaign): Campaign => {
      try {
        return campaignFrom({ ...before, ads: changed(existing(name, before).ads) }, market);
      } catch (error) {
        // The caller sent one ad, and does not know its place in the list.
        if (error instanceof Problem)
          throw new Problem(error.code, error.message.replace(/^ads\[\d+]\./, ''));
        throw error;
      }
    };
    await this.campaigns.edit(market, new Map([[name, edit]]), caller);
  }
}
