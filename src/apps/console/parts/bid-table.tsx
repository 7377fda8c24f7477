import { Badge } from '@mantine/core';
import { NOTHING } from '../shared/text.js';
import type { Column } from './data-table.js';
import { Note } from './details.js';

export const WHO_AND_RESULT: Column<{ bidder: string; seat?: string; won: boolean }>[] = [
  { title: 'Bidder', cell: ({ bidder, seat }) => (seat ? `${bidder} (${seat})` : bidder) },
  { title: 'Result', cell: ({ won }) => <Badge color={won ? 'teal' : 'gray'}>{won ? 'Won' : 'Lost'}</Badge> },
];

/** For the bids that campaigns made. */
export function adColumns(bids: { campaign?: string }[]): Column<{ campaign?: string; item?: string }>[] {
  if (!bids.some(({ campaign }) => campaign !== undefined)) return [];
  return [
    {
      title: 'Campaign and item',
      cell: ({ campaign = NOTHING, item }) => (
        <>
          {campaign}
          <Note>{item}</Note>
        </>
      ),
    },
  ];
}

/** What each loser would have had to bid, with the other bids as they were. */
export function wouldHaveWonColumn<Bid extends { won: boolean }>(
  bids: Bid[],
  cell: (bid: Bid) => string | undefined,
  kind: Column<Bid>['kind'] = 'figure',
): Column<Bid> | false {
  const ofLoser = (bid: Bid): string | undefined => (bid.won ? undefined : cell(bid));
  return bids.some(ofLoser) && { title: 'Would have won at', kind, cell: ofLoser };
}

/** Null is a bid that no price would have saved. Undefined was not worked out. */
export function winningPrice(
  amount: number | null | undefined,
  price: (amount: number) => string,
): string | undefined {
  if (amount === undefined) return undefined;
  return amount === null ? 'No price' : price(amount);
}

export function winnersFirst<Bid extends { won: boolean }>(
  bids: Bid[],
  rank: (bid: Bid) => number = () => 0,
): Bid[] {
  return bids.toSorted((one, other) => Number(other.won) - Number(one.won) || rank(one) - rank(other));
}
