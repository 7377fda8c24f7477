/** The award of linked lots as an integer program. Costs are in micros. */
import { type Award, groupedBy, type LimitedLot, type LinkedLots, type Quote } from './linked-lots.js';
import { Program, type Term } from './solver.js';
import { quotedMicros } from './terms.js';

/** A quote's units as a sum of columns, tier by tier. `on` is the switch of a tier that has one. */
type Columns = { units: Term[]; on?: number }[];

/** Adds a switch for each supplier that has a charge, or that counts against a limit, and returns their columns. */
export function addSupplierSwitches(program: Program, linked: LinkedLots): Map<string, number> {
  const bidders = new Set(linked.quotes.map(({ offer }) => offer.bidder));
  const isCounted = linked.suppliersMax < bidders.size;
  const switches = new Map<string, number>();
  for (const bidder of bidders) {
    const chargeMicros = linked.chargesMicros.get(bidder) ?? 0;
    if (isCounted || chargeMicros > 0) switches.set(bidder, program.addColumn(chargeMicros, 1));
  }
  if (isCounted)
    program.addRow(
      [...switches.values()].map((on) => [on, 1]),
      linked.suppliersMax,
    );
  return switches;
}

export class AwardProgram extends Program {
  private readonly columns = new Map<Quote, Columns>();
  private readonly suppliers: Map<string, number>;

  /** `unitsMinOf` gives the least that a lot must get. */
  constructor(
    private readonly linked: LinkedLots,
    unitsMinOf: (lot: LimitedLot, quotes: Quote[]) => number = () => 0,
  ) {
    super();
    const bySupplier = groupedBy(linked.quotes, ({ offer }) => offer.bidder);
    this.suppliers = addSupplierSwitches(this, linked);
    for (const [lot, quotes] of groupedBy(linked.quotes, (quote) => quote.lot)) {
      this.addLot(lot, quotes);
      const unfilled = this.addColumn(lot.unfilledMicros, lot.quantity - unitsMinOf(lot, quotes));
      this.penalties.push(unfilled);
      this.addRow([...this.unitsOf(quotes), [unfilled, 1]], lot.quantity, lot.quantity);
    }
    for (const parts of linked.packages) {
      // A part has one order, and so one column.
      const [[first], ...others] = this.unitsOf(parts);
      for (const [column] of others)
        this.addRow(
          [
            [first, 1],
            [column, -1],
          ],
          0,
          0,
        );
    }
    for (const [bidder, quotes] of bySupplier) {
      if (linked.lots.length > 1)
        this.limitUnits(quotes, linked.unitsMax, this.suppliers.get(bidder), linked.lots);
      if (!linked.paysThreshold) this.keepChargeWithinCaps(bidder, quotes);
    }
  }

  unitsOf(quotes: Quote[]): Term[] {
    return quotes.flatMap((quote) => this.columns.get(quote)!.flatMap(({ units }) => units));
  }

  columnsOf(bidder: string | undefined): number[] {
    if (bidder === undefined) return [];
    const quotes = this.linked.quotes.filter(({ offer }) => offer.bidder === bidder);
    const gate = this.suppliers.get(bidder);
    return [...this.unitsOf(quotes).map(([column]) => column), ...(gate === undefined ? [] : [gate])];
  }

  awardOf(values: number[]): Award {
    const award: Award = new Map();
    for (const quote of this.linked.quotes) {
      const quantity = this.unitsOf([quote]).reduce(
        (total, [column, units]) => total + units * values[column],
        0,
      );
      if (quantity !== 0) award.set(quote, quantity);
    }
    return award;
  }

  private addLot(lot: LimitedLot, quotes: Quote[]): void {
    const bySupplier = groupedBy(quotes, ({ offer }) => offer.bidder);
    const counted: Term[] = [];
    for (const [bidder, own] of bySupplier) {
      let gate = this.suppliers.get(bidder);
      if (lot.suppliersMax < bySupplier.size) {
        const inLot = this.addColumn(0, 1);
        this.limit([[inLot, 1]], 1, gate);
        counted.push([(gate = inLot), 1]);
      }
      for (const quote of own) this.addQuote(quote, gate);
      if (own.length > 1) this.limit(this.unitsOf(own), lot.unitsMax, gate);
    }
    if (counted.length > 0) this.addRow(counted, lot.suppliersMax);
  }

  /** A tier's switch buys its largest order, and a second column gives units back. */
  private addQuote(quote: Quote, gate: number | undefined): void {
    const { tiers } = quote;
    const offsetMicros = Math.round(quote.offer.qualityMicros);
    const [first] = tiers;
    if (tiers.length === 1 && first.from === 1 && first.fixedMicros === 0) {
      const units: Term[] = [[this.addColumn(first.priceMicros + offsetMicros, first.to), 1]];
      this.columns.set(quote, [{ units }]);
      return this.limit(units, first.to, gate);
    }
    const columns = tiers.map((tier) => {
      const on = this.addColumn(quotedMicros(tier, tier.to) + offsetMicros * tier.to, 1);
      const units: Term[] = [[on, tier.to]];
      if (tier.from < tier.to) {
        const fewer = this.addColumn(-tier.priceMicros - offsetMicros, tier.to - tier.from);
        this.limit([[fewer, 1]], tier.to - tier.from, on);
        units.push([fewer, -1]);
      }
      return { units, on };
    });
    this.columns.set(quote, columns);
    this.limit(
      columns.map(({ on }) => [on, 1]),
      1,
      gate,
    );
  }

  /** Holds a sum to `most`, and to 0 while `gate` is off. */
  private limit(terms: Term[], most: number, gate: number | undefined): void {
    if (gate !== undefined) this.addRow([...terms, [gate, -most]], 0);
    else if (terms.length > 1 || this.uppers[terms[0][0]] * terms[0][1] > most) this.addRow(terms, most);
  }

  private limitUnits(quotes: Quote[], most: number, gate: number | undefined, lots: LimitedLot[]): void {
    if (most < lots.reduce((total, { quantity }) => total + quantity, 0))
      this.limit(this.unitsOf(quotes), most, gate);
  }

  /** Where every unit is bought that can be, nothing else would stop a supplier from hiding any price in its charge. */
  private keepChargeWithinCaps(bidder: string, quotes: Quote[]): void {
    const chargeMicros = this.linked.chargesMicros.get(bidder);
    if (!chargeMicros) return;
    const terms: Term[] = [];
    let canExceed = false;
    for (const quote of quotes) {
      for (const [at, { units, on }] of this.columns.get(quote)!.entries()) {
        const { from, priceMicros, fixedMicros } = quote.tiers[at];
        // Room beyond what covers the charge at the smallest order changes nothing, and would only spoil the scaling.
        const enoughMicros = (chargeMicros + fixedMicros) / from;
        const roomMicros = Math.min(quote.lot.capMicros - priceMicros, enoughMicros);
        canExceed ||= roomMicros < enoughMicros;
        for (const [column, count] of units)
          terms.push([column, ((column === on ? fixedMicros : 0) - roomMicros * count) / chargeMicros]);
      }
    }
    if (canExceed) this.addRow([...terms, [this.suppliers.get(bidder)!, 1]], 0);
  }
}
