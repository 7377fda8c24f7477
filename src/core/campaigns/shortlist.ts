// Which ads an auction is cleared and stored with, where too many match to keep them all.
import { hashText } from '../base/hash.js';
import { LIMITS } from '../base/limits.js';
import { admit, type Learned } from '../formats/single-price/clearing/clear.js';
import { decisiveByRank } from '../formats/single-price/clearing/greedy.js';
import { type AdEntry, bidOfAd, qualityOfAd } from '../formats/single-price/terms/ads.js';
import { needsBestSet, slotsOf } from '../formats/single-price/terms/constraints.js';
import { WEIGHT_STEP } from '../formats/single-price/terms/ranked-bid.js';
import { type Auction, pricingOf, type Settings } from '../formats/single-price/terms/request.js';

/** This share of the room goes to ads in turn, so that a seller can read the reason of any ad in some auctions. */
const SAMPLED_SHARE = 0.25;

type Bidding = AdEntry & { offer: number };

/** How the auction will be cleared. */
export interface ClearingTerms {
  settings: Settings;
  /** Asked for only where a shortlist is needed. */
  learned(): Learned | null;
  /** A signal model runs only on the ads that are kept, so their order is not known yet. */
  awaitsSignals: boolean;
}

/** Keeps every ad that decides the outcome, then the best of each seller for learning, and then a sample of the rest. */
export function shortlist<Entry extends AdEntry>(
  entries: Entry[],
  sent: Auction,
  terms: ClearingTerms,
): Entry[] {
  const most = Math.max(
    0,
    (needsBestSet(sent) ? LIMITS.bestSetBidsMax : LIMITS.bidsPerAuctionMax) - sent.bids.length,
  );
  const usual = terms.awaitsSignals ? LIMITS.adsPerSignalAuctionMax : LIMITS.adsPerAuctionMax;
  const slots = needsBestSet(sent) ? 1 : slotsOf(sent);
  const room = Math.min(most, Math.max(usual, 2 * (sent.items?.length ?? 0), 2 * slots));
  if (entries.length <= room) return entries;
  if (room === 0) return [];

  const bidding = entries.filter(({ offer }) => typeof offer === 'number') as (Entry & Bidding)[];
  const fewCounts = [Math.min(4 * (slots + 1), room), 2 * room];
  const kept = new Set<Entry>(decisiveAmong(bidding, sent, terms, fewCounts).slice(0, most));
  const sampledCount = Math.ceil(SAMPLED_SHARE * room);
  for (const at of leadingPlaces(bidding, sent, room - sampledCount))
    if (kept.size < room - sampledCount) kept.add(bidding[at]);
  const size = Math.min(most, entries.length, Math.max(room, kept.size + sampledCount));
  for (let at = hashText(sent.id); kept.size < size; at++) kept.add(entries[at % entries.length]);
  return [...kept];
}

/** Ranks a few promising ads as clearing will, and more or all of them only if one of the rest could still matter. */
function decisiveAmong<Entry extends Bidding>(
  ads: Entry[],
  sent: Auction,
  terms: ClearingTerms,
  fewCounts: number[],
): Entry[] {
  const { settings } = terms;
  const learned = terms.learned();
  // With a cost, each ad has a reserve of its own, and any could be the lowest.
  if (ads.length > fewCounts[0] && !(learned && sent.cost)) {
    const { bounds, lowestReserveAt } = weightBoundsOf(ads, sent, settings, learned);
    for (const fewCount of fewCounts.filter((count) => count < ads.length)) {
      const places = highest(bounds, fewCount);
      const few = [...new Set([...places, lowestReserveAt])].map((at) => ads[at]);
      const { decisive, lowestWeight } = ranked(few, sent, settings, learned);
      if (lowestWeight > bounds[places.at(-1)!] + WEIGHT_STEP) return decisive;
    }
  }
  return ranked(ads, sent, settings, learned).decisive;
}

/** The most that each ad could weigh, which is much quicker to find than its place in the ranking. */
function weightBoundsOf(
  ads: Bidding[],
  sent: Auction,
  settings: Settings,
  learned: Learned | null,
): { bounds: Float64Array; lowestReserveAt: number } {
  const ranksByModel = pricingOf(sent, settings) === 'myerson';
  const bounds = new Float64Array(ads.length);
  let [lowestReserveAt, lowestReserveMicros] = [0, Infinity];
  for (let at = 0; at < ads.length; at++) {
    const { campaign, offer } = ads[at];
    const rule = learned?.ranking.ruleFor(sent.signal ?? NaN, campaign.bidder);
    if (rule && rule.reserveMicros < lowestReserveMicros)
      [lowestReserveAt, lowestReserveMicros] = [at, rule.reserveMicros];
    const score = !rule || !ranksByModel ? offer : offer < rule.reserveMicros ? 0 : rule.score(offer);
    bounds[at] = score * (qualityOfAd(sent, ads[at]) ?? 1);
  }
  return { bounds, lowestReserveAt };
}

function ranked<Entry extends Bidding>(
  ads: Entry[],
  sent: Auction,
  settings: Settings,
  learned: Learned | null,
): { decisive: Entry[]; lowestWeight: number } {
  const auction = { ...sent, bids: sent.bids.concat(ads.map((ad) => bidOfAd(sent, ad, ad.offer))) };
  const { rankedBids, reserve } = admit(auction, settings, learned);
  const { decisive, lowestWeight } = decisiveByRank(rankedBids, auction);
  const places = Array.from(decisive, ({ index }) => index);
  // At second price, the lowest reserve decides which bids that miss their own still block a slot.
  if (Array.isArray(reserve))
    places.push(reserve.indexOf(reserve.reduce((one, other) => Math.min(one, other))));
  return { decisive: places.flatMap((index) => ads[index - sent.bids.length] ?? []), lowestWeight };
}

/** By price times quality, each seller's best first. No reserve enters, since learning must see the bids under it. */
function leadingPlaces(ads: Bidding[], sent: Auction, count: number): number[] {
  const scores = new Float64Array(ads.length);
  for (let at = 0; at < ads.length; at++) scores[at] = ads[at].offer * (qualityOfAd(sent, ads[at]) ?? 1);
  // The leading sellers are mostly found among the first few ads, which spares looking up the seller of every other.
  const few = highest(scores, Math.ceil(1.5 * count));
  const bestsAmong = (places: Iterable<number>): number[] => {
    const bests = new Map<string, number>();
    for (const at of places) {
      const { bidder } = ads[at].campaign;
      const best = bests.get(bidder);
      if (best === undefined || scores[at] > scores[best]) bests.set(bidder, at);
    }
    return [...bests.values()];
  };
  const leading = bestsAmong(few);
  if (leading.length >= count) return leading.slice(0, count);
  const bests = bestsAmong(scores.keys());
  const bestScores = Float64Array.from(bests, (at) => scores[at]);
  return highest(bestScores, count)
    .map((at) => bests[at])
    .concat(few);
}

/** The places with the highest scores, in order, and of equals the earlier first. A heap has the lowest of them on top. */
function highest(scores: Float64Array, count: number): number[] {
  const size = Math.min(count, scores.length);
  const heap: number[] = [];
  for (let at = 0; at < size; at++) heap.push(at);
  for (let parent = (size >> 1) - 1; parent >= 0; parent--) sink(heap, size, scores, heap[parent], parent);
  for (let at = size; at < scores.length; at++)
    if (scores[at] > scores[heap[0]]) sink(heap, size, scores, at, 0);
  for (let last = size - 1; last > 0; last--) {
    const lowest = heap[0];
    sink(heap, last, scores, heap[last], 0);
    heap[last] = lowest;
  }
  return heap;
}

function sink(heap: number[], size: number, scores: Float64Array, place: number, from: number): void {
  let at = from;
  for (let child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
    if (child + 1 < size && isBelow(scores, heap[child + 1], heap[child])) child++;
    if (isBelow(scores, place, heap[child])) break;
    heap[at] = heap[child];
  }
  heap[at] = place;
}

function isBelow(scores: Float64Array, one: number, other: number): boolean {
  return scores[one] < scores[other] || (scores[one] === scores[other] && one > other);
}
