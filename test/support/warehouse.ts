// Rebuilds reports from the topics, by the rules in docs/kafka.md and with none of the service's code.
import { isDeepStrictEqual } from 'node:util';
import { DateTime } from 'luxon';

export const BOOK_TOPICS = ['auction-results', 'charges', 'recorded-events'] as const;
type Topic = (typeof BOOK_TOPICS)[number];

export function toNanos(amount: string) {
  const [whole, fraction = ''] = amount.split('.');
  return BigInt(whole + fraction.padEnd(9, '0'));
}

const exact = new Intl.NumberFormat('en', { maximumFractionDigits: 9, useGrouping: false });

export function sumOf(amounts: string[]) {
  return exact.format(`${amounts.reduce((total, amount) => total + toNanos(amount), 0n)}e-9` as never);
}

/** Time zones are slow, and a long run asks about each charge once for every month. */
const months = new Map<string, string>();

export function monthOf({ at, timeZone }: { at: string; timeZone: string }) {
  const key = at + timeZone;
  if (!months.has(key)) months.set(key, DateTime.fromISO(at, { zone: timeZone }).toFormat('yyyy-MM'));
  return months.get(key)!;
}

const totalOf = (charges: any[]) => sumOf(charges.map(({ amount }) => amount));

function amountsOf(charges: any[]) {
  const billed = charges.filter(({ type }) => type !== 'void' && type !== 'refund');
  return {
    billedWins: billed.length,
    charged: totalOf(billed),
    voided: totalOf(charges.filter(({ type }) => type === 'void')),
    refunded: totalOf(charges.filter(({ type }) => type === 'refund')),
  };
}

/** One market's messages, each kept once. */
export class Warehouse {
  readonly byId = { 'auction-results': new Map(), charges: new Map(), 'recorded-events': new Map() };
  /** The ids that came again with other content. */
  readonly clashes = new Set<string>();

  constructor(private readonly market: string) {}

  take(topic: Topic, values: any[]) {
    for (const value of values.filter(({ market }) => market === this.market)) {
      const first = this.byId[topic].get(value.id);
      if (!first) this.byId[topic].set(value.id, value);
      else if (!isDeepStrictEqual(first, value)) this.clashes.add(`${topic} ${value.id}`);
    }
  }

  get auctions(): any[] {
    return [...this.byId['auction-results'].values()].filter(({ test }) => !test);
  }

  get charges(): any[] {
    return [...this.byId.charges.values()];
  }

  get events(): any[] {
    return [...this.byId['recorded-events'].values()];
  }

  statement(bidder: string, month: string) {
    const charges = this.charges.filter((charge) => charge.bidder === bidder && monthOf(charge) === month);
    const prepaid = totalOf(charges.filter((charge) => charge.prepaid));
    const due = totalOf(charges.filter((charge) => !charge.prepaid));
    return { bidder, ...amountsOf(charges), total: totalOf(charges), prepaid, due };
  }

  /** The rows of a report by bidder, seat, publisher or deal, by name. */
  rows(by: string) {
    const { auctions, charges } = this;
    const bids = auctions.flatMap(({ request, bidCounts = request.bids, publisher }) =>
      bidCounts.map((bid) => ({ bids: 1, ...bid, publisher })),
    );
    const wins = auctions.flatMap(({ winners, wins: details, publisher }) =>
      winners.map((winner, at) => ({ ...winner, ...details[at], publisher })),
    );
    const rowOf = (name: string | undefined) => {
      const [ownBids, ownWins, ownCharges] = [bids, wins, charges].map((all) =>
        all.filter((one) => one[by] === name),
      );
      const bidCount = ownBids.reduce((count, bid) => count + bid.bids, 0);
      const paidMicros = ownWins.reduce((total, { payment }) => total + Math.round(payment * 1e6), 0);
      const offered = auctions.filter(({ publisher }) => publisher === name);
      const payouts = name === undefined ? [] : ownCharges.map(({ amount, payout = amount }) => payout);
      const negated = (amount: string) => `-${amount}`.replace('--', '');
      return {
        [by]: name ?? null,
        billedRevenue: totalOf(ownCharges),
        clearedRevenue: sumOf(ownWins.map(({ cost }) => cost)),
        bids: bidCount,
        wins: ownWins.length,
        winRate: ownWins.length / bidCount,
        meanPrice: ownWins.length > 0 ? Math.round(paidMicros / ownWins.length) / 1e6 : null,
        ...amountsOf(ownCharges),
        ...(by === 'publisher' && {
          payout: sumOf(payouts),
          margin: sumOf([totalOf(ownCharges), negated(sumOf(payouts))]),
          auctions: offered.length,
          slots: offered.reduce((count, { slots }) => count + slots, 0),
          slotsFilled: offered.reduce((count, { slotsFilled }) => count + slotsFilled, 0),
        }),
      };
    };
    return keyedBy(by, [...new Set(bids.map((bid) => bid[by]))].map(rowOf));
  }

  /** A report's figures for some auctions and charges. A charge is tested with its own time and its auction's facts. */
  figures(isIncluded: (message: any) => boolean = () => true) {
    const auctions = this.auctions.filter(isIncluded);
    const results = this.byId['auction-results'];
    return {
      auctions: auctions.length,
      sold: auctions.filter(({ winners }) => winners.length > 0).length,
      holdoutAuctions: auctions.filter(({ holdout }) => holdout).length,
      clearedRevenue: sumOf(auctions.flatMap(({ wins }) => wins.map(({ cost }) => cost))),
      billedRevenue: totalOf(
        this.charges.filter(({ auction, at }) => isIncluded({ ...results.get(auction), at })),
      ),
    };
  }
}

export function keyedBy(field: string, rows: any[]) {
  return Object.fromEntries(rows.map((row) => [row[field], row]));
}
