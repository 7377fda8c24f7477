import type { ReactNode } from 'react';
import type { Obstacle } from '../../../../core/formats/single-price/terms/ads.js';
import type { Auction } from '../../../../core/formats/single-price/terms/request.js';
import { type MarketTools, useMarket } from '../../shared/context.js';
import { type Column, DataTable } from '../../parts/data-table.js';
import { Note } from '../../parts/details.js';
import { Section } from '../../parts/layout.js';
import { counted, formatNumber, NOTHING } from '../../shared/text.js';
import type { OutcomeProps } from '../../shared/format.js';
import {
  adColumns,
  WHO_AND_RESULT,
  winnersFirst,
  winningPrice,
  wouldHaveWonColumn,
} from '../../parts/bid-table.js';
import { WHY_NO_BID } from '../../shared/reasons.js';
import { type Bid, type Telling, whatSetThePrice, whyLost } from './reasons.js';

type IdleAd = { bidder: string; campaign: string; item: string; won: false; reason: Obstacle };
export type Explained = { bids: (Bid | IdleAd)[]; winners: object[]; pricing: string };

export const isBid = (entry: Bid | IdleAd): entry is Bid => 'price' in entry;

function columnsOf(telling: Telling, perUnit: MarketTools['perUnit']): (Column<Bid> | false)[] {
  const { bids, request, price } = telling;
  const optional = (value: number | undefined): string =>
    value === undefined ? NOTHING : formatNumber(value);
  return [
    request.positions !== undefined && { title: 'Position', cell: ({ position }) => position },
    ...WHO_AND_RESULT,
    ...adColumns(bids),
    {
      title: perUnit('Bid'),
      kind: 'figure',
      cell: (bid) => (
        <>
          {price(bid.price)}
          <Note>{bid.countedAs !== undefined && `counts as ${price(bid.countedAs)}`}</Note>
        </>
      ),
    },
    bids.some(({ signal = request.signal }) => signal !== undefined) && {
      title: 'Signal',
      kind: 'figure',
      cell: ({ signal = request.signal }) => optional(signal),
    },
    bids.some(({ quality }) => quality !== undefined) && {
      title: 'Quality',
      kind: 'figure',
      cell: ({ quality = 1 }) => optional(quality),
    },
    { title: 'Reserve', kind: 'figure', cell: ({ reserve }) => price(reserve) },
    {
      title: perUnit('Pays'),
      kind: 'figure',
      cell: ({ payment }) => (payment === undefined ? NOTHING : price(payment)),
    },
    wouldHaveWonColumn(bids, ({ winsFrom }) => winningPrice(winsFrom, price)),
    { title: 'Why', kind: 'prose', cell: (bid) => (bid.won ? whatSetThePrice : whyLost)(bid, telling) },
  ];
}

export function SinglePriceOutcome({ auction, request }: OutcomeProps<Auction, Explained>): ReactNode {
  const { price, perUnit } = useMarket();
  const telling = { bids: auction.bids.filter(isBid), request, price };
  const bids = winnersFirst(telling.bids, (bid) => bid.position ?? -bid.price * (bid.quality ?? 1));
  const idleAds = auction.bids.filter((entry) => !isBid(entry));
  const winners = bids.filter(({ won }) => won);
  const title =
    winners.length === 1
      ? perUnit(`${winners[0].bidder} wins and pays ${price(winners[0].payment ?? 0)}`)
      : winners.length === 0
        ? 'Nothing is sold'
        : counted(winners.length, 'winner');
  return (
    <>
      <Section title={title}>
        {bids.length > 0 && <DataTable<Bid> label="Bids" rows={bids} columns={columnsOf(telling, perUnit)} />}
      </Section>
      {idleAds.length > 0 && (
        <Section title="Ads that made no bid">
          <DataTable<IdleAd>
            label="Ads that made no bid"
            rows={idleAds}
            columns={[
              { title: 'Bidder', cell: ({ bidder }) => bidder },
              ...adColumns(idleAds),
              { title: 'Why', kind: 'prose', cell: ({ reason }) => WHY_NO_BID[reason] },
            ]}
          />
        </Section>
      )}
    </>
  );
}
