import type { MultiUnitFate } from '../../../core/formats/multi-unit/explain.js';
import type { ExplainedBid } from '../../../core/formats/procurement/mechanisms/explain.js';
import type { BidFate } from '../../../core/formats/single-price/clearing/explain.js';
import type { Obstacle } from '../../../core/formats/single-price/terms/ads.js';
import { sentence, words } from './text.js';

type Reason = (BidFate | MultiUnitFate | ExplainedBid)['reason'] | 'not-drawn' | 'outbid-or-below-reserve';

export const WHY_NO_BID: Record<Obstacle, string> = {
  paused: 'Its campaign was paused.',
  'not-started': 'Its campaign had not started.',
  ended: 'Its campaign had ended.',
  'budget-spent': "Its campaign's total budget was spent.",
  'daily-budget-spent': "Its campaign's daily budget was spent.",
  'balance-spent': "Its seller's prepaid balance was empty.",
  'budget-reserved': 'The rest of its budget was kept for clicks still to come.',
  paced: 'The rest of its budget was kept for later in the day.',
};

const OUTCOMES: Record<Reason, string> = {
  won: 'Won.',
  outbid: 'Lost to higher bids.',
  outranked: 'Lost to lower bids that ranked higher, for example on quality.',
  'below-floor': 'Its bid was below the floor.',
  'below-reserve': 'Its bid was below the reserve.',
  'below-cost': 'Its bid was worth less than not selling.',
  'bidder-limit': 'Its bidder had already won as often as it may.',
  'group-limit': 'Another bid for the same item or group won.',
  conflict: 'It could not win beside one of the winners.',
  'no-room': 'It did not fit beside the winners.',
  'not-drawn': 'It had a chance in a lottery, and was not drawn.',
  'outbid-or-below-reserve': 'It was too low to win any item.',
  filled: 'It won all that it bid for.',
  'partly-filled': 'It won part of what it bid for.',
  'no-demand': 'It asked for nothing.',
  'supply-exhausted': 'The units ran out at its price.',
  outscored: 'The units went to other suppliers.',
  tied: 'It lost a tie.',
  'above-max-unit-price': 'It was above the most that the buyer pays.',
  'above-adjusted-cap': 'With its adjustments, it was above the most that the buyer pays.',
  'outside-limit': 'One of its attributes was outside the limits.',
  'no-capacity': 'It offered no units.',
  'minimum-too-large': 'Its smallest order was too large.',
  'package-lost': 'Its package did not win as a whole.',
  'supplier-limit': 'The buyer limits the number of suppliers.',
  'share-limit': "The buyer limits each supplier's share.",
  'dearer-overall': 'An award with it would have cost more in all.',
};

/** What became of a bid in any format, in words that name no rival. */
export function outcomeInWords(reason: string): string {
  if (reason in WHY_NO_BID) return `Made no bid. ${WHY_NO_BID[reason as Obstacle]}`;
  return OUTCOMES[reason as Reason] ?? sentence(words(reason));
}
