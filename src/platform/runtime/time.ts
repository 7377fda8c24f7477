import { DateTime } from 'luxon';

/** ISO 8601 also allows week dates and times without an offset, which would be read in a zone nobody chose. */
const RFC_3339 = /^[12]\d{3}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d))?$/i;

export const TIME_RULE = 'must be an RFC 3339 time such as 2030-01-31T12:00:00Z, or a date';

/** Reads a time with its offset, or a date as its midnight in UTC. NaN for anything else. */
export function parseTimeMs(text: string): number {
  return RFC_3339.test(text) ? DateTime.fromISO(text.replace(' ', 'T'), { zone: 'utc' }).toMillis() : NaN;
}
