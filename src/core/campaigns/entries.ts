// Which ads bid in an auction and how much, and why the others do not.
import { toMicros } from '../base/money.js';
import type { PriceUnit } from '../billing/billing.js';
import type { AdEntry, Obstacle } from '../formats/single-price/terms/ads.js';
import { slotsOf } from '../formats/single-price/terms/constraints.js';
import type { Auction } from '../formats/single-price/terms/request.js';
import type { Moment } from './account.js';
import type { Ad, LiveCampaign, Matches } from './ad-index.js';

/**
 * Working out a bid and its quality reads much scattered memory, and what they come from changes only every few seconds.
 * An ad repeats them while its budgets have room for so many wins. Seconds count from 2020, to stay small integers.
 */
const REPEAT = { seconds: 5, wins: 20, firstSecond: 1_577_836_800 };

/** So many ads stay in the processor's cache from one loop to the next. */
const ADS_AT_ONCE = 128;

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

/** They hold only until the next call, since an ad that no item called for stands as its own entry. */
export function entriesFor(auction: Auction, { ads, places }: Matches, options: Options): Entry[] {
  const { items } = auction;
  const call = new Call(auction, options);
  const entries = Array<Entry>(ads.length);
  for (let from = 0; from < ads.length; from += ADS_AT_ONCE) {
    const some = ads.slice(from, from + ADS_AT_ONCE);
    // In loops of their own, so that the processor waits for many of these scattered reads at once.
    const ampleMicros = some.map((ad) => call.ampleMicrosOf(ad));
    const hasSchedule = some.map(({ campaign }) => campaign.hasSchedule);
    for (let at = 0; at < some.length; at++) {
      const place = from + at < places.length ? places[from + at] : undefined;
      const given = place === undefined ? undefined : items![place].quality;
      entries[from + at] = call.entryOf(some[at], 1000 * ampleMicros[at], hasSchedule[at], place, given);
    }
  }
  return entries;
}

/** The same for very many ads. It yields wherever it may pause, and its entries outlast other auctions. */
export function* entriesInSteps(
  auction: Auction,
  { ads, places }: Matches,
  options: Options,
): Generator<void, Entry[]> {
  const entries: Entry[] = [];
  for (let from = 0; from < ads.length; from += ADS_AT_ONCE) {
    const some = { ads: ads.slice(from, from + ADS_AT_ONCE), places: places.slice(from, from + ADS_AT_ONCE) };
    for (const { campaign, item, offer, quality, pacedPercent } of entriesFor(auction, some, options))
      entries.push({ campaign, item, offer, quality, pacedPercent });
    yield;
  }
  return entries;
}

/** One auction's call for ads. A bidder must be able to pay for every win that it could have there. */
class Call {
  private readonly winsEach: number;
  private readonly nanosPerMicro: number;
  private readonly leastNanos: number;
  /** Past every second if nothing that an ad last bid holds here. */
  private readonly nowSeconds: number;
  private readonly mayRepeat: boolean;

  constructor(
    auction: Auction,
    private readonly options: Options,
  ) {
    const { terms, mayRepeat = false } = options;
    this.winsEach = Math.min(auction.winsPerBidder ?? 1, slotsOf(auction));
    this.nanosPerMicro = nanosPerMicroOf(auction, terms);
    this.leastNanos = this.winsEach * leastNanosOf(auction, terms);
    // A learned quality is scaled to suit the bids that were sent.
    const hasOnlyAds = auction.bids.length === 0;
    this.mayRepeat = mayRepeat && hasOnlyAds;
    this.nowSeconds = hasOnlyAds ? Math.floor(terms.nowMs / 1000) - REPEAT.firstSecond : Infinity;
  }

  /** A cost that the campaign can bear with no further check. */
  ampleMicrosOf({ account, balance }: Ad): number {
    const { takesNoRisk, terms } = this.options;
    if (takesNoRisk || (terms.isPrepaid && !balance.isLimited)) return 0;
    return Math.min(account.ampleMicros, balance.ampleMicros);
  }

  /** `given` is the caller's quality, which stands. */
  entryOf(
    ad: Ad,
    ampleNanos: number,
    hasSchedule: boolean,
    place: number | undefined,
    given: number | undefined,
  ): Entry {
    const { campaign } = ad;
    const { nowSeconds, mayRepeat, leastNanos, options } = this;
    const obstacle =
      leastNanos < ampleNanos && !hasSchedule ? undefined : obstacleOf(campaign, options.terms, leastNanos);
    const isFresh = nowSeconds < ad.repeatsUntilSecond;
    const isSteady = mayRepeat && !obstacle && REPEAT.wins * this.costOf(ad.offer) < ampleNanos;
    if (isSteady && isFresh) return this.lastBidOf(ad, place, given);

    const offer = obstacle ?? this.offerOf(ad, ampleNanos);
    options.bidder.countCall(ad, typeof offer === 'number');
    const item = place ?? ad.item;
    if (typeof offer !== 'number') {
      ad.repeatsUntilSecond = 0;
      return { campaign, item, offer, quality: undefined, pacedPercent: undefined };
    }
    // An auction with prices of its own leaves alone the bid that others repeat.
    if (!mayRepeat) {
      let quality: number | undefined;
      if (given === undefined) quality = isFresh ? ad.quality : options.bidder.qualityOf(ad, undefined);
      return this.bidOf(ad, item, offer, quality);
    }
    ad.offer = offer;
    ad.quality = isSteady || given === undefined ? options.bidder.qualityOf(ad, undefined) : undefined;
    ad.repeatsUntilSecond = isSteady && this.costOf(offer) < ampleNanos ? nowSeconds + REPEAT.seconds : 0;
    return this.lastBidOf(ad, place, given);
  }

  private lastBidOf(ad: Ad, place: number | undefined, given: number | undefined): Entry {
    if (place !== undefined)
      return this.bidOf(ad, place, ad.offer, given === undefined ? ad.quality : undefined);
    ad.pacedPercent = pacedPercentOf(ad, ad.offer, this.costOf(1));
    return ad;
  }

  private bidOf(ad: Ad, item: Entry['item'], offer: number, quality: number | undefined): Entry {
    return {
      campaign: ad.campaign,
      item,
      offer,
      quality,
      pacedPercent: pacedPercentOf(ad, offer, this.costOf(1)),
    };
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

/**
 * A bid as a share of the most that its ad could pay, if pacing holds it back. A target return is itself that most. So
 * is a daily budget too small for the ad's price, and a bid of the whole of it is not held back at all.
 */
function pacedPercentOf(
  { campaign, priceMicros }: Ad,
  offer: number,
  nanosPerMicro: number,
): number | undefined {
  if (offer === priceMicros) return undefined;
  const { targetReturn, dailyBudget = Infinity } = campaign.settings;
  if (targetReturn) return 100;
  const mostMicros = Math.min(priceMicros!, Math.floor((1000 * toMicros(dailyBudget)) / nanosPerMicro));
  return offer >= mostMicros ? undefined : Math.ceil((100 * offer) / mostMicros);
}
