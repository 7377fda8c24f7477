// The sheet of a sale's results, which is the same from a server and from files.
import { fromMicros } from '../base/money.js';
import type { BidColumn } from '../contracts/bid-table.js';
import type { BaseRequest, BaseWinner, Format, PastAuction } from '../contracts/format.js';
import type { BaseSettings } from '../contracts/settings.js';
import { bidColumnsOf, bidRowsOf, type Side } from '../formats/bid-rows.js';

type Cell = string | number | null;

export interface ClearedLot {
  past: PastAuction<BaseSettings, BaseRequest, unknown>;
  winners: BaseWinner[];
}

/** These belong to ads, or are said by the result. */
const LEFT_OUT = new Set(['won', 'reason', 'seat', 'deal', 'campaign', 'item', 'pricing']);

export class ResultSheet {
  readonly columns: string[];
  /** The lots so far in which the seller's sheet has found a tie. */
  readonly tiedIds: string[] = [];
  private readonly bidColumns: BidColumn[];

  /** A bidder's sheet has its own bids. The seller's has the winners and the unsold lots, or with `hasLosers` every bid. */
  constructor(
    private readonly format: Format,
    private readonly hasLosers: boolean,
    private readonly side?: Side,
  ) {
    const shown = bidColumnsOf(format, 'bidders');
    const own = shown.filter(({ name }) => !LEFT_OUT.has(name));
    this.bidColumns = [
      ...['won', 'reason'].map((wanted) => shown.find(({ name }) => name === wanted)!),
      ...own,
    ];
    this.columns = ['auction', 'reserve', 'result', ...own.map(({ name }) => name)];
  }

  rowsOf(id: string, reserveMicros: number | null, { past, winners }: ClearedLot): Cell[][] {
    const bids = bidRowsOf(this.format, past, winners, this.bidColumns, this.side);
    // A bidder is not told of a tie, which would give away the winner's bid.
    if (!this.side && markTies(bids, past.request)) this.tiedIds.push(id);
    const shown = this.hasLosers || this.side ? bids : bids.filter(([won]) => won);
    if (shown.length === 0)
      return this.rowsWithout(id, reserveMicros, bids.length > 0 ? 'unsold' : 'no-bids');
    return shown.map(([won, reason, ...cells]) => [
      ...startOf(id, reserveMicros, won ? 'won' : String(reason)),
      ...cells.map(cellOf),
    ]);
  }

  /** A lot that could not be cleared has its bids as they were placed, so that the seller can settle it by hand. */
  rowsOfRefused(id: string, reserveMicros: number | null, why: string, bids: { bidder: string }[]): Cell[][] {
    const start = startOf(id, reserveMicros, this.side ? 'refused' : `refused: ${why}`);
    const names = this.columns.slice(start.length);
    return bids
      .filter(({ bidder }) => this.side?.names.has(bidder) ?? true)
      .map((bid) => [
        ...start,
        ...names.map((name) => cellOf(Reflect.get(bid, name === 'bid' ? 'id' : name))),
      ]);
  }

  /** For a lot that has no bid to show. */
  rowsWithout(id: string, reserveMicros: number | null, result: string): Cell[][] {
    const start = startOf(id, reserveMicros, result);
    return this.side ? [] : [this.columns.map((_, at) => start[at] ?? null)];
  }
}

/** Calls a bid `tied` that was outbid at a winner's own price and quality. Returns whether there is one. */
function markTies(rows: unknown[][], request: BaseRequest): boolean {
  const bids = request.bids as { price?: number; quality?: number }[];
  const offerAt = (place: number): string => `${bids[place].price} ${bids[place].quality ?? 1}`;
  const priced = [...rows.keys()].filter((place) => bids[place]?.price !== undefined);
  const winning = new Set(priced.filter((place) => rows[place][0]).map(offerAt));
  const tied = priced.filter((place) => rows[place][1] === 'outbid' && winning.has(offerAt(place)));
  for (const place of tied) rows[place][1] = 'tied';
  return tied.length > 0;
}

function cellOf(value: unknown = null): Cell {
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : (value as Cell);
}

function startOf(id: string, reserveMicros: number | null, result: string): Cell[] {
  return [id, reserveMicros && fromMicros(reserveMicros), result];
}
