// Columns that are worked out from an auction's time. Their names hold the time zone, so a model needs no other.
import { IANAZone } from 'luxon';
import { getOrCreate } from '../../../base/groups.js';

export const TIME_COLUMN_PATTERN = '(hour|weekday) in (.+)';
export const HOUR_MS = 3_600_000;

/** Every zone's hours begin at a whole quarter of an hour. */
const QUARTER_MS = HOUR_MS / 4;
/** Offsets are remembered for about three years of quarters, since each takes microseconds to look up. */
const OFFSETS_MAX = 100_000;

export type TimeUnit = 'hour' | 'weekday';

export function timeColumn(unit: TimeUnit, timeZone: string): string {
  return `${unit} in ${timeZone}`;
}

/** Returns a function that gives the whole hours since 1970 began on the zone's clocks. */
export function localHoursIn(timeZone: string): (timeMs: number) => number {
  const [zone, offsets] = [IANAZone.create(timeZone), new Map<number, number>()];
  return (timeMs) => {
    if (offsets.size > OFFSETS_MAX) offsets.clear();
    const minutes = getOrCreate(offsets, Math.floor(timeMs / QUARTER_MS), () => zone.offset(timeMs));
    return Math.floor(timeMs / HOUR_MS + minutes / 60);
  };
}

/** For a column that `timeColumn` named: its value at a time. Hours run from 0, and weekdays from 1 for Monday. */
export function timeReaderOf(column: string): ((timeMs?: number) => number | undefined) | undefined {
  const [, unit, timeZone] = new RegExp(`^${TIME_COLUMN_PATTERN}$`).exec(column) ?? [];
  if (!unit) return undefined;
  const hoursAt = localHoursIn(timeZone);
  return (timeMs = NaN) => {
    if (Number.isNaN(timeMs)) return undefined;
    // 1970 began on a Thursday.
    const hours = hoursAt(timeMs) + 3 * 24;
    const ofWeek = hours - 168 * Math.floor(hours / 168);
    return unit === 'hour' ? ofWeek % 24 : 1 + Math.floor(ofWeek / 24);
  };
}
