import { LIMITS } from '../../core/base/limits.js';
import { DAY_MS } from '../markets/calendar.js';

/** This share of the rows are simply the newest, so that a change of prices shows at once. */
const NEWEST_SHARE = 0.25;
/** The rest are read in about this many runs, which is more than one an hour. Each costs a few queries. */
const RUNS = 1_000;

export const SPREAD_MS = LIMITS.refitSpreadDays * DAY_MS;

/** Paces a source that is read backwards in time, so that its rows last for the recent weeks. It is a leaky bucket. */
export class Spread {
  private newestMs: number | undefined;
  private readCount = 0;

  /** The source's stored traffic starts at `sinceMs`. */
  constructor(
    private readonly countMax: number,
    private readonly sinceMs: number,
  ) {}

  /** Counts rows that were read at a time. Returns an earlier time if all between should be passed over. */
  skipAfter(rowCount: number, timeMs: number): number | undefined {
    this.newestMs ??= timeMs;
    this.readCount += rowCount;
    const spanMs = Math.min(SPREAD_MS, this.newestMs - this.sinceMs);
    const share = (this.readCount / this.countMax - NEWEST_SHARE) / (1 - NEWEST_SHARE);
    const dueMs = this.newestMs - Math.min(share, 1) * spanMs;
    return timeMs - dueMs > spanMs / RUNS ? dueMs : undefined;
  }
}
