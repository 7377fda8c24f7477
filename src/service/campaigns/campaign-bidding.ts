import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { invalid, Problem } from '../../core/base/problem.js';
import { type Billing, priceNanos, type PriceUnit, type Win } from '../../core/billing/billing.js';
import type { Account } from '../../core/campaigns/account.js';
import { trafficOfClick, trafficOfWin } from '../../core/campaigns/click-forecast.js';
import { entriesFor, entriesInSteps } from '../../core/campaigns/entries.js';
import { type ClearingTerms, shortlist } from '../../core/campaigns/shortlist.js';
import type { BaseRequest } from '../../core/contracts/format.js';
import { learnedInForce, type Model } from '../../core/formats/single-price/format.js';
import { storedJsonOf } from '../../core/formats/single-price/terms/ad-writer.js';
import { callsForAds, withAds } from '../../core/formats/single-price/terms/ads.js';
import { slotsOf } from '../../core/formats/single-price/terms/constraints.js';
import type { Auction } from '../../core/formats/single-price/terms/request.js';
import { andThen, type Awaitable } from '../../platform/runtime/awaitable.js';
import { inTurns, nextTurn } from '../../platform/runtime/turns.js';
import type { AuctionHead } from '../journal/auction-records.js';
import { ARM } from '../markets/arms.js';
import type { Market, Terms } from '../markets/market.js';
import { CampaignCache } from './campaign-cache.js';
import { armOf, Listings } from './listings.js';
import { termsOf } from './market-campaigns.js';
import { Shoppers } from './shoppers.js';

/** Pricing this many takes a few milliseconds. More are priced in turns, and the commit still checks their budgets. */
const ADS_PER_TURN = 4_000;

interface Sent {
  request: BaseRequest;
  requestJson: string | Buffer;
  priceUnit?: PriceUnit;
  /** Of the campaigns that bid. */
  campaignNumbers?: number[];
}

/** Money that is set aside for a sale until its commit has ended. */
export type Hold = [account: Account, nanos: number];

/** In proportion to the chance that a win is billed. */
function weightOf({ quality = 1, position = 1 }: Win, { priceUnit }: Billing): number {
  return priceUnit === 'click' ? quality * position : 1;
}

function clearingTermsOf(market: Market, sent: Auction, terms: Terms): ClearingTerms {
  const { settings, secret } = market;
  const { strength, quotedReserveMicros } = terms;
  const model = (terms.arm === ARM.shadow ? null : terms.model) as Model | null;
  return {
    settings,
    learned: () =>
      learnedInForce(sent, { settings, model, strength, quotedReserveMicros, secret, nowMs: market.nowMs() }),
    awaitsSignals: model !== null && terms.inferences !== undefined,
  };
}

/** Lets campaigns bid in auctions, from memory alone. */
@Injectable()
export class CampaignBidding {
  constructor(
    private readonly cache: CampaignCache,
    private readonly listings: Listings,
    private readonly shoppers: Shoppers,
  ) {}

  /** Returns the auction with the bids of the ads that it calls for. It changes no account. */
  addBids(market: Market, given: Sent, terms: Terms, takesNoRisk = false): Awaitable<Sent> {
    const sent = given.request as Auction;
    if (!callsForAds(sent)) return given;
    if (slotsOf(sent) > LIMITS.adSlotsMax)
      throw new Problem('too-large', `an auction that calls for ads has at most ${LIMITS.adSlotsMax} slots`);
    const { priceUnit } = market.settings;
    if ((given.priceUnit ?? priceUnit) !== priceUnit)
      throw invalid(
        `this market's campaigns bid by the ${priceUnit}, and this auction is by the ${given.priceUnit}`,
      );
    const own = this.cache.of(market.id);
    const moment = own.momentOf(market);
    const arm = armOf(market, terms.arm);
    const options = {
      bidder: this.listings.bidderFor(market, sent, moment, arm),
      terms: termsOf(market),
      moment,
      takesNoRisk,
      // Where the clock stands still, a repeated bid would never grow old. The holdout has bids of its own.
      mayRepeat: !market.clock && !arm?.isHoldout,
    };
    const withShortlist = (all: ReturnType<typeof entriesFor>): Sent => {
      const entries = shortlist(all, sent, clearingTermsOf(market, sent, terms));
      const campaignNumbers: number[] = [];
      for (const { campaign, offer } of entries)
        if (typeof offer === 'number') campaignNumbers.push(campaign.number);
      return {
        priceUnit: given.priceUnit,
        request: withAds(sent, entries),
        requestJson: storedJsonOf(sent, entries),
        campaignNumbers,
      };
    };
    const matches = own.ads.search(sent);
    if (matches.ads.length <= ADS_PER_TURN) return withShortlist(entriesFor(sent, matches, options));
    return inTurns(entriesInSteps(sent, matches, options)).then(async (all) => {
      await nextTurn();
      return withShortlist(all);
    });
  }

  /** Counts an auction's wins against their budgets at once, so that the next auction of a batch allows for them. */
  expectCharges(market: Market, auction: AuctionHead, holds: Hold[]): void {
    const own = this.cache.of(market.id);
    own.countAuction(market);
    this.listings.countAuction(market, auction);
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
        account.hold(nanos);
        holds.push([account, nanos]);
      }
    }
  }

  /** Has an auction that an ad won keep who was shown it, for the purchases that may follow. */
  withShopper<Auction extends AuctionHead>(
    market: Market,
    auction: Auction,
    user: string | undefined,
  ): Awaitable<Auction> {
    if (user === undefined || !auction.wins.some(({ campaign }) => campaign !== undefined)) return auction;
    return andThen(this.shoppers.seal(market, auction.id, user), (sealedShopper) =>
      Object.assign(auction, { sealedShopper }),
    );
  }

  noteStored(market: Market, auctions: AuctionHead[]): void {
    for (const auction of auctions)
      for (const slot of auction.wins.keys()) this.listings.count('sale', market, auction, slot);
  }

  release(holds: Hold[]): void {
    for (const [account, nanos] of holds.splice(0)) account.hold(-nanos);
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
