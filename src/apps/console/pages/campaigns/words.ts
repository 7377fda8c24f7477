import type { Obstacle } from '../../../../core/formats/single-price/terms/ads.js';
import type { Status } from '../../parts/details.js';
import type { Answer } from '../../shared/api.js';
import type { Market } from '../../shared/format.js';

export type Campaign = Answer<'/v1/markets/{market}/campaigns/{campaign}'>;
export type Ad = Campaign['ads'][number];

/** Each has a third part, which says why its ads make no bids and what would help. */
export const STATUSES: Record<'running' | Obstacle, Status> = {
  running: ['teal', 'Running', ''],
  paused: ['gray', 'Paused', 'Its ads make no bids until it is resumed.'],
  'not-started': ['gray', 'Not started', 'Its ads make no bids before its start.'],
  ended: ['gray', 'Ended', 'Its end has passed. Move the end to run it again.'],
  'budget-spent': ['red', 'Budget spent', 'Its total budget is used up. Raise it to run again.'],
  'daily-budget-spent': ['yellow', 'Spent for today', 'Its daily budget is used up. It bids again tomorrow.'],
  'balance-spent': ['red', 'No balance', 'The seller’s prepaid balance is empty, and needs a top-up.'],
  'budget-reserved': [
    'yellow',
    'Waiting for clicks',
    'Clicks that are still to come may use up its budget. It bids again if they do not come.',
  ],
  paced: ['yellow', 'Pacing', 'It is ahead of an even pace, and keeps the rest of its budget for later.'],
};

export const LABELS = {
  bidder: 'Seller',
  dailyBudget: 'Daily budget',
  budget: 'Total budget',
  targetReturn: 'Target return',
  startsAt: 'Start',
  endsAt: 'End',
} as const;

/** What the wins that were billed are called. */
export function billedWinsOf({ priceUnit = 'sale' }: Market): string {
  return { click: 'Clicks', thousand: 'Impressions', sale: 'Wins billed' }[priceUnit];
}
