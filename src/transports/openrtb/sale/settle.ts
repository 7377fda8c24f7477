import { addToGroup } from '../../../core/base/groups.js';
import { LIMITS } from '../../../core/base/limits.js';
import { fromMicros, toMicros } from '../../../core/base/money.js';
import { Problem } from '../../../core/base/problem.js';
import type { Trace } from '../../../core/formats/single-price/clearing/clear.js';
import { type BidFate, explainAuction } from '../../../core/formats/single-price/clearing/explain.js';
import type { Auction, Settings } from '../../../core/formats/single-price/terms/request.js';
import { Turn } from '../../../platform/runtime/turns.js';
import { clearEach } from '../../../service/auctions/clear-each.js';
import { withMediaOnly } from '../protocol/bid-request.js';
import type { Offer } from '../protocol/bid-response.js';
import { LOSS, type LossCode } from '../protocol/loss-codes.js';
import { auctionOf, type ImpAuction } from './imp-auctions.js';
import { dynamicPodOf } from './pods.js';
import { type EligibleBid, screen, type SellerTerms } from './screening.js';
import { nextWithdrawal, type Standing } from './withdrawals.js';

/** With more, each round of clearing starts a new turn, and so does writing the answer. */
const FEW_OFFERS_MAX = 500;

/** What became of a bid. Amounts are in the market's currency. */
export interface Result {
  offer: Offer;
  code: LossCode;
  /** Its id in the stored auction, if it took part. */
  bidId?: string;
  paymentMicros?: number;
  minToWinMicros?: number;
}

/** An imp as last cleared, which is how it is stored. */
interface ClearedImp<Cleared> extends Standing {
  auction: Auction;
  cleared: Cleared;
  fates: BidFate[];
  lowestPayment: number;
}

export interface Settled<Cleared> {
  cleared: Cleared[];
  results: Result[];
}

/** The one clearing path, as the service offers it. */
export interface Clearer<Cleared> {
  settings: Settings;
  clear(auction: Auction, impIndex: number): Promise<Cleared>;
  traceOf(cleared: Cleared): Trace;
  /** The auction with campaigns' bids, if it called for any. */
  withAdsOf?(cleared: Cleared): Auction | undefined;
}

/** Screens the bids and clears each imp, again while a rule that spans imps is broken. */
export async function settle<Cleared>(
  impAuctions: ImpAuction[],
  offers: Offer[],
  terms: SellerTerms,
  clearer: Clearer<Cleared>,
): Promise<Settled<Cleared>> {
  const results = new Map<Offer, Result>();
  const admitted = new Map<string | undefined, { impAuction: ImpAuction; eligibleBids: EligibleBid[] }>(
    impAuctions.map((impAuction) => [impAuction.imp.id, { impAuction, eligibleBids: [] }]),
  );
  const groups = new Map<object, Offer[]>();
  const turn = new Turn();
  for (const offer of offers) {
    if (turn.isOver) await turn.next();
    const place = admitted.get(offer.impId);
    const screened =
      offer.fault ??
      (place
        ? screen(offer, withMediaOnly(place.impAuction.imp, offer.mediaTypes), terms)
        : LOSS.invalidResponse);
    results.set(offer, { offer, code: typeof screened === 'number' ? screened : LOSS.outbid });
    if (typeof screened !== 'number') place!.eligibleBids.push(screened);
    if (offer.group) addToGroup(groups, offer.group, offer);
  }

  const standings = new Map<string | undefined, ClearedImp<Cleared>>();
  const withdrawn = new Set<Offer>();
  const update = async (impAuction: ImpAuction): Promise<void> => {
    const eligibleBids = admitted
      .get(impAuction.imp.id)!
      .eligibleBids.filter(({ offer }) => !withdrawn.has(offer));
    const guaranteed = dynamicPodOf(impAuction.imp)
      ? []
      : eligibleBids.filter((eligible) => isGuaranteed(eligible, clearer.settings));
    const standing = await clearImp(
      impAuction,
      impAuctions.indexOf(impAuction),
      guaranteed.length > 0 ? guaranteed : eligibleBids,
      guaranteed.length === 0,
      clearer,
    );
    standings.set(impAuction.imp.id, standing);
    if (standing.eligibleBids.length < eligibleBids.length) {
      const code = guaranteed.length > 0 ? LOSS.lostToDeal : LOSS.outbid;
      for (const { offer } of eligibleBids) results.set(offer, { offer, code });
    }
    standing.eligibleBids.forEach((eligible, at) =>
      results.set(eligible.offer, resultOf(eligible, standing.fates[at], standing)),
    );
  };
  for (let stale = impAuctions; stale.length > 0;) {
    await clearEach(stale, update);
    if (offers.length > FEW_OFFERS_MAX) await turn.next();
    const leaving = nextWithdrawal(standings, [...groups.values()]) ?? [];
    for (const offer of leaving) {
      withdrawn.add(offer);
      // A bid that had lost on its own account keeps that reason.
      results.set(offer, { offer, code: results.get(offer)!.code || LOSS.outbid });
    }
    stale = impAuctions.filter(({ imp }) => leaving.some(({ impId }) => impId === imp.id));
  }
  return {
    cleared: impAuctions.map(({ imp }) => standings.get(imp.id)!.cleared),
    results: [...results.values()],
  };
}

/** A guaranteed deal that meets its floor shuts the other bids out of a single slot. */
function isGuaranteed({ deal, priceMicros, floorMicros }: EligibleBid, { floor }: Settings): boolean {
  return Boolean(deal?.guar) && priceMicros >= Math.max(floorMicros, toMicros(floor));
}

/** Bidders choose the bids, so a pod too hard to fill exactly is tried with half of them, and never fails the request. */
async function clearImp<Cleared>(
  impAuction: ImpAuction,
  impIndex: number,
  contenders: EligibleBid[],
  isOpen: boolean,
  clearer: Clearer<Cleared>,
): Promise<ClearedImp<Cleared>> {
  const eligibleBids = dynamicPodOf(impAuction.imp)
    ? shortlist(contenders, LIMITS.bestSetBidsMax, LIMITS.podBidsPerBidderMax)
    : shortlist(contenders, LIMITS.bidsPerAuctionMax);
  const auction = auctionOf(impAuction, eligibleBids, isOpen);
  try {
    const cleared = await clearer.clear(auction, impIndex);
    const trace = clearer.traceOf(cleared);
    const { bids: fates } = explainAuction({
      request: clearer.withAdsOf?.(cleared) ?? auction,
      trace,
      settings: clearer.settings,
    });
    return {
      eligibleBids,
      winners: trace.won.flatMap((at) => eligibleBids[at] ?? []),
      auction,
      cleared,
      fates,
      lowestPayment: trace.paid.length > 0 ? fromMicros(Math.min(...trace.paid)) : 0,
    };
  } catch (error) {
    if (!(error instanceof Problem && error.code === 'too-large' && eligibleBids.length > 1)) throw error;
    return clearImp(impAuction, impIndex, shortlist(eligibleBids, eligibleBids.length >> 1), isOpen, clearer);
  }
}

/** Bidders take turns, best bid first, so that none can crowd out the rest. */
function shortlist(eligibleBids: EligibleBid[], count: number, countPerBidder = count): EligibleBid[] {
  if (eligibleBids.length <= countPerBidder) return eligibleBids;
  const turns = new Map<string, number>();
  return eligibleBids
    .toSorted((first, second) => second.priceMicros - first.priceMicros)
    .map((eligible) => {
      const turn = turns.get(eligible.offer.bidder) ?? 0;
      turns.set(eligible.offer.bidder, turn + 1);
      return { eligible, turn };
    })
    .filter(({ turn }) => turn < countPerBidder)
    .sort((first, second) => first.turn - second.turn)
    .slice(0, count)
    .map(({ eligible }) => eligible);
}

function resultOf(
  eligible: EligibleBid,
  fate: BidFate,
  { auction, winners, fates, lowestPayment }: ClearedImp<unknown>,
): Result {
  // OpenRTB tells a loser the price that was paid, which does not give away the winner's bid.
  const minToWin = fate.minToWin ?? Math.max(fate.reserve, lowestPayment);
  // Under a learned ranking or in a pod, no one price would have won for a loser, and a guess would mislead.
  const isByPrice = auction.pricing !== 'myerson' && auction.capacity === undefined;
  return {
    offer: eligible.offer,
    code: codeOf(eligible, fate, winners),
    bidId: fate.bid,
    paymentMicros: fate.payment && toMicros(fate.payment),
    minToWinMicros: fate.won || isByPrice || !fates.some(({ won }) => won) ? toMicros(minToWin) : undefined,
  };
}

function codeOf({ deal }: EligibleBid, { reason }: BidFate, winners: EligibleBid[]): LossCode {
  if (reason === 'won') return LOSS.won;
  if (reason === 'below-floor' || reason === 'below-reserve')
    return deal ? LOSS.belowDealFloor : LOSS.belowAuctionFloor;
  return !deal && winners.length > 0 && winners.every((winner) => winner.deal)
    ? LOSS.lostToDeal
    : LOSS.outbid;
}
