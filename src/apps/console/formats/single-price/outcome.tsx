import type { ReactNode } from 'react';
import type { BidFate } from '../../../../core/formats/single-price/clearing/explain.js';
import type { Obstacle } from '../../../../core/formats/single-price/terms/ads.js';
import type { Auction, Bid as GivenBid } from '../../../../core/formats/single-price/terms/request.js';
import { useMarket } from '../../shared/context.js';
import { DataTable } from '../../parts/data-table.js';
import { Section } from '../../parts/layout.js';
import { counted, formatNumber, NOTHING } from '../../shared/text.js';
import type { OutcomeProps } from '../../shared/format.js';
import { adColumns, WHO_AND_RESULT, winnersFirst } from '../../parts/bid-table.js';

type Bid = GivenBid & BidFate;
type IdleAd = { bidder: string; campaign: string; item: string; won: false; reason: Obstacle };
export type Explained = { bids: (Bid | IdleAd)[]; winners: object[]; pricing: string };
type Price = (amount: number) => string;

const WHY_NO_BID: Record<Obstacle, string> = {
  paused: 'Its campaign was paused.',
  'not-started': 'Its campaign had not started.',
  ended: 'Its campaign had ended.',
  'budget-spent': "Its campaign's budget was spent.",
  'daily-budget-spent': "Its campaign's budget for the day was spent.",
  'balance-spent': 'Its bidder had no prepaid balance left.',
  'budget-reserved': 'What was left of its budget was kept for clicks that were still to come.',
  paced: 'What was left of its budget was kept for later in the day.',
};

const isBid = (entry: Bid | IdleAd): entry is Bid => 'price' in entry;

function whatSetThePrice(bid: Bid, { bids, pricing }: Explained, { cost, positions }: Auction): string {
  const rule = bid.pricing ?? pricing;
  if (rule === 'first-price') return 'Pays its own bid.';
  if (rule === 'fixed-price') return 'Pays the fixed price of its deal.';
  if (bid.payment === bid.floor)
    return bid.floor > 0 ? 'The floor set the price.' : 'With no rival and no floor, it pays nothing.';
  if (bid.payment === bid.reserve)
    return `The ${cost && bid.reserve <= cost / (bid.quality ?? 1) + 1e-6 ? "seller's cost" : 'learned reserve'} set the price.`;
  const rival = bids
    .filter(isBid)
    .find((other) => other.bidder !== bid.bidder && (other.countedAs ?? other.price) === bid.payment);
  if (rival) return `The bid of ${rival.bidder} set the price.`;
  if (positions)
    return 'The bids below it set the price: it pays a weighted mean of what each lower position would have taken.';
  return 'Its rivals set the price: this is the least that it could have bid and still ranked above them.';
}

function whyLost(bid: Bid, price: Price): string {
  const reasons: Record<Exclude<Bid['reason'], 'won'>, string> = {
    'below-floor': `Below the floor of ${price(bid.floor)}.`,
    'below-cost': 'Worth less than keeping the item.',
    'below-reserve': `Below the learned reserve of ${price(bid.reserve)}.`,
    'bidder-limit': 'This bidder had already won as often as it may.',
    'group-limit': 'Its group already had as many winners as it may.',
    conflict: 'It may not win together with one of the winners.',
    'no-room': 'It did not fit in the room that the winners left.',
    outbid: 'A higher bid, or an equal one that won the draw, came first.',
    outranked: 'A lower bid ranked above it, for its quality or because it was higher for its own signal.',
  };
  return bid.reason === 'won' ? '' : reasons[bid.reason];
}

export function SinglePriceOutcome({ auction, request }: OutcomeProps<Auction, Explained>): ReactNode {
  const { price, perUnit } = useMarket();
  const bids = winnersFirst(auction.bids.filter(isBid), (bid) => -bid.price);
  const idleAds = auction.bids.filter((entry) => !isBid(entry));
  const winners = bids.filter(({ won }) => won);
  const title =
    winners.length === 1
      ? perUnit(`${winners[0].bidder} wins and pays ${price(winners[0].payment ?? 0)}`)
      : winners.length === 0
        ? 'Nothing is sold'
        : counted(winners.length, 'winner');
  const optional = (value: number | undefined): string =>
    value === undefined ? NOTHING : formatNumber(value);
  return (
    <>
      <Section title={title}>
        {bids.length > 0 && (
          <DataTable<Bid>
            label="Bids"
            rows={bids}
            columns={[
              ...WHO_AND_RESULT,
              ...adColumns(bids),
              { title: perUnit('Bid'), kind: 'figure', cell: (bid) => price(bid.price) },
              bids.some(({ countedAs }) => countedAs !== undefined) && {
                title: 'Counts as',
                kind: 'figure',
                cell: (bid) => price(bid.countedAs ?? bid.price),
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
              {
                title: 'Why',
                kind: 'prose',
                cell: (bid) => (bid.won ? whatSetThePrice(bid, auction, request) : whyLost(bid, price)),
              },
            ]}
          />
        )}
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
