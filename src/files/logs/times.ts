import { DateTime } from 'luxon';
import { BadCell, Convention } from './convention.js';
import { DAY_MS } from './days.js';

export type DateOrder = 'dmy' | 'mdy';

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];

const SPREADSHEET_EPOCH_MS = DateTime.utc(1899, 12, 30).toMillis();
const [EARLIEST_MS, LATEST_MS] = [1700, 2300].map((year) => DateTime.utc(year).toMillis());
const DAYS_KEPT_MAX = 20_000;

const DATE_AND_CLOCK =
  /^(.{6,32}?)(?:(?:T|,? +(?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([ap])\.?m\.?)?)?(?: ?(?:Z|UTC|GMT))?(?:(?<=:\d\d.*) ?([+-])(\d\d):?(\d\d)?)?$/i;
const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/;
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)$/;
const NAMED_MONTH =
  /^(?:[a-z]+,? )??(?:(\d\d?)(?:st|nd|rd|th|\.)?[ -]([a-z]{3,9})\.?|([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?),?[ -](\d{4}|\d\d)$/i;
const COMPACT = /^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:T?(\d\d)(\d\d)(\d\d)(\d{3})?Z?)?$/;
const NOT_A_TIME = 'is not a time. Write it as 2024-03-01T10:00:00Z, or as seconds since 1970';

/**
 * Reads one column of times as milliseconds since 1970. A time without a zone is in UTC.
 * Luxon's parsers take several times what an import can spend on a whole row, so it is asked only for each day's start.
 */
export class TimeReader {
  private readonly order: Convention<DateOrder>;
  /** Chosen by the column's first number, so that every row is on one scale. */
  private fromCount: ((count: number) => number) | undefined;
  private last = { text: '', timeMs: NaN };
  private lastDate = { text: '', timeMs: NaN };

  constructor(given: DateOrder | undefined) {
    this.order = new Convention('dates', ['dmy', 'mdy'], given);
  }

  read(text: string): number {
    if (text === this.last.text) return this.last.timeMs;
    const timeMs = text.length > 80 ? NaN : (this.readDigits(text) ?? this.readWritten(text));
    if (timeMs >= LATEST_MS && /\D/.test(text)) throw new BadCell('is after the year 2299');
    if (!(timeMs >= EARLIEST_MS && timeMs < LATEST_MS)) throw new BadCell(NOT_A_TIME);
    this.last = { text, timeMs };
    return timeMs;
  }

  /** Learns from a cell without reading it. */
  survey(text: string): void {
    const match = /^(\d\d?)[-/](\d\d?)[-/]/.exec(text);
    if (match && +match[1] > 12 !== +match[2] > 12) this.order.observe(+match[1] > 12 ? 'dmy' : 'mdy');
  }

  private readDigits(text: string): number | undefined {
    if (!/^\d+([.,]\d+)?(T\d+Z?)?$/.test(text)) return undefined;
    const compact = this.fromCount ? null : COMPACT.exec(text);
    if (compact) {
      const [year, month, day, hour, minute, second, ms] = compact.slice(1).map((part) => Number(part ?? 0));
      return dayMs(year, month, day) + clockMs(hour, minute, second) + ms;
    }
    const count = Number(text.replace(',', '.'));
    this.fromCount ??= scaleFor(count);
    return Math.round(this.fromCount(count));
  }

  private readWritten(text: string): number {
    const match = DATE_AND_CLOCK.exec(text.replace(/[\u00a0\u202f]/g, ' '));
    if (!match) return NaN;
    const [, date, hour = 0, minute = 0, second = 0, fraction, half, sign, zoneHour = 0, zoneMinute = 0] =
      match;
    if (date !== this.lastDate.text) this.lastDate = { text: date, timeMs: this.readDate(date) };
    if (half && +hour > 12) return NaN;
    const hourOfDay = half ? (+hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : +hour;
    return (
      this.lastDate.timeMs +
      clockMs(hourOfDay, +minute, +second) +
      (fraction ? Number(fraction.slice(0, 3).padEnd(3, '0')) : 0) -
      (sign === '-' ? -1 : 1) * clockMs(+zoneHour, +zoneMinute, 0)
    );
  }

  private readDate(text: string): number {
    const iso = YEAR_FIRST.exec(text);
    if (iso) return dayMs(+iso[1], +iso[2], +iso[3]);
    const named = NAMED_MONTH.exec(text);
    if (named) {
      const month = MONTHS.indexOf((named[2] ?? named[3]).slice(0, 3).toLowerCase()) + 1;
      return dayMs(fullYear(named[5]), month, +(named[1] ?? named[4]));
    }
    const local = YEAR_LAST.exec(text);
    if (!local) return NaN;
    const [first, second] = [+local[1], +local[3]];
    this.survey(text);
    const isPlain = first > 12 || second > 12 || first === second;
    // Dates with points have the day first wherever they are in use.
    const hint = local[2] === '.' ? 'dmy' : undefined;
    const isDayFirst = isPlain
      ? first > 12
      : this.order.settle('could have the day or the month first', hint) === 'dmy';
    return dayMs(fullYear(local[4]), isDayFirst ? second : first, isDayFirst ? first : second);
  }
}

/** A bare number is a year, a spreadsheet's count of days, or a Unix time in seconds down to nanoseconds. */
function scaleFor(first: number): (count: number) => number {
  if (first >= 1900 && first <= 2100) return (year) => (Number.isInteger(year) ? dayMs(year, 1, 1) : NaN);
  if (first >= 20_000 && first <= 70_000) return (days) => SPREADSHEET_EPOCH_MS + days * DAY_MS;
  const countsPerSecond = [1, 1e3, 1e6].find((unit) => first / unit < 1e10) ?? 1e9;
  return (count) => (count / countsPerSecond) * 1000;
}

function fullYear(digits: string): number {
  return digits.length === 4 ? +digits : +digits + (+digits < 69 ? 2000 : 1900);
}

const dayStartsMs = new Map<number, number>();

/** NaN for a day that the calendar does not have. */
function dayMs(year: number, month: number, day: number): number {
  const key = (year * 100 + month) * 100 + day;
  let startMs = dayStartsMs.get(key);
  if (startMs !== undefined) return startMs;
  if (dayStartsMs.size === DAYS_KEPT_MAX) dayStartsMs.clear();
  dayStartsMs.set(key, (startMs = DateTime.utc(year, month, day).toMillis()));
  return startMs;
}

function clockMs(hour: number, minute: number, second: number): number {
  return hour > 24 || minute > 59 || second > 60 ? NaN : ((hour * 60 + minute) * 60 + second) * 1000;
}
