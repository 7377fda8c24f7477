import { addToGroup } from '../../../core/base/groups.js';
import { LIMITS } from '../../../core/base/limits.js';
import { toMicros } from '../../../core/base/money.js';
import { Problem } from '../../../core/base/problem.js';
import type { Trace } from '../../../core/formats/single-price/clearing/clear.js';
import { type BidFate, explainAuction } from '../../../core/formats/single-price/clearing/explain.js';
import type { Auction, Settings } from '../../../core/formats/single-price/terms/request.js';
import type { Offer } from '../protocol/bid-response.js';
import { LOSS, type LossCode } from '../protocol/loss-codes.js';
import { auctionOf, type Lot } from './lots.js';
import { dynamicPodOf } from './pods.js';
import { type Entry, screen, type SellerTerms } from './screening.js';
import { nextWithdrawal, type Standing } from './withdrawals.js';

/** What became of a bid. Amounts are in the market's currency. */
export interface Result {
  offer: Offer;
  code: LossCode;
  /** Its id in the stored auction, if it took part. */
  bidId?: string;
  paymentMicros?: number;
  minToWinMicros?: number;
}

/** A lot as last cleared, which is how it is stored. */
interface ClearedLot<Cleared> extends Standing {
  auction: Auction;
  cleared: Cleared;
  fates: BidFate[];
}

/** The one clearing path, as the service offers it. */
export interface Clearer<Cleared> {
  settings: Settings;
  clear(auction: Auction, lotIndex: number): Promise<Cleared>;
  traceOf(cleared: Cleared): Trace;
}

/** Screens the bids and clears each lot, again while a rule that spans imps is broken. */
export async function settle<Cleared>(
  lots: Lot[],
  offers: Offer[],
  terms: SellerTerms,
  clearer: Clearer<Cleared>,
): Promise<{ cleared: Cleared[]; results: Result[] }> {
  const results = new Map<Offer, Result>();
  const admitted = new Map<string | undefined, { lot: Lot; entries: Entry[] }>(
    lots.map((lot) => [lot.imp.id, { lot, entries: [] }]),
  );
  const groups = new Map<object, Offer[]>();
  for (const offer of offers) {
    const place = admitted.get(offer.impId);
    const screened = offer.fault ?? (place ? screen(offer, place.lot.imp, terms) : LOSS.invalidResponse);
    results.set(offer, { offer, code: typeof screened === 'number' ? screened : LOSS.outbid });
    if (typeof screened !== 'number') place!.entries.push(screened);
    if (offer.group) addToGroup(groups, offer.group, offer);
  }

  const standings = new Map<string | undefined, ClearedLot<Cleared>>();
  const withdrawn = new Set<Offer>();
  const update = async (lot: Lot): Promise<void> => {
    const entries = admitted.get(lot.imp.id)!.entries.filter(({ offer }) => !withdrawn.has(offer));
    const guaranteed = dynamicPodOf(lot.imp)
      ? []
      : entries.filter((entry) => isGuaranteed(entry, clearer.settings));
    const standing = await clearLot(
      lot,
      lots.indexOf(lot),
      guaranteed.length > 0 ? guaranteed : entries,
      clearer,
    );
    standings.set(lot.imp.id, standing);
    if (standing.entries.length < entries.length) {
      const code = guaranteed.length > 0 ? LOSS.lostToDeal : LOSS.outbid;
      for (const { offer } of entries) results.set(offer, { offer, code });
    }
    standing.entries.forEach((entry, at) =>
      results.set(entry.offer, resultOf(entry, standing.fates[at], standing)),
    );
  };
  for (let stale = lots; stale.length > 0;) {
    await Promise.all(stale.map(update));
    const leaving = nextWithdrawal(standings, [...groups.values()]) ?? [];
    for (const offer of leaving) {
      withdrawn.add(offer);
      // A bid that had lost on its own account keeps that reason.
      results.set(offer, { offer, code: results.get(offer)!.code || LOSS.outbid });
    }
    stale = lots.filter(({ imp }) => leaving.some(({ impId }) => impId === imp.id));
  }
  return { cleared: lots.map(({ imp }) => standings.get(imp.id)!.cleared), results: [...results.values()] };
}

/** A guaranteed deal that meets its floor shuts the other bids out of a single slot. */
function isGuaranteed({ deal, priceMicros, floorMicros }: Entry, { floor }: Settings): boolean {
  return Boolean(deal?.guar) && priceMicros >= Math.max(floorMicros, toMicros(floor));
}

/** Bidders choose the bids, so a pod too hard to fill exactly is tried with half of them, and never fails the request. */
async function clearLot<Cleared>(
  lot: Lot,
  lotIndex: number,
  contenders: Entry[],
  clearer: Clearer<Cleared>,
): Promise<ClearedLot<Cleared>> {
  const entries = dynamicPodOf(lot.imp)
    ? shortlist(contenders, LIMITS.bestSetBidsMax, LIMITS.podBidsPerBidderMax)
    : shortlist(contenders, LIMITS.bidsPerAuctionMax);
  const auction = auctionOf(lot, entries);
  try {
    const cleared = await clearer.clear(auction, lotIndex);
    const trace = clearer.traceOf(cleared);
    const { bids: fates } = explainAuction({ request: auction, trace, settings: clearer.settings });
    return { entries, winners: trace.won.map((at) => entries[at]), auction, cleared, fates };
  } catch (error) {
    if (!(error instanceof Problem && error.code === 'too-large' && entries.length > 1)) throw error;
    return clearLot(lot, lotIndex, shortlist(entries, entries.length >> 1), clearer);
  }
}

/** Bidders take turns, best bid first, so that none can crowd out the rest. */
function shortlist(entries: Entry[], count: number, countPerBidder = count): Entry[] {
  if (entries.length <= countPerBidder) return entries;
  const turns = new Map<string, number>();
  return entries
    .toSorted((first, second) => second.priceMicros - first.priceMicros)
    .map((entry) => {
      const turn = turns.get(entry.offer.bidder) ?? 0;
      turns.set(entry.offer.bidder, turn + 1);
      return { entry, turn };
    })
    .filter(({ turn }) => turn < countPerBidder)
    .sort((first, second) => first.turn - second.turn)
    .slice(0, count)
    .map(({ entry }) => entry);
}

function resultOf(entry: Entry, fate: BidFate, { auction, winners }: ClearedLot<unknown>): Result {
  // Under a learned ranking or in a pod, no one price would have won for a loser, and a guess would mislead.
  const isByPrice = auction.pricing !== 'myerson' && auction.capacity === undefined;
  return {
    offer: entry.offer,
    code: codeOf(entry, fate, winners),
    bidId: fate.bid,
    paymentMicros: fate.payment && toMicros(fate.payment),
    minToWinMicros: fate.won || isByPrice || winners.length === 0 ? toMicros(fate.minToWin) : undefined,
  };
}

function codeOf({ deal }: Entry, { reason }: BidFate, winners: Entry[]): LossCode {
  if (reason === 'won') return LOSS.won;
  if (reason === 'below-floor' || reason === 'below-reserve')
    return deal ? LOSS.belowDealFloor : LOSS.belowAuctionFloor;
  return !deal && winners.length > 0 && winners.every((winner) => winner.deal)
    ? LOSS.lostToDeal
    : LOSS.outbid;
}
