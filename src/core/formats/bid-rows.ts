// A stored auction of any format, as one row for each bid.
import { fromMicros, toMicros } from '../base/money.js';
import { type BidColumn, PARTIES, type Party } from '../contracts/bid-table.js';
import type { BaseRequest, BaseWinner, Format, PastAuction } from '../contracts/format.js';
import type { BaseSettings } from '../contracts/settings.js';

/** These say the same in every row of an auction. */
export const AUCTION_COLUMNS = [
  { name: 'time', type: 'time', shownTo: PARTIES },
  { name: 'auction', type: 'text', shownTo: PARTIES },
  { name: 'publisher', type: 'text', shownTo: PARTIES },
  { name: 'currency', type: 'text', shownTo: PARTIES },
  { name: 'priceUnit', type: 'text', shownTo: PARTIES },
  { name: 'impressions', type: 'number', shownTo: PARTIES },
  { name: 'test', type: 'boolean', shownTo: PARTIES },
  // A bidder that knew the experiment's arms could bid to sway it.
  { name: 'model', type: 'integer', shownTo: ['publishers'] },
  { name: 'holdout', type: 'boolean', shownTo: ['publishers'] },
] as const satisfies BidColumn[];

const BID_COLUMNS: BidColumn[] = [
  { name: 'bidder', type: 'text', shownTo: PARTIES },
  { name: 'bid', type: 'text', shownTo: PARTIES },
  { name: 'seat', type: 'text', shownTo: PARTIES },
  { name: 'deal', type: 'text', shownTo: PARTIES },
  { name: 'price', type: 'amount', shownTo: ['bidders'] },
  { name: 'won', type: 'boolean', shownTo: PARTIES },
  { name: 'reason', type: 'text', shownTo: ['bidders'] },
  { name: 'payment', type: 'amount', shownTo: PARTIES },
  { name: 'signal', type: 'number' },
  { name: 'features', type: 'json' },
];

/** Whose side of an auction is shown. Without one, all of it is. */
export interface Side {
  party: Party;
  names: ReadonlySet<string>;
}

export function shownColumns<Column extends BidColumn>(
  columns: readonly Column[],
  party: Party | undefined,
): Column[] {
  return columns.filter(({ shownTo }) => !party || shownTo?.includes(party));
}

export function bidColumnsOf({ bidTable }: Format, party: Party | undefined): BidColumn[] {
  return shownColumns([...BID_COLUMNS, ...bidTable.columns], party);
}

interface Context {
  id?: string;
  signal?: number;
  features?: object;
}

/** The cells of each bid that a side may see: a bidder's own, and a publisher's winners. An empty cell is null. */
export function bidRowsOf(
  format: Format,
  auction: PastAuction<BaseSettings, BaseRequest, unknown>,
  winners: BaseWinner[],
  columns: readonly BidColumn[],
  side: Side | undefined,
): unknown[][] {
  const request: Context & { bids: Context[] } = auction.request as BaseRequest & { bids: Context[] };
  const derived = format.bidTable.derived?.(auction, winners);
  const rows: unknown[][] = [];
  // No side is shown what follows from the model's part, such as losers' thresholds, which are slow to work out.
  const explanation = format.explain(side ? { ...auction, clearedBy: undefined } : auction);
  for (const [place, fate] of explanation.bids.entries()) {
    if (side && !(side.party === 'bidders' ? side.names.has(fate.bidder) : fate.won)) continue;
    const bid = request.bids[place] ?? {};
    const cellOf = (name: string): unknown => {
      if (name === 'bid') return bid.id;
      if (name === 'signal') return bid.signal ?? request.signal;
      if (name === 'features')
        return bid.features ? { ...request.features, ...bid.features } : request.features;
      if (name === 'payment' && !fate.won) return null;
      return fieldOf(derived?.[place], name) ?? fieldOf(fate, name) ?? fieldOf(bid, name);
    };
    rows.push(
      columns.map(({ name, type }) => {
        const cell = cellOf(name) ?? null;
        return type === 'amount' && cell !== null ? fromMicros(toMicros(cell as number)) : cell;
      }),
    );
  }
  return rows;
}

function fieldOf(fields: object | undefined, name: string): unknown {
  return (fields as Record<string, unknown> | undefined)?.[name];
}
