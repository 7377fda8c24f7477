const DATE_AND_TIME = /^([12]\d{3}-\d\d-\d\d)([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/i;

export const TIME_RULE = 'must be an RFC 3339 time such as 2030-01-31T12:00:00Z, or a date';

/** Reads a time with its offset, or a date as its midnight in UTC. NaN for anything else. */
export function parseTimeMs(text: string): number {
  const date = DATE_AND_TIME.exec(text)?.[1];
  // `Date` would read 31 February as a day in March.
  return date && new Date(date).getUTCDate() === Number(date.slice(-2)) ? Date.parse(text) : NaN;
}
