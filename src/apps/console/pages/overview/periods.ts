import { timeIn } from '../../shared/market-time.js';
import type { Market } from '../../shared/format.js';

/** The periods of a report, in hours. 0 is all time. */
export const PERIODS = [
  { value: '1', label: 'Last hour' },
  { value: '24', label: 'Last 24 hours' },
  { value: '168', label: 'Last 7 days' },
  { value: '720', label: 'Last 30 days' },
  { value: '0', label: 'All time' },
];

/** Long enough to hold days with the model and days without it. */
export const USUAL_PERIOD = '720';

/**
 * A period of several days is today and the whole days before it, as `added` is.
 * A shorter one starts on a minute, so that a query's key stays the same between renders.
 */
export function startOfPeriod(market: Market, period: string): string | undefined {
  const [now, hours] = [timeIn(market), Number(period)];
  if (hours === 0) return undefined;
  const start =
    hours > 24 ? now.minus({ days: hours / 24 - 1 }).startOf('day') : now.minus({ hours }).startOf('minute');
  return start.toJSDate().toISOString();
}
