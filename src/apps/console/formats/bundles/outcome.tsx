import type { ReactNode } from 'react';
import type { BundleCause } from '../../../../core/formats/bundles/mechanisms/causes.js';
import type { BundleOutcome, BundleRequest } from '../../../../core/formats/bundles/mechanisms/request.js';
import { useMarket } from '../../shared/context.js';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { counted, formatShare, listed, NOTHING } from '../../shared/text.js';
import type { OutcomeProps } from '../../shared/format.js';
import { WHO_AND_RESULT, winnersFirst, wouldHaveWonColumn } from '../../parts/bid-table.js';

type Bid = BundleRequest['bids'][number] & BundleCause & { won: boolean; reason: string };
export type Explained = BundleOutcome & { bids: Bid[]; mechanism: string; floor: number };

function whatSetThePrice({ priceSetBy, rivals = [] }: Bid, { mechanism, floor }: Explained): string {
  if (priceSetBy === 'floor')
    return floor > 0 ? 'The floor set the price.' : 'With no floor, and nobody displaced, it pays nothing.';
  if (priceSetBy === 'reserve') return 'The learned reserve set the price.';
  if (rivals.length > 0)
    return `The price was set by ${listed(rivals)}, which would have got items that it won.`;
  return mechanism === 'vcg'
    ? 'The other bids set the price.'
    : "The model set the price, from the others' bids and what it has learned.";
}

function whyLost({ reason, cause, rivals = [] }: Bid, floor: string): string {
  if (reason === 'not-drawn') return 'It had a chance in the lottery, and was not drawn.';
  if (reason === 'below-floor') return `It offered nothing above the floor of ${floor} an item.`;
  if (cause === 'below-reserve') return 'Below the learned reserve. It would have lost with no rival, too.';
  if (!cause || rivals.length === 0)
    return reason === 'outbid'
      ? 'The items were worth more to others.'
      : 'Given the other bids, the model awarded it nothing.';
  const causes = {
    price: `Outbid by ${listed(rivals)}.`,
    ranking: `The model ranked ${listed(rivals)} above it. Without a model it would have won.`,
    tie: `Ranked equal with ${listed(rivals)}, and lost the tie-break.`,
  };
  return causes[cause];
}

export function BundlesOutcome({ auction }: OutcomeProps<BundleRequest, Explained>): ReactNode {
  const { price } = useMarket();
  const { bids, winners, lottery, floor } = auction;
  const awardOf = ({ bidder }: Bid): Explained['winners'][number] | undefined =>
    winners.find((winner) => winner.bidder === bidder);
  const priced = (values: Record<string, number>): string[] =>
    Object.entries(values).map(([name, value]) => `${name} ${price(value)}`);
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
            { title: 'Values', kind: 'prose', cell: ({ values }) => priced(values).join(', ') },
            { title: 'Gets', cell: (bid) => awardOf(bid)?.items.join(', ') || NOTHING },
            { title: 'Pays', kind: 'figure', cell: (bid) => price(awardOf(bid)?.payment ?? 0) },
            wouldHaveWonColumn(bids, ({ winsFrom = {} }) => priced(winsFrom).join(', or '), 'prose'),
            {
              title: 'Why',
              kind: 'prose',
              cell: (bid) => (bid.won ? whatSetThePrice(bid, auction) : whyLost(bid, price(floor))),
            },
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
