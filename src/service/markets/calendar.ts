import { DateTime } from 'luxon';
import { parseTimeMs } from '../../platform/runtime/time.js';

export type CalendarUnit = 'minute' | 'hour' | 'day' | 'month';

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** An hour's label has its offset, since one hour a year comes twice. */
const LABEL_FORMATS: Record<CalendarUnit, string> = {
  minute: "yyyy-MM-dd'T'HH:mmZZ",
  hour: "yyyy-MM-dd'T'HH:mmZZ",
  day: 'yyyy-MM-dd',
  month: 'yyyy-MM',
};

/** Where a market's hours, days and months begin. Postgres is never asked, since its list of zones may differ. */
export class Calendar {
  /** The day that was last asked for, since a zone's offset takes microseconds to look up. */
  private day = { fromMs: 0, toMs: 0, number: 0 };

  constructor(readonly timeZone: string) {}

  /** The hour, day or month that holds a time. */
  periodOf(timeMs: number, unit: CalendarUnit): { fromMs: number; toMs: number } {
    const time = DateTime.fromMillis(timeMs, { zone: this.timeZone });
    return { fromMs: time.startOf(unit).toMillis(), toMs: time.endOf(unit).toMillis() + 1 };
  }

  /** The start of each period that holds any of the ascending times. */
  periodStarts(timesMs: number[], unit: CalendarUnit): Date[] {
    let period = { fromMs: 0, toMs: -Infinity };
    return timesMs.flatMap((timeMs) => {
      if (timeMs < period.toMs) return [];
      // Minutes begin together in every zone.
      const fromMs = Math.floor(timeMs / MINUTE_MS) * MINUTE_MS;
      period = unit === 'minute' ? { fromMs, toMs: fromMs + MINUTE_MS } : this.periodOf(timeMs, unit);
      return [new Date(period.fromMs)];
    });
  }

  /** What the period that starts at a time is called here, such as 2027-03. */
  labelOf(startMs: number, unit: CalendarUnit): string {
    return DateTime.fromMillis(startMs, { zone: this.timeZone, locale: 'en-US' }).toFormat(
      LABEL_FORMATS[unit],
    );
  }

  /** The local date of a time, in days since 1970. */
  dayNumberOf(timeMs: number): number {
    if (timeMs < this.day.fromMs || timeMs >= this.day.toMs) {
      const asUtc = DateTime.fromMillis(timeMs, { zone: this.timeZone }).setZone('utc', {
        keepLocalTime: true,
      });
      this.day = { ...this.periodOf(timeMs, 'day'), number: Math.floor(asUtc.toMillis() / DAY_MS) };
    }
    return this.day.number;
  }

  dayEndMsOf(timeMs: number): number {
    this.dayNumberOf(timeMs);
    return this.day.toMs;
  }

  /** A day's number, with the share of the day that has passed. */
  fractionalDayOf(timeMs: number): number {
    const number = this.dayNumberOf(timeMs);
    return number + (timeMs - this.day.fromMs) / (this.day.toMs - this.day.fromMs);
  }

  /** Reads a checked time. A date alone stands for its start here. */
  read(text: string): Date {
    return text.includes(':')
      ? new Date(parseTimeMs(text))
      : DateTime.fromISO(text, { zone: this.timeZone }).toJSDate();
  }
}
