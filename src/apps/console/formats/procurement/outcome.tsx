import { Pagination } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import type { QuoteCause } from '../../../../core/formats/procurement/mechanisms/causes.js';
import type { ExplainedBid, Tranche } from '../../../../core/formats/procurement/mechanisms/explain.js';
import type { ProcurementRequest } from '../../../../core/formats/procurement/mechanisms/request.js';
import { useMarket } from '../../shared/context.js';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { counted, formatNumber, NOTHING } from '../../shared/text.js';
import type { OutcomeProps } from '../../shared/format.js';
import { WHO_AND_RESULT, winnersFirst, winningPrice, wouldHaveWonColumn } from '../../parts/bid-table.js';

type Bid = ExplainedBid & QuoteCause;
export type Explained = { bids: Bid[]; winners: object[] };

const LOTS_A_PAGE = 5;

const SETTERS: Record<Exclude<Tranche['setBy'], 'rival'>, string> = {
  'several-rivals': 'several rivals',
  'max-unit-price': 'your highest price',
  'own-bid': 'its own bid',
  network: 'the model',
  'award-without-it': 'the best award without it',
};

function whyOutscored({ cause, lostTo }: Bid, bids: Bid[], price: (amount: number) => string): string {
  if (!cause) return 'The units went to other suppliers.';
  const { bidder, parts } = bids[lostTo!];
  const unitPrice = `${price(parts.price + (parts.charges ?? 0))}${parts.charges ? ' with its charges' : ''}`;
  const causes = {
    price: `Lost on price to ${bidder}, which quoted ${unitPrice}.`,
    attributes: `Lost on attributes to ${bidder}, which had the better score at ${unitPrice}.`,
    ranking: `The model's adjustment put ${bidder} ahead of it.`,
  };
  return causes[cause];
}

function why(bid: Bid, bids: Bid[], price: (amount: number) => string): string {
  const { reason, limit, tiedWith, paidFor } = bid;
  const paid = paidFor
    .map(
      ({ quantity, unitPrice, setBy, rival }) =>
        `${formatNumber(quantity)} at ${price(unitPrice)}, set by ${setBy === 'rival' ? rival : SETTERS[setBy]}`,
    )
    .join('; ');
  const reasons: Record<ExplainedBid['reason'], string> = {
    filled: `Supplies all that it offered: ${paid}.`,
    'partly-filled': `Supplies part of what it offered: ${paid}.`,
    outscored: whyOutscored(bid, bids, price),
    'above-max-unit-price': 'Above your highest price.',
    'above-adjusted-cap': 'Above your highest price, once its weaker attributes are counted.',
    'package-lost': 'Part of a package that was not awarded.',
    'outside-limit': `Outside your limit on ${limit}.`,
    tied: `Tied with ${tiedWith}, and lost the tie-break.`,
    'minimum-too-large': 'Its minimum order is more than it could be given.',
    'supplier-limit': 'Your limit on the number of suppliers was reached.',
    'share-limit': "Your limit on one supplier's share left no room.",
    'dearer-overall': 'With its minimum order and charges, no award that uses it is better.',
    'no-capacity': 'It offered no units.',
  };
  return reasons[reason];
}

export function ProcurementOutcome({
  auction,
  request,
}: OutcomeProps<ProcurementRequest, Explained>): ReactNode {
  const { price, money } = useMarket();
  const { lots } = request;
  const [page, setPage] = useState(1);
  const scoreParts = ({ parts }: ExplainedBid): string =>
    [
      ['charges', parts.charges ?? 0] as const,
      ...Object.entries(parts.attributes),
      ['model', parts.informationRent] as const,
    ]
      .filter(([, cost]) => cost !== 0)
      .map(([name, cost]) => `${name} ${cost > 0 ? '+' : ''}${money(cost)}`)
      .join(', ');
  return (
    <>
      {lots.slice((page - 1) * LOTS_A_PAGE, page * LOTS_A_PAGE).map((lot) => {
        const bids = auction.bids.filter((bid) => bid.lot === lot.id);
        const total = (part: 'quantity' | 'payment'): number => bids.reduce((sum, bid) => sum + bid[part], 0);
        return (
          <Section
            key={lot.id}
            title={`${lot.id}: ${formatNumber(total('quantity'))} of ${counted(lot.quantity, 'unit')} awarded for ${price(total('payment'))}`}
            about="A score is the price with its adjustments, and the lowest wins."
          >
            <DataTable<Bid>
              label={`Bids for ${lot.id}`}
              rows={winnersFirst(bids, ({ score }) => score ?? Number.MAX_VALUE)}
              columns={[
                ...WHO_AND_RESULT,
                { title: 'Price', kind: 'figure', cell: ({ parts }) => price(parts.price) },
                { title: 'Adjustments', kind: 'prose', cell: scoreParts },
                {
                  title: 'Score',
                  kind: 'figure',
                  cell: ({ score }) => (score === null ? NOTHING : money(score)),
                },
                { title: 'Units', kind: 'figure', cell: ({ quantity }) => formatNumber(quantity) },
                { title: 'Is paid', kind: 'figure', cell: ({ payment }) => price(payment) },
                wouldHaveWonColumn(bids, ({ winsUpTo }) => winningPrice(winsUpTo, price)),
                { title: 'Why', kind: 'prose', cell: (bid) => why(bid, auction.bids, price) },
              ]}
            />
          </Section>
        );
      })}
      <Pagination
        aria-label="Lots"
        hideWithOnePage
        total={Math.ceil(lots.length / LOTS_A_PAGE)}
        value={page}
        onChange={setPage}
      />
    </>
  );
}
