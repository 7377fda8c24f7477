import { formatNumber, formatShare } from '../../shared/text.js';
import { type Figures, lossName, shareOf } from './words.js';

export interface LossShare {
  name: string;
  before: number | null;
  now: number | null;
}

/** The 97.5th percentile of the normal distribution. */
const Z_95 = 1.96;

export const riseOf = ({ before, now }: Omit<LossShare, 'name'>): number => (now ?? 0) - (before ?? 0);

export function formatPoints(change: number): string {
  return `${(100 * change).toLocaleString('en', { minimumFractionDigits: 1, maximumFractionDigits: 1, signDisplay: 'exceptZero' })} points`;
}

/** Each bid wins or has one reason for losing, so the changes in these shares add up to that in the win rate. */
export function lossSharesOf(before: Figures, now: Figures): LossShare[] {
  return Object.keys({ ...before.losses, ...now.losses })
    .map((code) => ({
      name: lossName(code),
      before: shareOf(before.losses[code] ?? 0, before.bids),
      now: shareOf(now.losses[code] ?? 0, now.bids),
    }))
    .sort((one, other) => riseOf(other) - riseOf(one));
}

/** Says how the win rate moved and why, unless a two-proportion z-test cannot tell the move from chance. */
export function verdictOf(before: Figures, now: Figures): string {
  if (now.bids === 0) return 'It made no bids in this period.';
  const won = `It won ${formatShare(now.winRate)} of ${formatNumber(now.bids)} bids`;
  if (before.bids === 0) return `${won}. It made none in the period before.`;
  const pooled = (before.wins + now.wins) / (before.bids + now.bids);
  const change = now.winRate! - before.winRate!;
  if (Math.abs(change) <= Z_95 * Math.sqrt(pooled * (1 - pooled) * (1 / before.bids + 1 / now.bids)))
    return `${won}, against ${formatShare(before.winRate)} in the period before. That is within chance.`;
  const cause = lossSharesOf(before, now).at(change < 0 ? 0 : -1)!;
  return `${won}, ${change < 0 ? 'down' : 'up'} from ${formatShare(before.winRate)} in the period before. The main cause is “${cause.name}”, which went from ${formatShare(cause.before)} to ${formatShare(cause.now)} of its bids.`;
}
