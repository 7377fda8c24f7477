/** Awards linked lots at the least cost, and pays each supplier its quotes or its VCG payment. */
import {
  type Award,
  costOfAward,
  costOfQuote,
  groupedBy,
  headroomMicros,
  type LinkedLots,
  type Quote,
  withPackages,
} from './linked-lots.js';
import { fullestAward, type Optimum, withOptima } from './optima.js';
import { type TimeLimit, unproven } from './solver.js';
import { quotedMicros, tierAt } from './terms.js';

export interface Settlement {
  /** By how much the best award without each winner costs more, in micros. Empty where quotes are paid. */
  savings: [bidder: string, micros: number][];
  /** Winning bids of which the best award without their supplier leaves units unfilled. */
  setByCap: number[];
  /** A bid that lost, and a winning bid that it could replace at the same cost. */
  ties: [loser: number, winner: number][];
}

const bidderOf = ({ offer }: Quote): string => offer.bidder;

function unitsByLot(award: Award): Map<Quote['lot'], number> {
  const units = new Map<Quote['lot'], number>();
  for (const [{ lot }, quantity] of award) units.set(lot, (units.get(lot) ?? 0) + quantity);
  return units;
}

/** A unit at exactly the cap costs the same as one left unfilled, and is bought. */
function toppedUp(linked: LinkedLots, best: Award, cost: bigint): Award {
  let [award, units] = [best, unitsByLot(best)];
  for (const quote of linked.quotes) {
    const [held, left] = [award.get(quote) ?? 0, quote.lot.quantity - (units.get(quote.lot) ?? 0)];
    const quantity = Math.min(held + left, quote.tiers.at(-1)!.to);
    if (quantity === held || costOfQuote(quote, quantity) !== (costOfQuote(quote, held) ?? 0n)) continue;
    const larger = new Map(award).set(quote, quantity);
    if (costOfAward(linked, larger) === cost) [award, units] = [larger, unitsByLot(larger)];
  }
  for (const parts of linked.packages) {
    if (parts.reduce((total, part) => total + costOfQuote(part, part.offer.capacity)!, 0n) !== 0n) continue;
    const larger = new Map([...award, ...parts.map((part) => [part, part.offer.capacity] as const)]);
    if (costOfAward(linked, larger) === cost) award = larger;
  }
  return award;
}

/**
 * A plain quote with better attributes than the cap is the price of would be paid more than the cap by VCG. So its
 * supplier is measured against an award in which that quote asks the cap, as in a lot filled by rank. Undefined for a
 * supplier that has no such quote.
 */
function atTheCap(linked: LinkedLots, bidder: string): LinkedLots | undefined {
  const beatsUnfilled = ({ lot, offsetMicros }: Quote): boolean => lot.capMicros + offsetMicros < 0;
  if (!linked.quotes.some((quote) => bidderOf(quote) === bidder && beatsUnfilled(quote))) return undefined;
  const quotes = linked.quotes.flatMap((quote) => {
    if (bidderOf(quote) !== bidder) return quote;
    const tiers = [{ ...quote.tiers[0], priceMicros: quote.lot.capMicros }];
    return beatsUnfilled(quote) ? { ...quote, tiers } : [];
  });
  return { ...linked, ...withPackages(quotes) };
}

const ofRivals = (award: Award, bidder: string): Award =>
  new Map([...award].filter(([quote]) => bidderOf(quote) !== bidder));

type Awarded = Omit<Settlement, 'ties'> & { award: Award };

function thresholdAward(linked: LinkedLots, limit: TimeLimit): Awarded {
  return withOptima(linked, limit, (optima) => {
    const [[best, cost]] = optima([undefined]);
    const award = toppedUp(linked, best, cost);
    const [units, winners] = [unitsByLot(award), groupedBy(award.keys(), bidderOf)];
    const benchmarks = new Map<string, Optimum>();
    for (const bidder of winners.keys()) {
      const capped = atTheCap(linked, bidder);
      if (capped)
        benchmarks.set(
          bidder,
          withOptima(capped, limit, (own) => own([undefined])[0]),
        );
    }
    const absentees = [...winners.keys()].filter((bidder) => !benchmarks.has(bidder));
    for (const [at, optimum] of optima(absentees).entries()) benchmarks.set(absentees[at], optimum);

    const awarded: Awarded = { award, savings: [], setByCap: [] };
    for (const [bidder, won] of winners) {
      const [without, costWithout] = benchmarks.get(bidder)!;
      if (costWithout < cost || costWithout > costOfAward(linked, ofRivals(award, bidder))!)
        throw unproven('the solver contradicted itself');
      awarded.savings.push([bidder, Number(costWithout - cost)]);
      const unitsWithout = unitsByLot(ofRivals(without, bidder));
      for (const { lot, offer } of won)
        if ((unitsWithout.get(lot) ?? 0) < units.get(lot)!) awarded.setByCap.push(offer.bid);
    }
    return awarded;
  });
}

/** What a supplier is owed beyond its orders is spread by their room under the caps, so that none exceeds its own. */
function pay(award: Award, won: Quote[], extraMicros: bigint): void {
  let left = extraMicros;
  let room = won.reduce((total, quote) => total + headroomMicros(quote, award.get(quote)!), 0n);
  for (const quote of won) {
    const quantity = award.get(quote)!;
    const own = headroomMicros(quote, quantity);
    const part = own === room ? left : (left * own) / room;
    [left, room] = [left - part, room - own];
    quote.offer.quantity = quantity;
    quote.offer.paymentMicros = quotedMicros(tierAt(quote.tiers, quantity)!, quantity) + Number(part);
  }
}

/** Tries each losing quote in the place of a winning one, and each losing supplier in the place of all of a winner's. */
function tiesOf(linked: LinkedLots, award: Award): Settlement['ties'] {
  const cost = costOfAward(linked, award);
  const [winnersByLot, won] = [groupedBy(award.keys(), ({ lot }) => lot), groupedBy(award.keys(), bidderOf)];
  const chargeOf = (quote: Quote): bigint => BigInt(linked.chargesMicros.get(bidderOf(quote)) ?? 0);
  const ties: Settlement['ties'] = [];
  const tryTie = (losers: (Quote | undefined)[], winners: Quote[], movesCharge: boolean): boolean => {
    let difference = 0n;
    for (const [at, loser] of losers.entries()) {
      const quantity = award.get(winners[at])!;
      const own = loser && costOfQuote(loser, quantity);
      if (own === undefined) return false;
      difference += own - costOfQuote(winners[at], quantity)!;
    }
    if (difference !== (movesCharge ? chargeOf(winners[0]) - chargeOf(losers[0]!) : 0n)) return false;
    const swapped: Award = new Map(
      [...award].map(([quote, units]) => [losers[winners.indexOf(quote)] ?? quote, units]),
    );
    if (swapped.size < award.size || costOfAward(linked, swapped) !== cost) return false;
    for (const [at, { offer }] of winners.entries()) ties.push([losers[at]!.offer.bid, offer.bid]);
    return true;
  };
  for (const [bidder, quotes] of groupedBy(linked.quotes, bidderOf)) {
    const byLot = new Map(quotes.map((quote) => [quote.lot, quote]));
    const replaces = (winners: Quote[]): boolean =>
      tryTie(
        winners.map(({ lot }) => byLot.get(lot)),
        winners,
        true,
      );
    if (!won.has(bidder) && [...won.values()].some(replaces)) continue;
    for (const loser of quotes.filter((quote) => !award.has(quote)))
      winnersByLot
        .get(loser.lot)
        ?.some((rival) => bidderOf(rival) !== bidder && tryTie([loser], [rival], false));
  }
  return ties;
}

/** Awards the lots in place. */
export function awardAtLeastCost(linked: LinkedLots, limit: TimeLimit): Settlement {
  if (linked.quotes.length === 0) return { savings: [], setByCap: [], ties: [] };
  const { award, ...settlement }: Awarded = linked.paysThreshold
    ? thresholdAward(linked, limit)
    : { award: fullestAward(linked, limit), savings: [], setByCap: [] };
  const savings = new Map(settlement.savings);
  for (const [bidder, won] of groupedBy(award.keys(), bidderOf))
    pay(award, won, BigInt(linked.chargesMicros.get(bidder) ?? 0) + BigInt(savings.get(bidder) ?? 0));
  return { ...settlement, ties: tiesOf(linked, award) };
}
