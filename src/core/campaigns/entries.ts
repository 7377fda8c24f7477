// Which ads bid in an auction and how much, and why the others do not.
import { toMicros } from '../base/money.js';
import type { PriceUnit } from '../billing/billing.js';
import type { AdEntry, Obstacle } from '../formats/single-price/terms/ads.js';
import { slotsOf } from '../formats/single-price/terms/constraints.js';
import type { Auction } from '../formats/single-price/terms/request.js';
import type { Moment } from './account.js';
import type { Ad, AdIndex, LiveCampaign } from './ad-index.js';

/**
 * Working out a bid and its quality reads much scattered memory, and what they come from changes only every few seconds.
 * An ad repeats them while its budgets have room for so many wins. Seconds count from 2020, to stay small integers.
 */
const REPEAT = { seconds: 5, wins: 20, firstSecond: 1_577_836_800 };

type Entry = AdEntry<LiveCampaign>;

/** How ads bid, where their budgets allow. */
export interface Bidder {
  /** `given` is the caller's. Undefined counts as 1. */
  qualityOf(ad: Ad, given: number | undefined): number | undefined;
  priceMicrosOf(ad: Ad): number | Obstacle;
  /** Hears of every ad that an auction calls for. */
  countCall(ad: Ad, isBidding: boolean): void;
}

/** What a market says about its campaigns at one time. */
export interface CampaignTerms {
  nowMs: number;
  day: number;
  priceUnit: PriceUnit;
  floor: number;
  /** Whether a bidder needs a balance. */
  isPrepaid: boolean;
}

/** What a win costs for each micro of its price. */
function nanosPerMicroOf({ impressions = 1 }: Partial<Auction>, { priceUnit }: CampaignTerms): number {
  return priceUnit === 'thousand' ? impressions : 1000;
}

/** What the cheapest win would cost. */
export function leastNanosOf(auction: Partial<Auction>, terms: CampaignTerms): number {
  return Math.max(1, toMicros(Math.max(terms.floor, auction.floor ?? 0))) * nanosPerMicroOf(auction, terms);
}

/** What keeps a campaign from running, if anything. One that has less than `leastNanos` left has run out. */
export function obstacleOf(
  { isPaused, startsAtMs, endsAtMs, spending: { account }, balance }: LiveCampaign,
  { nowMs, day, isPrepaid }: CampaignTerms,
  leastNanos: number,
): Obstacle | undefined {
  if (nowMs >= endsAtMs) return 'ended';
  if (isPaused) return 'paused';
  if (nowMs < startsAtMs) return 'not-started';
  if (account.leftNanos() < leastNanos) return 'budget-spent';
  if (balance.isLimited ? balance.leftNanos() < leastNanos : isPrepaid) return 'balance-spent';
  return account.leftOnNanos(day) < leastNanos ? 'daily-budget-spent' : undefined;
}

interface Options {
  bidder: Bidder;
  terms: CampaignTerms;
  moment: Moment;
  /** Keeps out every campaign that has a limit, for an auction that must not meet one at its commit. */
  takesNoRisk: boolean;
  /** Lets an ad that is far from its limits repeat its last bid for a few seconds. */
  mayRepeat?: boolean;
}

export function entriesFor(auction: Auction, index: AdIndex, options: Options): Entry[] {
  const { items } = auction;
  const call = new Call(auction, options);
  const { ads, places } = index.search(auction);
  // In a loop of its own, so that the processor waits for many of these scattered reads at once.
  const ampleMicros = ads.map((ad) => call.ampleMicrosOf(ad));
  return ads.map((ad, at) =>
    at < places.length
      ? call.entryOf(ad, 1000 * ampleMicros[at], places[at], items![places[at]].quality)
      : call.entryOf(ad, 1000 * ampleMicros[at], ad.item, undefined),
  );
}

/** One auction's call for ads. A bidder must be able to pay for every win that it could have there. */
class Call {
  private readonly winsEach: number;
  private readonly nanosPerMicro: number;
  private readonly leastNanos: number;
  /** Undefined if no ad may repeat its bid. */
  private readonly nowSeconds: number | undefined;

  constructor(
    auction: Auction,
    private readonly options: Options,
  ) {
    const { terms, mayRepeat } = options;
    this.winsEach = Math.min(auction.winsPerBidder ?? 1, slotsOf(auction));
    this.nanosPerMicro = nanosPerMicroOf(auction, terms);
    this.leastNanos = this.winsEach * leastNanosOf(auction, terms);
    // A learned quality is scaled to suit the bids that were sent.
    if (mayRepeat && auction.bids.length === 0)
      this.nowSeconds = Math.floor(terms.nowMs / 1000) - REPEAT.firstSecond;
  }

  /** A cost that the campaign can bear with no further check. */
  ampleMicrosOf({ account, balance }: Ad): number {
    const { takesNoRisk, terms } = this.options;
    if (takesNoRisk || (terms.isPrepaid && !balance.isLimited)) return 0;
    return Math.min(account.ampleMicros, balance.ampleMicros);
  }

  /** `given` is the caller's quality, which stands. */
  entryOf(ad: Ad, ampleNanos: number, item: Entry['item'], given: number | undefined): Entry {
    const { campaign } = ad;
    const { nowSeconds, leastNanos, options } = this;
    const obstacle =
      leastNanos < ampleNanos && !campaign.hasSchedule
        ? undefined
        : obstacleOf(campaign, options.terms, leastNanos);
    const isSteady =
      nowSeconds !== undefined && !obstacle && REPEAT.wins * this.costOf(ad.lastPriceMicros) < ampleNanos;
    if (isSteady && nowSeconds < ad.repeatsUntilSecond)
      return bidOf(
        ad,
        item,
        ad.lastPriceMicros,
        given === undefined ? ad.lastQuality : undefined,
        this.costOf(1),
      );

    const offer = obstacle ?? this.offerOf(ad, ampleNanos);
    options.bidder.countCall(ad, typeof offer === 'number');
    ad.repeatsUntilSecond = 0;
    if (typeof offer !== 'number')
      return { campaign, item, offer, quality: undefined, pacedPercent: undefined };
    const quality = isSteady || given === undefined ? options.bidder.qualityOf(ad, undefined) : undefined;
    ad.lastPriceMicros = offer;
    if (isSteady && this.costOf(offer) < ampleNanos) {
      ad.lastQuality = quality;
      ad.repeatsUntilSecond = nowSeconds + REPEAT.seconds;
    }
    return bidOf(ad, item, offer, given === undefined ? quality : undefined, this.costOf(1));
  }

  private offerOf(ad: Ad, ampleNanos: number): number | Obstacle {
    const { bidder, moment, takesNoRisk } = this.options;
    const wantedMicros = bidder.priceMicrosOf(ad);
    if (typeof wantedMicros === 'string' || this.costOf(wantedMicros) < ampleNanos) return wantedMicros;
    const { account, balance } = ad;
    if (this.nanosPerMicro === 0 || (!account.isLimited && !balance.isLimited)) return wantedMicros;
    const leftNanos = Math.min(account.leftNanos(), account.leftOnNanos(moment.day), balance.leftNanos());
    const priceMicros = Math.min(wantedMicros, Math.floor(leftNanos / this.costOf(1)));
    const clickNanos = priceMicros * this.nanosPerMicro;
    const isSpokenFor =
      takesNoRisk || account.isSpokenFor(clickNanos, moment) || balance.isSpokenFor(clickNanos, moment);
    return isSpokenFor ? 'budget-reserved' : priceMicros;
  }

  /** The most that a bid at this price could cost, in nanos. */
  private costOf(priceMicros: number): number {
    return this.winsEach * this.nanosPerMicro * priceMicros;
  }
}

function bidOf(
  ad: Ad,
  item: Entry['item'],
  offer: number,
  quality: number | undefined,
  nanosPerMicro: number,
): Entry {
  const pacedPercent = offer === ad.priceMicros ? undefined : pacedPercentOf(ad, offer, nanosPerMicro);
  return { campaign: ad.campaign, item, offer, quality, pacedPercent };
}

/**
 * A bid as a share of the most that its ad could pay, if pacing holds it back. A target return is itself that most. So
 * is a daily budget too small for the ad's price, and a bid of the whole of it is not held back at all.
 */
function pacedPercentOf(
  { campaign, priceMicros }: Ad,
  offer: number,
  nanosPerMicro: number,
): number | undefined {
  const { targetReturn, dailyBudget = Infinity } = campaign.settings;
  if (targetReturn) return 100;
  const mostMicros = Math.min(priceMicros!, Math.floor((1000 * toMicros(dailyBudget)) / nanosPerMicro));
  return offer >= mostMicros ? undefined : Math.ceil((100 * offer) / mostMicros);
}
