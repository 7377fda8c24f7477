import { hash } from 'node:crypto';
import { priceNanos } from '../../core/billing/billing.js';
import { netOf } from '../../core/billing/revenue-share.js';
import type { BaseRequest } from '../../core/contracts/format.js';
import { hexInt8Array, int4Array, textArray } from '../../platform/database/binary-arrays.js';
import { holdLock } from '../../platform/database/locks.js';
import type { Queries } from '../../platform/database/sql.js';
import type { PlacedAuction } from '../journal/auction-records.js';
import type { Charge } from '../journal/charge-records.js';
import { Calendar } from '../markets/calendar.js';

/** Who made a bid: a bidder, a bidder with its seat and deal, or a campaign by its number. Bids are not counted by item. */
export type Bidding = string | [bidder: string, seat: string | null, deal: string | null] | number;

/** Campaigns' bids are the request's last. */
export function biddingsOf({ bids }: BaseRequest, campaignNumbers?: number[]): Bidding[] {
  const sent = campaignNumbers ? bids.slice(0, bids.length - campaignNumbers.length) : bids;
  const biddings = sent.map(({ bidder, seat, deal }): Bidding =>
    (seat ?? deal) === undefined ? bidder : [bidder, seat ?? null, deal ?? null],
  );
  return campaignNumbers ? biddings.concat(campaignNumbers) : biddings;
}

type Name = string | null | undefined;

/** How `party_totals` holds a name. */
export function storedName(name: Name): string {
  return name === null || name === undefined ? '' : JSON.stringify(name);
}

export function nameFromStored(stored: string): string | null {
  return stored === '' ? null : JSON.parse(stored);
}

const NO_TOTALS = {
  bids: 0,
  wins: 0,
  billed_wins: 0,
  auctions: 0,
  slots: 0,
  slots_filled: 0,
  payment_micros: 0n,
  cleared_nanos: 0n,
  charged_nanos: 0n,
  voided_nanos: 0n,
  refunded_nanos: 0n,
  prepaid_nanos: 0n,
  purchases: 0,
  sales_micros: 0n,
  payment_margin_micros: 0n,
  cleared_margin_nanos: 0n,
  charged_margin_nanos: 0n,
  voided_margin_nanos: 0n,
  refunded_margin_nanos: 0n,
  noticed_wins: 0,
  noticed_nanos: 0n,
};
type Totals = typeof NO_TOTALS;
const SUMS = Object.keys(NO_TOTALS) as (keyof Totals)[];

const ROWS_PER_STATEMENT = 2_000;

const ADD = `
  INSERT INTO party_totals AS t (market_id, day, others, seat, publisher, deal, campaign, item, bidder, ${SUMS.join()})
  SELECT $1, * FROM unnest(
    $2::int[], $3::bigint[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[], ${SUMS.map((_, at) => `$${at + 10}::numeric[]`).join()})
  ON CONFLICT (market_id, day, bidder, others) DO UPDATE SET ${SUMS.map((sum) => `${sum} = t.${sum} + excluded.${sum}`).join()}`;

/** The rows that share a day, a seat, a publisher, a deal, a campaign and an item, by bidder. The one for no bidder counts auctions. */
interface Group {
  day: number;
  names: [seat: string, publisher: string, deal: string, campaign: string, item: string];
  byBidder: Map<string | undefined, Totals>;
  /** The bids of campaigns whose names are still to be read. `counts` is by their numbers. */
  adBids?: { atMs: number; publisher: Name; counts: number[] };
}

/** Adds up a market's auctions and charges by day and party, in memory. */
export class PartyTotals {
  private readonly groups = new Map<string, Group>();

  constructor(private readonly market: { id: number; calendar: Calendar }) {}

  addAuction(auction: PlacedAuction, biddings: Bidding[]): void {
    if (auction.isTest) return;
    const { atMs, publisher } = auction;
    const plain = this.groupOf(atMs, undefined, publisher, undefined);
    const own = totalsIn(plain, undefined);
    own.auctions++;
    own.slots += auction.slots;
    own.slots_filled += auction.filled;
    for (const bidding of biddings) {
      if (typeof bidding === 'string') totalsIn(plain, bidding).bids++;
      else if (typeof bidding === 'number')
        (plain.adBids ??= { atMs, publisher, counts: [] }).counts[bidding] =
          (plain.adBids.counts[bidding] ?? 0) + 1;
      else totalsIn(this.groupOf(atMs, bidding[1], publisher, bidding[2]), bidding[0]).bids++;
    }
    for (const win of auction.wins) {
      const totals = totalsIn(
        this.groupOf(atMs, win.seat, publisher, win.deal, win.campaign, win.item),
        win.bidder,
      );
      totals.wins++;
      const [paymentMicros, clearedNanos] = [BigInt(win.paymentMicros), priceNanos(win, auction)];
      const { sharePpm } = auction.publisherTerms;
      totals.payment_micros += paymentMicros;
      totals.payment_margin_micros += paymentMicros - netOf(paymentMicros, sharePpm);
      totals.cleared_nanos += clearedNanos;
      totals.cleared_margin_nanos += clearedNanos - netOf(clearedNanos, sharePpm);
    }
  }

  addCharge(charge: Charge): void {
    const { atMs, bidder, seat, publisher, deal, campaign, item, type, amountNanos } = charge;
    const totals = totalsIn(this.groupOf(atMs, seat, publisher, deal, campaign, item), bidder);
    if (charge.prepaid) totals.prepaid_nanos += amountNanos;
    if (charge.hasNotice) {
      totals.noticed_wins++;
      totals.noticed_nanos += amountNanos;
    }
    const marginNanos = charge.payout ? amountNanos - charge.payout.nanos : 0n;
    if (type === 'void') {
      totals.voided_nanos -= amountNanos;
      totals.voided_margin_nanos -= marginNanos;
    } else if (type === 'refund') {
      totals.refunded_nanos -= amountNanos;
      totals.refunded_margin_nanos -= marginNanos;
    } else {
      totals.billed_wins++;
      totals.charged_nanos += amountNanos;
      totals.charged_margin_nanos += marginNanos;
    }
  }

  addPurchase(
    sale: Pick<Charge, 'atMs' | 'bidder' | 'publisher' | 'campaign' | 'item'> & { salesMicros: number },
  ): void {
    const { atMs, bidder, publisher, campaign, item } = sale;
    const totals = totalsIn(this.groupOf(atMs, undefined, publisher, undefined, campaign, item), bidder);
    totals.purchases++;
    totals.sales_micros += BigInt(sale.salesMicros);
  }

  /** Keeps other writers of the market's totals waiting until the transaction ends. */
  async lock(transaction: Queries): Promise<void> {
    await holdLock(transaction, 'party_totals', this.market.id);
  }

  /** Adds them to what is stored. The caller must hold the lock. */
  async save(transaction: Queries): Promise<void> {
    await this.addAdBids(transaction);
    const rows = [...this.groups.values()].flatMap(({ day, names, byBidder }) => {
      const others = hash('sha256', names.slice(0, names[3] === '' ? 3 : 5).join('\n'));
      return [...byBidder].map(([bidder, totals]) => ({
        day,
        others,
        names,
        bidder: storedName(bidder),
        totals,
      }));
    });
    for (let from = 0; from < rows.length; from += ROWS_PER_STATEMENT) {
      const some = rows.slice(from, from + ROWS_PER_STATEMENT);
      await transaction.query(ADD, [
        this.market.id,
        int4Array(some, ({ day }) => day),
        hexInt8Array(some.map(({ others }) => others)),
        ...[0, 1, 2, 3, 4].map((at) => textArray(some, ({ names }) => names[at])),
        textArray(some, ({ bidder }) => bidder),
        ...SUMS.map((sum) => `{${some.map(({ totals }) => totals[sum]).join()}}`),
      ]);
    }
  }

  private async addAdBids(sql: Queries): Promise<void> {
    const adBids = [...this.groups.values()].flatMap((group) => group.adBids ?? []);
    if (adBids.length === 0) return;
    const rows = await sql.query<{ number: number; name: string; bidder: string }>(
      'SELECT number, name, bidder FROM campaigns WHERE market_id = $1 AND number = ANY ($2)',
      [this.market.id, int4Array([...new Set(adBids.flatMap(({ counts }) => Object.keys(counts)))], Number)],
    );
    const campaigns = new Map(rows.map((row) => [row.number, row]));
    for (const { atMs, publisher, counts } of adBids) {
      for (const [number, count] of Object.entries(counts)) {
        const { name, bidder } = campaigns.get(Number(number))!;
        totalsIn(this.groupOf(atMs, undefined, publisher, undefined, name), bidder).bids += count;
      }
    }
  }

  private groupOf(
    atMs: number,
    seat: Name,
    publisher: Name,
    deal: Name,
    campaign?: Name,
    item?: Name,
  ): Group {
    const day = this.market.calendar.dayNumberOf(atMs);
    const names: Group['names'] = [
      storedName(seat),
      storedName(publisher),
      storedName(deal),
      storedName(campaign),
      storedName(item),
    ];
    const key = `${day}\n${names[0]}\n${names[1]}\n${names[2]}\n${names[3]}\n${names[4]}`;
    let group = this.groups.get(key);
    if (!group) this.groups.set(key, (group = { day, names, byBidder: new Map() }));
    return group;
  }
}

function totalsIn({ byBidder }: Group, bidder: string | undefined): Totals {
  let totals = byBidder.get(bidder);
  if (!totals) byBidder.set(bidder, (totals = { ...NO_TOTALS }));
  return totals;
}
