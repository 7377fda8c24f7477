const HOUR_MS = 3_600_000;

/** The periods of a report, in hours. 0 is all time. */
export const PERIODS = [
  { value: '1', label: 'Last hour' },
  { value: '24', label: 'Last 24 hours' },
  { value: '168', label: 'Last 7 days' },
  { value: '720', label: 'Last 30 days' },
  { value: '0', label: 'All time' },
];

/** To the minute, so that a query's key stays the same between renders. */
export function hoursAgo(hours: number): string {
  return `${new Date(Date.now() - hours * HOUR_MS).toISOString().slice(0, 16)}Z`;
}
