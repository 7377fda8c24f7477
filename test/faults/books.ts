import { isDeepStrictEqual } from 'node:util';
import { addToGroup } from '../../src/core/base/groups.js';
import { BOOK_TOPICS, keyedBy, monthOf, sumOf, toNanos, Warehouse } from '../support/warehouse.js';

export interface BookMarket {
  name: string;
  settings: {
    priceUnit: 'sale' | 'click' | 'thousand';
    timeZone: string;
    clock?: string;
    tokenDays?: number;
  };
}

export const BOOK_MARKETS: BookMarket[] = [
  { name: 'sales', settings: { priceUnit: 'sale', timeZone: 'UTC' } },
  { name: 'clicks', settings: { priceUnit: 'click', timeZone: 'Asia/Kolkata' } },
  {
    name: 'months',
    settings: {
      priceUnit: 'thousand',
      timeZone: 'America/New_York',
      clock: '2031-01-30T00:00:00Z',
      tokenDays: 366,
    },
  },
];

const BILLED_BY = { sale: 'sale', click: 'click', thousand: 'impression' };

export interface Win {
  auction: string;
  bidder: string;
  token?: string;
}

export interface SentEvent {
  id: string;
  type: string;
  amount?: number;
  win: Win;
}

/** What the service says of a market over REST. `statements` is by month. */
export interface Reported {
  charges: any[];
  report: { total: any; rows: any[] };
  statements: Map<string, any>;
}

const keyOf = ({ auction, bidder }: Win) => `${auction} ${bidder}`;

function groupBy<Item>(items: Iterable<Item>, nameOf: (item: Item) => string) {
  const groups = new Map<string, Item[]>();
  for (const item of items) addToGroup(groups, nameOf(item), item);
  return groups;
}

/** The test's own record of one market's money, to hold its books to. Events race, so no order is assumed. */
export class Books {
  readonly warehouse: Warehouse;
  readonly wins: Win[] = [];
  /** By auction id, the price that each of its winners must pay. */
  readonly prices = new Map<string, number>();
  readonly sent = new Map<string, SentEvent>();
  readonly streamedIds = new Set<string>();
  readonly deadLetters = new Map<string, any>();
  /** By event id, what its answer said. */
  readonly charged = new Map<string, string>();
  /** By month, as first read once closed. */
  readonly closed = new Map<string, unknown>();
  private readonly seenViolations = new Set<string>();

  constructor(readonly market: BookMarket) {
    this.warehouse = new Warehouse(market.name);
  }

  noteCharged(id: string, charged: string) {
    if ((this.charged.get(id) ?? charged) !== charged)
      this.seenViolations.add(`${id} was answered in two ways`);
    this.charged.set(id, charged);
  }

  noteStatements(statements: { month: string; closed: boolean }) {
    const first = this.closed.get(statements.month);
    if (!first && statements.closed) this.closed.set(statements.month, statements);
    if (first && !isDeepStrictEqual(first, statements))
      this.seenViolations.add(`${statements.month} changed after it was read as closed`);
  }

  noteTopic(topic: string, values: any[]) {
    const known = BOOK_TOPICS.find((name) => name === topic);
    if (known) return this.warehouse.take(known, values);
    for (const letter of values)
      if (letter.market === this.market.name) this.deadLetters.set(letter.id, letter);
  }

  /** Whether every event that was answered, or given to the broker, has come out on a topic. */
  hasSeenEveryEvent() {
    const recorded = new Set(this.warehouse.events.map(({ event }) => event));
    return [...this.streamedIds, ...this.charged.keys()].every(
      (id) => recorded.has(id) || this.deadLetters.has(id),
    );
  }

  violations(reported: Reported) {
    for (const statements of reported.statements.values()) this.noteStatements(statements);
    return [
      ...this.seenViolations,
      ...this.wrongCharges(reported.charges),
      ...this.disagreements(reported),
    ].map((violation) => `${this.market.name}: ${violation}`);
  }

  private *wrongCharges(charges: any[]) {
    const { priceUnit } = this.market.settings;
    const byEvent = groupBy(
      charges.filter(({ event }) => event),
      ({ event }) => event,
    );
    for (const [id, own] of byEvent) {
      const sent = this.sent.get(id);
      if (own.length > 1) yield `${id} made ${own.length} charges`;
      if (!sent || keyOf(sent.win) !== keyOf(own[0]) || sent.type !== own[0].type)
        yield `nobody sent ${id} as it is charged`;
      if (sent?.amount && Number(own[0].amount) !== -sent.amount) yield `${id} refunded ${own[0].amount}`;
    }
    for (const [id, charged] of this.charged) {
      const inBooks = byEvent.get(id)?.[0].amount ?? '0';
      if (inBooks !== charged) yield `${id} was answered as ${charged}, and the books have ${inBooks}`;
    }
    for (const { id, code } of this.deadLetters.values())
      if (this.sent.get(id)?.type !== 'refund' || code !== 'wrong-state')
        yield `${id} is a dead letter: ${code}`;

    const [chargesByWin, eventsByWin] = [groupBy(charges, keyOf), groupBy(this.warehouse.events, keyOf)];
    const wins = this.warehouse.auctions.flatMap(({ id, winners }) =>
      winners.map(({ bidder }) => ({ auction: id, bidder })),
    );
    for (const [key, [{ auction }]] of groupBy<Win>([...wins, ...this.wins, ...charges], keyOf)) {
      const own = chargesByWin.get(key) ?? [];
      const types = new Set(eventsByWin.get(key)?.map(({ type }) => type));
      const billings = own.filter(({ type }) => type !== 'void' && type !== 'refund');
      const priceNanos =
        BigInt(Math.round(this.prices.get(auction)! * 1e6)) * (priceUnit === 'thousand' ? 1n : 1000n);
      const isDue = priceUnit === 'sale' || (types.has(BILLED_BY[priceUnit]) && !types.has('void'));
      const balance = sumOf(own.map(({ amount }) => amount));
      if (billings.length > 1) yield `${key} is billed twice`;
      if (billings.length === 0 && isDue) yield `${key} is not billed`;
      if (
        billings.some(({ type, amount }) => type !== BILLED_BY[priceUnit] || toNanos(amount) !== priceNanos)
      )
        yield `${key} is billed wrongly`;
      if (balance.startsWith('-') || (types.has('void') && balance !== '0'))
        yield `${key} is left at ${balance}`;
    }
  }

  private *disagreements({ charges, report, statements }: Reported) {
    const { warehouse } = this;
    function* compare(what: string, overRest: unknown, fromTopics: unknown) {
      if (isDeepStrictEqual(overRest, fromTopics)) return;
      yield `${what} is ${JSON.stringify(overRest)}, and the topics have ${JSON.stringify(fromTopics)}`;
    }
    for (const clash of warehouse.clashes) yield `${clash} was published in two ways`;
    yield* compare('the number of charges', charges.length, warehouse.charges.length);
    for (const charge of charges) {
      const {
        version: _,
        market: __,
        currency: ___,
        timeZone: ____,
        ...published
      } = warehouse.byId.charges.get(charge.id) ?? {};
      yield* compare('a charge', charge, published);
    }
    const figures = warehouse.figures();
    yield* compare('the total', report.total, { ...report.total, ...figures });
    yield* compare(
      'what events charged',
      sumOf(charges.filter(({ event }) => event).map(({ amount }) => amount)),
      sumOf(warehouse.events.map(({ charged }) => charged)),
    );
    yield* compare('the report by bidder', keyedBy('bidder', report.rows), warehouse.rows('bidder'));
    const chargesByMonth = groupBy(warehouse.charges, monthOf);
    for (const month of new Set([...statements.keys(), ...chargesByMonth.keys()])) {
      const bidders = new Set(chargesByMonth.get(month)?.map(({ bidder }) => bidder));
      const rebuilt = [...bidders].map((bidder) => warehouse.statement(bidder, month));
      yield* compare(
        month,
        keyedBy('bidder', statements.get(month)?.statements ?? []),
        keyedBy('bidder', rebuilt),
      );
    }
  }
}
