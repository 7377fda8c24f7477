import { tieRank } from '../../../base/hash.js';
import { type CostCurve, virtualCost } from './cost-curve.js';
import { type Lot, type Offer, roundScore } from './lots.js';
import { firstFailing, SpareUnits } from './spare-units.js';

/** Further rivals of one winner are recorded together, so that a trace grows no faster than its auction. */
export const RIVALS_NAMED_MAX = 8;
/** If every winner walked past every loser, the time would grow with the square of the bids. */
const PLACES_WALKED_MAX = 32;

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

/** How many of the curve's pieces the offer could lie in and still rank before the rival. */
function piecesBeaten(lot: Lot, rule: RankingRule, offer: Offer, rival: Offer): number {
  const { scores } = rule.curve;
  const offset = offsetMicros(rule, offer);
  return firstFailing(0, scores.length, (piece) => {
    const score = roundScore(scores[piece] + offset);
    return score < rival.scoreMicros || (score === rival.scoreMicros && winsTie(lot, offer, rival));
  });
}

/** The highest price at which the offer still ranks before a rival that has this score, and so many pieces beaten. */
function thresholdMicros(rule: RankingRule, offer: Offer, beaten: number, rivalScoreMicros: number): number {
  const { tops, scores, slopes, tailSlope, qualitySlope } = rule.curve;
  const target = rivalScoreMicros - offsetMicros(rule, offer);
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

  const standings = { lot, rule, ranked, winnerCount, onTranche };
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
    winner.paymentMicros = pay(standings, winner, skipped);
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
  spare?: SpareUnits;
}

/** Each unit is paid its threshold against the rival unit that would take its place. */
function pay(standings: Standings, winner: Offer, skipped: number): number {
  const { lot, rule, ranked, winnerCount, onTranche } = standings;
  let left = winner.quantity;
  let toSkip = skipped;
  let paymentMicros = 0;
  for (let place = winnerCount - 1; left > 0 && place < ranked.length; place++) {
    if (place === winnerCount + PLACES_WALKED_MAX) {
      const far = payFarRivals(standings, winner, skipped + winner.quantity - left, left);
      paymentMicros += far.paymentMicros;
      left -= far.quantity;
      break;
    }
    const rival = ranked[place];
    if (rival.bidder === winner.bidder) continue;
    const spare = rival.capacity - rival.quantity;
    const quantity = Math.min(left, spare - toSkip);
    toSkip = Math.max(0, toSkip - spare);
    if (quantity <= 0) continue;
    const priceMicros = thresholdMicros(
      rule,
      winner,
      piecesBeaten(lot, rule, winner, rival),
      rival.scoreMicros,
    );
    if (rule.pays === 'capped-threshold' && priceMicros > lot.capMicros) break;
    onTranche?.(winner, quantity, priceMicros, rival);
    paymentMicros += quantity * priceMicros;
    left -= quantity;
  }
  if (left > 0) onTranche?.(winner, left, lot.capMicros, undefined);
  return Math.round(paymentMicros + left * lot.capMicros);
}

/**
 * Goes on where `pay` leaves off, for `wanted` of the rivals' spare units after the first `skipped`. Over a run of
 * rivals in which the threshold is linear in their score, their mean score gives the mean threshold.
 */
function payFarRivals(
  standings: Standings,
  winner: Offer,
  skipped: number,
  wanted: number,
): { quantity: number; paymentMicros: number } {
  const { lot, rule, ranked, winnerCount, onTranche } = standings;
  const spare = (standings.spare ??= new SpareUnits(ranked.slice(winnerCount - 1)));
  const { losers } = spare;
  const unitsBefore = (place: number): number => spare.unitsBefore(place, winner.bidder);
  const limitMicros = rule.pays === 'capped-threshold' ? lot.capMicros : Infinity;
  let [unit, paymentMicros] = [skipped, 0];
  for (let tranches = 0; unit < skipped + wanted; tranches++) {
    const first = firstFailing(0, losers.length, (place) => unitsBefore(place + 1) <= unit);
    if (first === losers.length) break;
    const beaten = piecesBeaten(lot, rule, winner, losers[first]);
    const priceAt = (scoreMicros: number): number => thresholdMicros(rule, winner, beaten, scoreMicros);
    // The threshold stands still at its least for that piece, and then rises.
    const isLeast = (place: number): boolean => priceAt(losers[place].scoreMicros) === priceAt(-Infinity);
    if (priceAt(losers[first].scoreMicros) > limitMicros) break;
    const isInRun = (place: number): boolean =>
      unitsBefore(place + 1) <= skipped + wanted &&
      piecesBeaten(lot, rule, winner, losers[place]) === beaten &&
      isLeast(place) === isLeast(first) &&
      priceAt(losers[place].scoreMicros) <= limitMicros;
    const end = tranches > RIVALS_NAMED_MAX ? firstFailing(first + 1, losers.length, isInRun) : first + 1;
    const quantity = Math.min(unitsBefore(end), skipped + wanted) - unit;
    const priceMicros = priceAt(
      end === first + 1 ? losers[first].scoreMicros : spare.meanScoreMicros(first, end, winner.bidder),
    );
    onTranche?.(winner, quantity, priceMicros, losers[first]);
    paymentMicros += quantity * priceMicros;
    unit += quantity;
  }
  return { quantity: unit - skipped, paymentMicros };
}
