// The experiment's state and findings as sentences.
import type { BuyerChanges } from '../../core/learning/experiments/buyers.js';
import { answerDayOf, type Plan } from '../../core/learning/experiments/controller.js';
import type { Range } from '../../core/learning/experiments/range.js';
import { DAY_MS } from '../markets/calendar.js';
import type { BuyerCounts } from '../markets/market.js';

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

const DATE = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' });
const dateInWords = (day: number): string => DATE.format(day * DAY_MS);

export function describePlan(plan: Plan): string {
  const { phase, strength, untilDay } = plan;
  const state =
    strength === 0
      ? 'is off'
      : strength === 1
        ? 'runs at full strength'
        : `runs at ${100 * strength}% strength`;
  const now = `The model ${state} until ${dateInWords(untilDay)}`;
  if (phase === 'measuring')
    return `${now}. Days with and without it take turns, to see how bidders react. The answer is due by ${dateInWords(answerDayOf(plan))}.`;
  if (phase === 'losing')
    return `${now}. It loses money once bidders have reacted, and is only tried now and then.`;
  return `${now}. The market keeps to the strength that pays best, with a rare check.`;
}

function describeChange(subject: string, change: Range | null): string[] {
  if (!change) return [];
  if (change.low <= 0 && change.high >= 0) return [`${subject} shows no clear change.`];
  return [`${subject} ${change.estimate > 0 ? 'rises' : 'falls'} by ${percent(Math.abs(change.estimate))}.`];
}

export function describeBuyers(
  changes: BuyerChanges,
  { recur, regular, atCeiling, left }: BuyerCounts,
): string {
  if (!recur) return 'Bidders seldom come back, so nothing carries over from one day to the next.';
  const counts = `Of ${regular} regular bidders, ${atCeiling} seemed to reach a budget or other daily limit on the last whole day, and ${left} stopped bidding.`;
  return [
    ...describeChange('With the model at full strength, the price paid', changes.pricePaid),
    ...describeChange('The level of bids', changes.bidLevel),
    ...describeChange('The number of bids', changes.bidsPerAuction),
    ...(regular > 0 ? [counts] : []),
  ].join(' ');
}
