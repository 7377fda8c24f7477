// The two figures of what a model is worth. Only the first allows for buyers' reactions.
import type { MarketTools } from '../../shared/context.js';
import { colourOf, lossColourOf, type Stat } from '../../parts/layout.js';
import { formatChange, formatDate, NOTHING, sentence } from '../../shared/text.js';
import type { Figures, Report } from './time-charts.js';

export function addedStat({ total, experiment }: Report, { format, money }: MarketTools): Stat {
  const { added, liftNote = 'it has not been measured' } = total;
  const label = format.words.added;
  if (added && !total.lift) return { label, value: money(added.estimate), note: sentence(liftNote) };
  if (added) {
    const note = `95% sure: ${money(added.low)} to ${money(added.high)}`;
    return { label, value: money(added.estimate), colour: colourOf(added), note };
  }
  if (experiment?.phase === 'off') return { label, value: 'Not measured', note: sentence(liftNote) };
  const dueDate = experiment?.phase === 'measuring' && experiment.answerBy;
  const note = dueDate ? `Expected by ${formatDate(dueDate)}.` : sentence(liftNote);
  return { label, value: 'Not known yet', note };
}

export function gainStat(
  { gainAtUnchangedBids: gain, gainNote = 'not measured yet' }: Figures,
  { format, money }: MarketTools,
): Stat {
  const label = format.words.gain;
  if (!gain) return { label, value: NOTHING, note: sentence(gainNote) };
  const isShare = Object.values(gain.share).every((share) => share !== null);
  const [estimate, low, high] = (['estimate', 'low', 'high'] as const).map((part) =>
    isShare ? formatChange(gain.share[part]) : money(gain.perAuction[part]),
  );
  return {
    label,
    value: estimate,
    colour: lossColourOf(gain.perAuction),
    note: `95% sure: ${low} to ${high}${isShare ? '' : ' an auction'}${gain.measuredBy === 'shadow' ? ', in shadow' : ''}`,
  };
}
