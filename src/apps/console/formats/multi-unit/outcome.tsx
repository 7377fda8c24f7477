import type { ReactNode } from 'react';
import type { MultiUnitExplanation, MultiUnitFate } from '../../../../core/formats/multi-unit/explain.js';
import type {
  MultiUnitBid,
  MultiUnitOutcome as Answer,
  MultiUnitRequest,
} from '../../../../core/formats/multi-unit/request.js';
import { useMarket } from '../../shared/context.js';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { counted, formatNumber } from '../../shared/text.js';
import type { OutcomeProps } from '../../shared/format.js';
import { WHO_AND_RESULT, winnersFirst, winningPrice, wouldHaveWonColumn } from '../../parts/bid-table.js';

type Bid = MultiUnitBid & MultiUnitFate;
export type Explained = Answer & Omit<MultiUnitExplanation, 'bids'> & { bids: Bid[] };

const STEPS_SHOWN = 12;

/** The bids as they were cleared: an autobidder's has the ladder that it chose, in place of its values. */
export function withChosenLadders<Given extends MultiUnitBid>(
  bids: Given[],
  { ladders = [] }: Answer,
): Given[] {
  let next = 0;
  return bids.map((bid) =>
    bid.values ? { ...bid, values: undefined, autobidder: undefined, ladder: ladders[next++].ladder } : bid,
  );
}

export function MultiUnitOutcome({ auction, request }: OutcomeProps<MultiUnitRequest, Explained>): ReactNode {
  const { price, perUnit } = useMarket();
  const { clearingPrice, floor, lastWinningPrice, lastWinner, priceSetBy } = auction;
  const floorName = auction.floorIsCost ? "the seller's cost" : 'the floor';
  const bids = winnersFirst(withChosenLadders(auction.bids, auction), ({ units }) => -units);
  const sold = bids.reduce((total, { units }) => total + units, 0);
  const offered = ({ ladder, steps = [] }: Bid): string => {
    const parts =
      ladder?.map((step) => price(step)) ??
      steps.map((step) => `${formatNumber(step.quantity)} at ${price(step.price)}`);
    return parts.slice(0, STEPS_SHOWN).join(', ') + (parts.length > STEPS_SHOWN ? '…' : '');
  };
  const why = ({ bidder, reason, won }: Bid): string => {
    const subject = won ? 'Its other units were' : 'It was';
    const taker = auction.bids[lastWinner ?? 0].bidder;
    const lastPrice = price(lastWinningPrice ?? 0);
    const reasons: Record<Bid['reason'], string> = {
      filled: 'It won every unit that it asked for.',
      'no-demand': 'It asked for nothing.',
      'below-floor': `${subject} below ${floorName} of ${price(floor)}.`,
      'supply-exhausted': `${subject} at the last winning price, where the units ran out.`,
      outbid:
        taker === bidder
          ? `${subject} below the last winning price of ${lastPrice}.`
          : `${subject} outbid: ${taker} took the last unit with a bid of ${lastPrice}.`,
    };
    return reasons[reason];
  };
  const setter = priceSetBy === undefined ? floorName : `a bid of ${auction.bids[priceSetBy].bidder}`;
  const rule =
    clearingPrice === undefined
      ? 'Each winner pays what it bid.'
      : `Every unit costs ${price(clearingPrice)}, which was set by ${setter}.`;
  return (
    <Section
      title={`${formatNumber(sold)} of ${counted(request.units, 'unit')} sold`}
      about={sold > 0 && rule}
    >
      <DataTable<Bid>
        label="Bids"
        rows={bids}
        columns={[
          ...WHO_AND_RESULT,
          { title: 'Bid for each unit', kind: 'prose', cell: offered },
          { title: 'Units', kind: 'figure', cell: ({ units }) => formatNumber(units) },
          { title: perUnit('Pays'), kind: 'figure', cell: ({ payment }) => price(payment) },
          wouldHaveWonColumn(bids, ({ winsFrom }) => winningPrice(winsFrom, price)),
          { title: 'Why', kind: 'prose', cell: why },
        ]}
      />
    </Section>
  );
}
