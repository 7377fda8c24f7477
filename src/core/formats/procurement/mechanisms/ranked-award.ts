import { tieRank } from '../../../base/hash.js';
import { type CostCurve, virtualCost } from './cost-curve.js';
import { type Lot, type Offer, roundScore } from './lots.js';

/** A mechanism that fills capacities in order of score. */
export interface RankingRule {
  curve: CostCurve;
  weighsQuality: boolean;
  /** `threshold` is the highest price at which the supplier would still have got the unit. */
  pays: 'capped-threshold' | 'threshold' | 'bid';
}

/** Some units of an award at one price, and the rival that set it. Without one, it is the highest price allowed. */
export type OnTranche = (
  winner: Offer,
  quantity: number,
  unitPriceMicros: number,
  rival: Offer | undefined,
) => void;

function winsTie(lot: Lot, offer: Offer, rival: Offer): boolean {
  if (offer.qualityMicros !== rival.qualityMicros) return offer.qualityMicros < rival.qualityMicros;
  if (offer.bidder === rival.bidder)
    return (offer.priceMicros - rival.priceMicros || offer.bid - rival.bid) < 0;
  const lead = tieRank(lot.auctionId, rival.bidder) - tieRank(lot.auctionId, offer.bidder);
  return lead === 0 ? offer.bidder < rival.bidder : lead > 0;
}

/** What is added to the curve's virtual cost to make the score. */
function offsetMicros({ curve, weighsQuality }: RankingRule, offer: Offer): number {
  return (curve.qualitySlope + Number(weighsQuality)) * offer.qualityMicros;
}

/** The highest price at which the offer still ranks before the rival. */
function thresholdMicros(lot: Lot, rule: RankingRule, offer: Offer, rival: Offer): number {
  const { tops, scores, slopes, tailSlope, qualitySlope } = rule.curve;
  const offset = offsetMicros(rule, offer);
  let [beaten, high] = [0, tops.length];
  while (beaten < high) {
    const middle = (beaten + high) >>> 1;
    const score = roundScore(scores[middle] + offset);
    if (score < rival.scoreMicros || (score === rival.scoreMicros && winsTie(lot, offer, rival)))
      beaten = middle + 1;
    else high = middle;
  }
  const target = rival.scoreMicros - offset;
  let price = beaten > 0 ? tops[beaten - 1] : -Infinity;
  if (beaten === tops.length) price += (target - scores[beaten - 1]) / tailSlope;
  else if (slopes[beaten] > 0)
    price = Math.max(price, tops[beaten] - (scores[beaten] - target) / slopes[beaten]);
  return Math.max(offer.priceMicros, price + qualitySlope * offer.qualityMicros);
}

/** Awards the lot in place, and returns its winners, best first. Work grows with the suppliers, not the units. */
export function awardByRank(lot: Lot, rule: RankingRule, onTranche?: OnTranche): Offer[] {
  const ranked: Offer[] = [];
  for (const offer of lot.offers) {
    offer.quantity = offer.paymentMicros = 0;
    if (offer.priceMicros > lot.capMicros) continue;
    const price = offer.priceMicros - rule.curve.qualitySlope * offer.qualityMicros;
    offer.scoreMicros = roundScore(virtualCost(rule.curve, price) + offsetMicros(rule, offer));
    ranked.push(offer);
  }
  ranked.sort((first, second) => {
    if (first.scoreMicros !== second.scoreMicros) return first.scoreMicros < second.scoreMicros ? -1 : 1;
    return winsTie(lot, first, second) ? -1 : 1;
  });
  let winnerCount = 0;
  for (let left = lot.quantity; left > 0 && winnerCount < ranked.length; winnerCount++)
    left -= ranked[winnerCount].quantity = Math.min(left, ranked[winnerCount].capacity);

  // A bidder with several winning bids displaces each rival unit only once.
  const unitsPriced = new Map<string, number>();
  for (let place = winnerCount - 1; place >= 0; place--) {
    const winner = ranked[place];
    if (rule.pays === 'bid') {
      winner.paymentMicros = winner.quantity * winner.priceMicros;
      continue;
    }
    const skipped = unitsPriced.get(winner.bidder) ?? 0;
    unitsPriced.set(winner.bidder, skipped + winner.quantity);
    winner.paymentMicros = pay({ lot, rule, ranked, winnerCount, onTranche }, winner, skipped);
  }
  ranked.length = winnerCount;
  return ranked;
}

interface Standings {
  lot: Lot;
  rule: RankingRule;
  ranked: Offer[];
  winnerCount: number;
  onTranche?: OnTranche;
}

/** Each unit is paid its threshold against the rival unit that would take its place. */
function pay(
  { lot, rule, ranked, winnerCount, onTranche }: Standings,
  winner: Offer,
  skipped: number,
): number {
  let left = winner.quantity;
  let toSkip = skipped;
  let paymentMicros = 0;
  for (let place = winnerCount - 1; left > 0 && place < ranked.length; place++) {
    const rival = ranked[place];
    if (rival.bidder === winner.bidder) continue;
    const spare = rival.capacity - rival.quantity;
    const quantity = Math.min(left, spare - toSkip);
    toSkip = Math.max(0, toSkip - spare);
    if (quantity <= 0) continue;
    const priceMicros = thresholdMicros(lot, rule, winner, rival);
    if (rule.pays === 'capped-threshold' && priceMicros > lot.capMicros) break;
    onTranche?.(winner, quantity, priceMicros, rival);
    paymentMicros += quantity * priceMicros;
    left -= quantity;
  }
  if (left > 0) onTranche?.(winner, left, lot.capMicros, undefined);
  return Math.round(paymentMicros + left * lot.capMicros);
}
