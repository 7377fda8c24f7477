import { DateTime } from 'luxon';
import type { Market } from './format.js';

/** A time, or a date for its start, in the market's zone. */
export function marketTime({ timeZone: zone = 'UTC' }: Market, time: string): DateTime {
  return DateTime.fromISO(time, { zone, locale: 'en-GB' });
}

/** The present, by the market's own clock if it has one. */
export function timeIn(market: Market): DateTime {
  return marketTime(market, market.clock ?? new Date().toISOString());
}

/** It names the zone, since a deadline must mean the same to every reader. */
export function formatMarketTime(market: Market, time: string): string {
  return marketTime(market, time).toFormat('d MMM yyyy, HH:mm (z)');
}

/** As a field of the type `datetime-local` holds it. */
export function toTimeField(market: Market, time: string | undefined): string {
  return time ? marketTime(market, time).toFormat("yyyy-MM-dd'T'HH:mm") : '';
}

export function fromTimeField(market: Market, text: string): string | null {
  return text ? marketTime(market, text).toISO({ suppressMilliseconds: true }) : null;
}
