import { Badge } from '@mantine/core';
import type { Column } from './data-table.js';

export const WHO_AND_RESULT: Column<{ bidder: string; seat?: string; won: boolean }>[] = [
  { title: 'Bidder', cell: ({ bidder, seat }) => (seat ? `${bidder} (${seat})` : bidder) },
  { title: 'Result', cell: ({ won }) => <Badge color={won ? 'teal' : 'gray'}>{won ? 'Won' : 'Lost'}</Badge> },
];

export function winnersFirst<Bid extends { won: boolean }>(
  bids: Bid[],
  rank: (bid: Bid) => number = () => 0,
): Bid[] {
  return bids.toSorted((one, other) => Number(other.won) - Number(one.won) || rank(one) - rank(other));
}
