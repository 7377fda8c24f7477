import { Badge } from '@mantine/core';
import type { operations } from '../../../client/index.js';
import type { Column } from '../../parts/data-table.js';

type WhatIf = operations['Previews_whatIf'];
export type AuctionRequest = WhatIf['requestBody']['content']['application/json'];

/** The OpenAPI file describes only what every format says of a bid. Each view knows the rest of its own. */
export interface OutcomeProps {
  auction: { bids: { bidder: string; won: boolean; reason: string }[]; winners: object[] };
  request: AuctionRequest;
}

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
