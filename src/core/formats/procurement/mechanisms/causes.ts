// Whom each outscored quote lost to and on what, and the price that would have won it units.
import { lowestPassing } from '../../../base/bisection.js';
import { fromMicros } from '../../../base/money.js';
import type { ExplainedBid } from './explain.js';
import { groupsWithTerms } from './linked-lots.js';
import { type Lot, lotsOf, type Offer, weighPoints } from './lots.js';
import type { Mechanism } from './model.js';
import { awardByRank, type RankingRule } from './ranked-award.js';
import type { ProcurementRequest, ProcurementSettings } from './request.js';

export interface QuoteCause {
  /** What put the rival ahead. `ranking` is the model's. */
  cause?: 'price' | 'attributes' | 'ranking';
  /** The place of the winner with the worst score. */
  lostTo?: number;
  /** The highest unit price that would have won units. Null if none would, and absent if it was not worked out. */
  winsUpTo?: number | null;
}

/** Offers ranked in all the trials of one tender, which takes some tens of milliseconds. */
const OFFERS_RANKED_MAX = 200_000;

function edgeOf(rival: ExplainedBid, loser: ExplainedBid): QuoteCause['cause'] {
  const plainScore = ({ score, parts }: ExplainedBid): number => score! - parts.informationRent;
  const unitPrice = ({ parts }: ExplainedBid): number => parts.price + (parts.charges ?? 0);
  if (plainScore(rival) >= plainScore(loser)) return 'ranking';
  return unitPrice(rival) < unitPrice(loser) ? 'price' : 'attributes';
}

/** By place. `mechanism` is the one that cleared the tender, if it is at hand. */
export function causesOf(
  bids: ExplainedBid[],
  request: ProcurementRequest,
  settings: ProcurementSettings,
  mechanism: Mechanism | undefined,
): Map<number, QuoteCause> {
  const causes = new Map<number, QuoteCause>();
  const lots = lotsOf(request, settings);
  // Each trial of a lot with terms would be a run of the solver.
  const withTerms = new Set(groupsWithTerms(request, lots).flat());
  const budget = { offersLeft: OFFERS_RANKED_MAX };
  for (const lot of lots) {
    const scoreOf = ({ bid }: Offer): number => bids[bid].score ?? Number.MAX_VALUE;
    const ranked = lot.offers.toSorted((one, other) => scoreOf(one) - scoreOf(other));
    const last = ranked.findLast(({ bid }) => bids[bid].won);
    const rule = mechanism && !mechanism.network && !withTerms.has(lot) && mechanism.ruleFor(lot.id);
    for (const offer of ranked.filter(({ bid }) => !bids[bid].won)) {
      const isBehind = last && bids[offer.bid].reason === 'outscored' && scoreOf(last) < scoreOf(offer);
      causes.set(offer.bid, {
        ...(isBehind && { cause: edgeOf(bids[last.bid], bids[offer.bid]), lostTo: last.bid }),
        ...(rule &&
          budget.offersLeft > 0 && { winsUpTo: highestWinning(lot, offer, rule, settings, budget) }),
      });
    }
  }
  return causes;
}

function highestWinning(
  lot: Lot,
  offer: Offer,
  rule: RankingRule,
  settings: ProcurementSettings,
  budget: { offersLeft: number },
): number | null {
  const quotedMicros = offer.priceMicros;
  const loses = (priceMicros: number): boolean => {
    budget.offersLeft -= lot.offers.length;
    offer.priceMicros = priceMicros;
    weighPoints(lot, settings);
    awardByRank(lot, { ...rule, pays: 'bid' });
    offer.priceMicros = quotedMicros;
    return offer.quantity === 0;
  };
  const losingMicros = lowestPassing(-1, Math.min(Math.ceil(quotedMicros), lot.capMicros + 1), loses);
  return losingMicros === 0 ? null : fromMicros(losingMicros - 1);
}
