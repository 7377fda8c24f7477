import { Problem } from '../../core/base/problem.js';
import type { Queries } from '../../platform/database/sql.js';
import { type Calendar, DAY_MS } from '../markets/calendar.js';

/** `to` is not included. An end that is missing is open. */
export interface Period {
  from?: Date;
  to?: Date;
}

/** Days on the market's calendar, as `party_totals` numbers them. `toDay` is not included. */
export interface Days {
  fromDay?: number;
  toDay: number;
}

export function readPeriod(calendar: Calendar, query: { from?: string; to?: string }): Period {
  const [from, to] = [query.from, query.to].map((time) => (time ? calendar.read(time) : undefined));
  if (from && to && from > to)
    throw new Problem('invalid-input', `from (${query.from}) must not be later than to (${query.to})`);
  return { from, to };
}

/** The whole days that hold a period. One with no end runs through today. */
export function daysHolding(calendar: Calendar, { from, to }: Period, nowMs: number): Days {
  const lastMs = to ? to.getTime() - 1 : Math.max(nowMs, from?.getTime() ?? nowMs);
  return { fromDay: from && calendar.dayNumberOf(from.getTime()), toDay: calendar.dayNumberOf(lastMs) + 1 };
}

export function dateOfDay(day: number): string {
  return new Date(day * DAY_MS).toISOString().split('T')[0];
}

/** Charges are dated by the database, whose time may differ from this replica's. */
export async function booksTimeMs(sql: Queries, marketId: number): Promise<number> {
  const [{ now }] = await sql.query<{ now: Date }>('SELECT market_time($1) AS now', [marketId]);
  return now.getTime();
}
