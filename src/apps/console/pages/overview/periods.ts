import { DateTime } from 'luxon';

/** The periods of a report, in hours. 0 is all time. */
export const PERIODS = [
  { value: '1', label: 'Last hour' },
  { value: '24', label: 'Last 24 hours' },
  { value: '168', label: 'Last 7 days' },
  { value: '720', label: 'Last 30 days' },
  { value: '0', label: 'All time' },
];

/** By the market's own clock, if it has one. To the minute, so that a query's key stays the same between renders. */
export function hoursAgo(clock: string | undefined, hours: number): string {
  const now = clock ? DateTime.fromISO(clock) : DateTime.now();
  return now.minus({ hours }).startOf('minute').toJSDate().toISOString();
}
