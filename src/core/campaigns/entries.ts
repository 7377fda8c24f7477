// Which ads bid in an auction and how much, and why the others do not.
import { LIMITS } from '../base/limits.js';
import { toMicros } from '../base/money.js';
import type { PriceUnit } from '../billing/billing.js';
import type { AdEntry, Obstacle } from '../formats/single-price/terms/ads.js';
import { needsBestSet, slotsOf } from '../formats/single-price/terms/constraints.js';
import type { Auction } from '../formats/single-price/terms/request.js';
import type { Moment } from './account.js';
import type { Ad, AdIndex, LiveCampaign } from './ad-index.js';

/**
 * Working out a bid and its quality reads much scattered memory, and what they come from changes only every few seconds.
 * An ad repeats them while its budgets have room for so many wins. Seconds count from 2020, to stay small integers.
 */
const REPEAT = { seconds: 5, wins: 20, firstSecond: Date.UTC(2020) / 1000 };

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

export function entriesFor(
  auction: Auction,
  index: AdIndex,
  { bidder, terms, moment, takesNoRisk, mayRepeat }: Options,
): Entry[] {
  // Every win that a bidder could have here must be paid for.
  const winsEach = Math.min(auction.winsPerBidder ?? 1, slotsOf(auction));
  const nanosPerMicro = nanosPerMicroOf(auction, terms);
  const leastNanos = winsEach * leastNanosOf(auction, terms);

  const offerOf = (ad: Ad, ampleNanos: number): number | Obstacle => {
    const { campaign } = ad;
    const obstacle =
      leastNanos < ampleNanos && !campaign.hasSchedule ? undefined : obstacleOf(campaign, terms, leastNanos);
    if (obstacle) return obstacle;
    const { balance } = campaign;
    const { account } = campaign.spending;
    const wantedMicros = bidder.priceMicrosOf(ad);
    if (typeof wantedMicros === 'string') return wantedMicros;
    if (winsEach * nanosPerMicro * wantedMicros < ampleNanos) return wantedMicros;
    if (nanosPerMicro === 0 || (!account.isLimited && !balance.isLimited)) return wantedMicros;
    const leftNanos = Math.min(account.leftNanos(), account.leftOnNanos(terms.day), balance.leftNanos());
    const priceMicros = Math.min(wantedMicros, Math.floor(leftNanos / (winsEach * nanosPerMicro)));
    const clickNanos = priceMicros * nanosPerMicro;
    const isSpokenFor =
      takesNoRisk || account.isSpokenFor(clickNanos, moment) || balance.isSpokenFor(clickNanos, moment);
    return isSpokenFor ? 'budget-reserved' : priceMicros;
  };

  const { ads, places } = index.search(auction);
  const ampleMicros = ads.map(({ campaign: { spending, balance } }) =>
    takesNoRisk || (terms.isPrepaid && !balance.isLimited)
      ? 0
      : Math.min(spending.account.ampleMicros, balance.ampleMicros),
  );
  // A learned quality is scaled to suit the bids that were sent.
  const isRepeating = mayRepeat === true && auction.bids.length === 0;
  const second = Math.floor(terms.nowMs / 1000) - REPEAT.firstSecond;
  const entries = ads.map((ad, at): Entry => {
    const isListed = at < places.length;
    const item = isListed ? places[at] : ad.item;
    const given = isListed ? auction.items![places[at]].quality : undefined;
    const { campaign } = ad;
    const isAmple =
      winsEach * nanosPerMicro * ad.lastPriceMicros * REPEAT.wins + leastNanos < 1000 * ampleMicros[at];
    const isSteady =
      isRepeating && isAmple && !(campaign.hasSchedule && obstacleOf(campaign, terms, leastNanos));
    if (isSteady && second < ad.repeatsUntilSecond)
      return {
        campaign,
        item,
        offer: ad.lastPriceMicros,
        quality: given === undefined ? ad.lastQuality : undefined,
      };

    const offer = offerOf(ad, 1000 * ampleMicros[at]);
    const isBidding = typeof offer === 'number';
    bidder.countCall(ad, isBidding);
    const quality =
      isBidding && (isSteady || given === undefined) ? bidder.qualityOf(ad, undefined) : undefined;
    ad.repeatsUntilSecond = 0;
    if (isSteady && isBidding && winsEach * nanosPerMicro * offer < 1000 * ampleMicros[at]) {
      ad.lastPriceMicros = offer;
      ad.lastQuality = quality;
      ad.repeatsUntilSecond = second + REPEAT.seconds;
    }
    return { campaign, item, offer, quality: given === undefined ? quality : undefined };
  });
  const room = Math.min(
    Math.max(
      LIMITS.adsPerAuctionMax,
      2 * (auction.items?.length ?? 0),
      2 * (auction.positions?.length ?? auction.slots ?? 1),
    ),
    (needsBestSet(auction) ? LIMITS.bestSetBidsMax : LIMITS.bidsPerAuctionMax) - auction.bids.length,
  );
  return entries.length <= room ? entries : shortlist(entries, auction, winsEach, Math.max(0, room));
}

/** The best by price times quality. A bidder's ads that could not all win come after everyone's that could. */
function shortlist(entries: Entry[], { items }: Auction, winsEach: number, count: number): Entry[] {
  const scores = Float64Array.from(entries, ({ item, offer, quality }) =>
    typeof offer === 'string'
      ? -1
      : offer * (quality ?? (typeof item === 'number' ? items![item].quality : 1) ?? 1),
  );
  const counts = new Map<string, number>();
  const [leading, others]: Entry[][] = [[], []];
  for (const at of Uint32Array.from(entries.keys()).sort((one, other) => scores[other] - scores[one])) {
    const { bidder } = entries[at].campaign;
    const ahead = counts.get(bidder) ?? 0;
    counts.set(bidder, ahead + 1);
    (ahead < winsEach && scores[at] >= 0 ? leading : others).push(entries[at]);
    if (leading.length >= count) break;
  }
  return [...leading, ...others].slice(0, count);
}
