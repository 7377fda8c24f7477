/** Awards linked lots at the least cost, and pays each supplier its quotes or its VCG payment. */
import { sum } from '../../../base/statistics.js';
import { AwardProgram, groupedBy } from './award-program.js';
import {
  type Award,
  costOfAward,
  costOfQuote,
  headroomMicros,
  type LinkedLots,
  type Quote,
} from './linked-lots.js';
import { Solver, type TimeLimit, unproven } from './solver.js';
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

/** No solution is trusted until it has been checked and priced in whole numbers. */
function verified(linked: LinkedLots, program: AwardProgram, values: number[] | undefined): [Award, bigint] {
  const award = values && program.awardOf(values);
  const cost = award && costOfAward(linked, award);
  if (cost === undefined) throw unproven("the solver's answer does not hold in whole units");
  return [award!, cost];
}

/** The cheapest of the awards that buy the most units. */
function fullestAward(linked: LinkedLots, limit: TimeLimit): Award {
  const solve = (program: AwardProgram): number[] | undefined =>
    Solver.with(program, limit, (solver) => solver.minimum());
  const full = new AwardProgram(linked, (lot, quotes) =>
    Math.min(lot.quantity, sum(quotes.map(({ tiers }) => tiers.at(-1)!.to))),
  );
  const values = solve(full);
  if (values) return verified(linked, full, values)[0];

  const [most, cheapest] = [new AwardProgram(linked), new AwardProgram(linked)];
  const units = most.unitsOf(linked.quotes);
  most.costs.fill(0);
  for (const [column, count] of units) most.costs[column] = -count;
  cheapest.addRow(units, Infinity, sum([...verified(linked, most, solve(most))[0].values()]));
  return verified(linked, cheapest, solve(cheapest))[0];
}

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
  return award;
}

function thresholdAward(linked: LinkedLots, limit: TimeLimit, { savings, setByCap }: Settlement): Award {
  const program = new AwardProgram(linked);
  return Solver.with(program, limit, (solver) => {
    const [best, cost] = verified(linked, program, solver.minimum());
    const award = toppedUp(linked, best, cost);
    const units = unitsByLot(award);
    for (const [bidder, won] of groupedBy(award.keys(), bidderOf)) {
      const [without, costWithout] = verified(linked, program, solver.minimum(program.columnsOf(bidder)));
      const rest = new Map([...award].filter(([{ offer }]) => offer.bidder !== bidder));
      if (costWithout < cost || costWithout > costOfAward(linked, rest)!)
        throw unproven('the solver contradicted itself');
      savings.push([bidder, Number(costWithout - cost)]);
      const unitsWithout = unitsByLot(without);
      for (const { lot, offer } of won)
        if ((unitsWithout.get(lot) ?? 0) < units.get(lot)!) setByCap.push(offer.bid);
    }
    return award;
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
  const settlement: Settlement = { savings: [], setByCap: [], ties: [] };
  if (linked.quotes.length === 0) return settlement;
  const award = linked.paysThreshold
    ? thresholdAward(linked, limit, settlement)
    : fullestAward(linked, limit);
  const savings = new Map(settlement.savings);
  for (const [bidder, won] of groupedBy(award.keys(), bidderOf))
    pay(award, won, BigInt(linked.chargesMicros.get(bidder) ?? 0) + BigInt(savings.get(bidder) ?? 0));
  return { ...settlement, ties: tiesOf(linked, award) };
}
