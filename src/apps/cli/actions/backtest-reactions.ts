import type { Backtest } from '../../../core/analysis/backtest/backtest.js';
import type { ReactionsFound } from '../../../core/analysis/backtest/reactions.js';
import type { Block } from '../../../files/output/page.js';
import { formatCell, formatShare, present } from '../../../files/output/table.js';

/** Past this, the figures are too far from an equilibrium to pass without a word. */
const MISS_NOTED = 0.03;
const NAMES = { fixedSpend: 'Hold their spend', fixedReturn: 'Hold their return on spend' };

export function describeReactions(result: Backtest & ReactionsFound): Block[] {
  const { rules, gainOver, testAuctions, reactions, reactionsNote } = result;
  if (!gainOver) return [];
  const heading = { heading: 'If buyers react' };
  const advice = 'Only the experiment in a live market can tell what buyers really do.';
  if (!reactions) {
    const warning = `This cannot be worked out, since ${reactionsNote}. Buyers with budgets or targets may take back all of the gain.`;
    return [heading, { warning }, `It takes a bidder_id column, and buyers who come back and pay. ${advice}`];
  }
  const { recurringBuyers, recurringShare, auctions, soldBefore } = reactions;
  const unchanged = rules.find(({ rule }) => rule === 'outcry')!.gainAtUnchangedBids;
  const scenarios = (['fixedSpend', 'fixedReturn'] as const).map((key) => ({
    name: NAMES[key],
    ...reactions[key],
  }));
  const signed = (share: number): string => formatShare(share, { signed: true });
  const worst = Math.max(...scenarios.map(({ miss }) => miss));
  return present<Block>([
    heading,
    {
      columns: ['If buyers', "Outcry's gain", 'Their bids', 'Auctions sold'],
      rows: [
        [
          'Bid the same',
          unchanged && signed(unchanged.value),
          signed(0),
          formatShare(reactions.soldAtUnchangedBids),
        ],
        ...scenarios.map(({ name, gain, bidChange, sold }) => [
          name,
          signed(gain),
          signed(bidChange),
          formatShare(sold),
        ]),
      ],
    },
    [
      `Buyers who come back: ${formatCell(recurringBuyers)}, with ${formatShare(recurringShare)} of the bids. Each scales its bids until it spends what it did, or gets as much for its money. Others bid the same.`,
      `Without Outcry, ${formatShare(soldBefore)} of the auctions were sold.`,
      ...(auctions < testAuctions
        ? [`These figures come from ${formatCell(auctions)} auctions, drawn at random.`]
        : []),
      advice,
    ].join(' '),
    worst > MISS_NOTED && {
      warning: `Buyers still miss their aims by ${formatShare(worst)} of the receipts, so take these figures as rough.`,
    },
  ]);
}
