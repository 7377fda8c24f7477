import { Injectable } from '@nestjs/common';
import { invalid } from '../../core/base/problem.js';
import { type Billing, priceNanos, type PriceUnit, type Win } from '../../core/billing/billing.js';
import type { Account } from '../../core/campaigns/account.js';
import type { Ad } from '../../core/campaigns/ad-index.js';
import { trafficOfClick, trafficOfWin } from '../../core/campaigns/click-forecast.js';
import { type Bidder, entriesFor } from '../../core/campaigns/entries.js';
import type { BaseRequest } from '../../core/contracts/format.js';
import { callsForAds, storedJsonOf, withAds } from '../../core/formats/single-price/terms/ads.js';
import type { Auction } from '../../core/formats/single-price/terms/request.js';
import type { Market } from '../markets/market.js';
import { CampaignCache } from './campaign-cache.js';
import { termsOf } from './market-campaigns.js';

interface Sent {
  request: BaseRequest;
  requestJson: string | Buffer;
  priceUnit?: PriceUnit;
}

/** Money that is set aside for a sale until its commit has ended. */
export type Hold = [account: Account, nanos: number];

/** The one place that gives an ad its quality and its price. */
const BIDDER: Bidder = {
  qualityOf: (_, given) => given,
  priceMicrosOf: ({ campaign, priceMicros = 0 }: Ad) =>
    Math.round(campaign.spending.multiplier * priceMicros),
};

/** In proportion to the chance that a win is billed. */
function weightOf({ quality = 1, position = 1 }: Win, { priceUnit }: Billing): number {
  return priceUnit === 'click' ? quality * position : 1;
}

/** Lets campaigns bid in auctions, from memory alone. */
@Injectable()
export class CampaignBidding {
  constructor(private readonly cache: CampaignCache) {}

  /** Returns the auction with the bids of the ads that it calls for. It changes no account. */
  addBids<Given extends Sent>(market: Market, given: Given, takesNoRisk = false): Given {
    const sent = given.request as Auction;
    if (!callsForAds(sent)) return given;
    const { priceUnit } = market.settings;
    if ((given.priceUnit ?? priceUnit) !== priceUnit)
      throw invalid(
        `this market's campaigns bid by the ${priceUnit}, and this auction is by the ${given.priceUnit}`,
      );
    const own = this.cache.of(market.id);
    const entries = entriesFor(sent, own.ads, {
      bidder: BIDDER,
      terms: termsOf(market),
      moment: own.momentOf(market),
      takesNoRisk,
    });
    return { ...given, request: withAds(sent, entries), requestJson: storedJsonOf(sent, entries) };
  }

  /** Counts an auction's wins against their budgets at once, so that the next auction of a batch allows for them. */
  expectCharges(market: Market, auction: Billing & { wins: Win[] }, holds: Hold[]): void {
    const own = this.cache.of(market.id);
    own.countAuction(market);
    const moment = own.momentOf(market);
    for (const win of auction.wins) {
      const campaign = win.campaign === undefined ? undefined : own.campaigns.get(win.campaign);
      if (!campaign) continue;
      const nanos = Number(priceNanos(win, auction));
      if (auction.priceUnit !== 'sale') {
        own.addTraffic(campaign, trafficOfWin(weightOf(win, auction), nanos), moment);
        continue;
      }
      for (const account of [campaign.spending.account, campaign.balance]) {
        account.heldNanos += nanos;
        holds.push([account, nanos]);
      }
    }
  }

  release(holds: Hold[]): void {
    for (const [account, nanos] of holds.splice(0)) account.heldNanos -= nanos;
  }

  /** Takes note of the event that billed a win, or would have if there had been money. */
  noteBilled(market: Market, win: Win, auction: Billing & { atMs: number }): void {
    if (win.campaign === undefined) return;
    const own = this.cache.of(market.id);
    const campaign = own.campaigns.get(win.campaign);
    if (!campaign) return;
    const traffic = trafficOfClick(
      weightOf(win, auction),
      Number(priceNanos(win, auction)),
      market.nowMs() - auction.atMs,
    );
    own.addTraffic(campaign, traffic, own.momentOf(market));
  }
}
