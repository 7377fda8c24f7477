import { LIMITS } from '../../core/limits.js';
import { toMicros } from '../../core/money.js';
import type { Trace } from '../../core/single-parameter/clear.js';
import { type BidFate, explainAuction } from '../../core/single-parameter/explain.js';
import type { Auction, Settings } from '../../core/single-parameter/request.js';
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

/** The last clearing of a lot, which is the one to store. */
interface ClearedLot<Cleared> extends Standing {
  auction: Auction;
  cleared: Cleared;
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
    if (offer.group && !groups.get(offer.group)?.push(offer)) groups.set(offer.group, [offer]);
  }

  const standings = new Map<string | undefined, ClearedLot<Cleared>>();
  for (
    let withdrawn: Offer[] | undefined = [];
    withdrawn;
    withdrawn = nextWithdrawal(standings, [...groups.values()])
  ) {
    const gone = new Set(withdrawn);
    const changed = new Set(withdrawn.map(({ impId }) => impId));
    // A withdrawn bid that had lost on its own account keeps that reason.
    for (const offer of gone) results.set(offer, { offer, code: results.get(offer)!.code || LOSS.outbid });
    const clearLot = async (lot: Lot, lotIndex: number): Promise<void> => {
      if (standings.has(lot.imp.id) && !changed.has(lot.imp.id)) return;
      const place = admitted.get(lot.imp.id)!;
      place.entries = place.entries.filter(({ offer }) => !gone.has(offer));
      const entries = contenders(lot, place.entries, clearer.settings, results);
      const auction = auctionOf(lot, entries);
      const cleared = await clearer.clear(auction, lotIndex);
      const trace = clearer.traceOf(cleared);
      const standing = { entries, winners: trace.won.map((at) => entries[at]), auction, cleared };
      standings.set(lot.imp.id, standing);
      explainAuction({ request: auction, trace, settings: clearer.settings }).bids.forEach((fate, at) => {
        results.set(entries[at].offer, resultOf(entries[at], fate, standing));
      });
    };
    await Promise.all(lots.map(clearLot));
  }
  return { cleared: lots.map(({ imp }) => standings.get(imp.id)!.cleared), results: [...results.values()] };
}

/** Bids compete on price, except that a guaranteed deal which meets its floor shuts the others out of a single slot. */
function contenders(lot: Lot, entries: Entry[], settings: Settings, results: Map<Offer, Result>): Entry[] {
  if (dynamicPodOf(lot.imp)) return shortlist(entries, LIMITS.bestSetBidsMax);
  const guaranteed = entries.filter(
    ({ deal, priceMicros, floorMicros }) =>
      deal?.guar && priceMicros >= floorMicros && priceMicros >= toMicros(settings.floor),
  );
  if (guaranteed.length === 0) return shortlist(entries, LIMITS.bidsPerAuctionMax);
  for (const { offer } of entries) results.set(offer, { offer, code: LOSS.lostToDeal });
  return shortlist(guaranteed, LIMITS.bidsPerAuctionMax);
}

/** As many as an auction can weigh. Bidders take turns, best bid first, so that none can crowd out the rest. */
function shortlist(entries: Entry[], count: number): Entry[] {
  if (entries.length <= count) return entries;
  const turns = new Map<string, number>();
  return entries
    .toSorted((first, second) => second.priceMicros - first.priceMicros)
    .map((entry) => {
      const turn = turns.get(entry.offer.bidder) ?? 0;
      turns.set(entry.offer.bidder, turn + 1);
      return { entry, turn };
    })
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
