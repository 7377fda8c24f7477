import type { ReactNode } from 'react';
import type { BundleOutcome, BundleRequest } from '../../../../core/formats/bundles/mechanisms/request.js';
import { useMarket } from '../../shared/context.js';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { counted, formatShare, NOTHING, words } from '../../shared/text.js';
import type { OutcomeProps } from '../../shared/format.js';
import { WHO_AND_RESULT, winnersFirst } from '../../parts/bid-table.js';

type Bid = BundleRequest['bids'][number] & { won: boolean; reason: string };
export type Explained = BundleOutcome & { bids: Bid[]; mechanism: string; floor: number };

export function BundlesOutcome({ auction }: OutcomeProps<BundleRequest, Explained>): ReactNode {
  const { price } = useMarket();
  const { bids, winners, lottery, mechanism, floor } = auction;
  const awardOf = ({ bidder }: Bid): Explained['winners'][number] | undefined =>
    winners.find((winner) => winner.bidder === bidder);
  const reasons: Record<string, string> = {
    won:
      mechanism === 'vcg'
        ? 'It pays what its items would have been worth to the others, or the floor.'
        : "The model set the price, from the others' bids and what it has learned.",
    'not-drawn': 'It had a chance in the lottery, and was not drawn.',
    'below-floor': `It offered nothing above the floor of ${price(floor)}.`,
    outbid: 'The items were worth more to others.',
    'outbid-or-below-reserve':
      'Its values were below the prices that the model and the other bids set for it.',
  };
  return (
    <>
      <Section
        title={
          winners.length === 0
            ? 'Nothing is sold'
            : `${counted(winners.flatMap(({ items }) => items).length, 'item')} sold`
        }
      >
        <DataTable<Bid>
          label="Bids"
          rows={winnersFirst(bids)}
          columns={[
            ...WHO_AND_RESULT,
            {
              title: 'Values',
              kind: 'prose',
              cell: ({ values }) =>
                Object.entries(values)
                  .map(([name, value]) => `${name} ${price(value)}`)
                  .join(', '),
            },
            { title: 'Gets', cell: (bid) => awardOf(bid)?.items.join(', ') || NOTHING },
            { title: 'Pays', kind: 'figure', cell: (bid) => price(awardOf(bid)?.payment ?? 0) },
            { title: 'Why', kind: 'prose', cell: ({ reason }) => reasons[reason] ?? words(reason) },
          ]}
        />
      </Section>
      {lottery.length > 1 && (
        <Section title="The lottery" about="The outcome above was drawn from these.">
          <DataTable
            label="The lottery"
            rows={lottery}
            columns={[
              { title: 'Chance', kind: 'figure', cell: ({ probability }) => formatShare(probability) },
              {
                title: 'Outcome',
                kind: 'prose',
                cell: (ticket) =>
                  ticket.winners
                    .map(
                      ({ bidder, items, payment }) =>
                        `${bidder} gets ${items.join(', ')} for ${price(payment)}`,
                    )
                    .join('; ') || 'Nothing is sold',
              },
            ]}
          />
        </Section>
      )}
    </>
  );
}
