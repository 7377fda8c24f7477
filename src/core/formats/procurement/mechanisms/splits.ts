/** The cheapest ways to split one lot among suppliers, found by branch and bound. Costs are in micros. */
import { sum } from '../../../base/statistics.js';
import { type LimitedLot, type Quote, unitsOnOffer } from './linked-lots.js';

export interface Split {
  units: [Quote, number][];
  bidders: string[];
  /** Quotes, attributes and unfilled units, without suppliers' charges. */
  costMicros: number;
  isFull: boolean;
}

export interface Splits {
  lot: LimitedLot;
  /** Cheapest first. */
  listed: Split[];
  /** Any other split costs at least this, or is no cheaper than a listed one with only some of its suppliers. */
  unlistedMicros: number;
}

/** The tender is awarded without splits instead. */
export class SplitsFailed extends Error {}

/** A lot that needs more orders than this has too many splits to list. */
const ORDERS_MAX = 8;

/** One tier of a quote, with its attributes in the price. */
interface Order {
  quote: Quote;
  from: number;
  to: number;
  unitMicros: number;
  fixedMicros: number;
  /** For a unit of its largest order, which no smaller one beats. */
  meanMicros: number;
}

function ordersOf(quotes: Quote[]): Order[] {
  const orders = quotes.flatMap((quote) =>
    quote.tiers.map(({ from, to, priceMicros, fixedMicros }) => {
      const unitMicros = priceMicros + Math.round(quote.offer.qualityMicros);
      return { quote, from, to, unitMicros, fixedMicros, meanMicros: unitMicros + fixedMicros / to };
    }),
  );
  return orders.sort((first, second) => first.meanMicros - second.meanMicros);
}

/**
 * Gives each order its minimum, and further units from the cheapest up, unless they cost less elsewhere. `orders` ascend
 * by price. Infinity if they cannot make up the quantity.
 */
function costOf(orders: Order[], quantity: number, elsewhereMicros: number, units?: Split['units']): number {
  let left = quantity;
  for (const { from } of orders) left -= from;
  if (left < 0) return Infinity;
  let totalMicros = 0;
  for (const { quote, from, to, unitMicros, fixedMicros } of orders) {
    const more = unitMicros <= elsewhereMicros ? Math.min(left, to - from) : 0;
    left -= more;
    totalMicros += fixedMicros + unitMicros * (from + more);
    units?.push([quote, from + more]);
  }
  return left > 0 ? totalMicros + left * elsewhereMicros : totalMicros;
}

/** No split uses a package. Where quotes are paid, a split buys every unit on offer. `budget` is shared by the lots of a tender. */
export function cheapestSplits(
  lot: LimitedLot,
  quotes: Quote[],
  { count, paysThreshold, budget }: { count: number; paysThreshold: boolean; budget: { steps: number } },
): Splits {
  const orders = ordersOf(quotes.filter(({ offer }) => !offer.package));
  const quantity = paysThreshold ? lot.quantity : unitsOnOffer(lot, quotes);
  const unfilledMicros = paysThreshold ? lot.unfilledMicros : Infinity;
  let found = new Map<string, Split>();
  let unlistedMicros = Infinity;

  const trim = (): void => {
    const sorted = [...found].sort(([, first], [, second]) => first.costMicros - second.costMicros);
    unlistedMicros = sorted.at(count)?.[1].costMicros ?? unlistedMicros;
    found = new Map(sorted.slice(0, count));
  };
  const note = (chosen: Order[], bidders: string[], costMicros: number): void => {
    const key = JSON.stringify(bidders.toSorted());
    if (costMicros >= (found.get(key)?.costMicros ?? Infinity)) return;
    if (chosen.some((_, at) => costOf(chosen.toSpliced(at, 1), quantity, unfilledMicros) <= costMicros))
      return;
    const units: Split['units'] = [];
    costOf(chosen, quantity, unfilledMicros, units);
    found.set(key, { units, bidders, costMicros, isFull: sum(units.map(([, own]) => own)) === quantity });
    if (found.size > 2 * count) trim();
  };
  /** `subsetMicros` is the least that some of the chosen orders cost alone. */
  const extend = (chosen: Order[], next: number, subsetMicros: number): void => {
    if (--budget.steps < 0 || chosen.length > ORDERS_MAX) throw new SplitsFailed();
    const bidders = [...new Set(chosen.map(({ quote }) => quote.offer.bidder))];
    if (bidders.length > lot.suppliersMax) return;
    const costMicros = costOf(chosen, quantity, unfilledMicros);
    if (costMicros < Math.min(subsetMicros, unlistedMicros)) note(chosen, bidders, costMicros);
    const toBeatMicros = Math.min(costMicros, subsetMicros);
    for (let at = next; at < orders.length; at++) {
      const order = orders[at];
      const boundMicros = costOf(chosen, quantity, Math.min(order.meanMicros, unfilledMicros));
      if (boundMicros >= Math.min(toBeatMicros, unlistedMicros)) return;
      if (chosen.some(({ quote }) => quote === order.quote)) continue;
      const larger = [...chosen, order].sort((first, second) => first.unitMicros - second.unitMicros);
      extend(larger, at + 1, toBeatMicros);
    }
  };
  extend([], 0, Infinity);
  trim();
  return { lot, listed: [...found.values()], unlistedMicros };
}
