import { mean, runningTotals, sum } from '../../base/statistics.js';
import { Sums } from './sums.js';

export const HOURS = 24;
const DAYS_READ = 21;
/** Last week's hour says more than yesterday's, since weekends have a shape of their own. */
const SAME_WEEKDAY_WEIGHT = 3;
/** Today's level is believed once about this share of a usual day has passed. */
const LEVEL_PRIOR_SHARE = 0.05;

/** The auctions that are expected between two times. */
export type Forecast = (fromDay: number, toDay: number) => number;

/** A market's auctions by the hour. Times are local days since 1970, with the share of the day that has passed. */
export class Traffic {
  /** Keyed by the hour since 1970. Fading gives recent days more weight in the forecast. */
  readonly hours = new Sums({ auctions: 7 });

  count(day: number): void {
    this.hours.add(String(hourOf(day)), day, { auctions: 1 });
  }

  /** Each hour's weighted mean over the last weeks, scaled by how today has gone. Without history it is flat. */
  forecast(day: number): Forecast {
    const [now, today] = [hourOf(day), Math.floor(day) * HOURS];
    const countAt = (hour: number): number => this.hours.rows.get(String(hour))?.[1] ?? 0;
    const [counts, weights] = [new Float64Array(HOURS), new Float64Array(HOURS)];
    let hasBegun = false;
    for (let daysAgo = DAYS_READ; daysAgo >= 0; daysAgo--) {
      const start = today - daysAgo * HOURS;
      const past = Array.from({ length: Math.min(HOURS, now - start) }, (_, hour) => countAt(start + hour));
      // A day with no traffic at all says nothing of the shape.
      if (sum(past) === 0) continue;
      const isSameWeekday = daysAgo > 0 && daysAgo % 7 === 0;
      const weight = this.hours.kept('auctions', daysAgo) * (isSameWeekday ? SAME_WEEKDAY_WEIGHT : 1);
      for (const [hour, count] of past.entries()) {
        hasBegun ||= count > 0;
        if (!hasBegun || (daysAgo === 0 && weights[hour] > 0)) continue;
        counts[hour] += weight * count;
        weights[hour] += weight;
      }
    }
    const seen = counts.map((count, hour) => count / weights[hour]);
    const known = seen.filter((count) => count >= 0);
    const flat = known.length > 0 ? mean(known) : countAt(now) / (day * HOURS - now || 1);
    // No hour is taken to be empty, so that what is left always has somewhere to go.
    const totals = runningTotals(seen.map((count) => (count >= 0 ? count : flat) + flat / 1000 + 1e-9));

    let soFar = 0;
    for (let hour = today; hour < now; hour++) soFar += countAt(hour);
    const prior = LEVEL_PRIOR_SHARE * totals[HOURS];
    const level = hasBegun && known.length === HOURS ? (soFar + prior) / (totals[now - today] + prior) : 1;
    const upTo = (time: number): number => {
      const [days, hours] = [Math.floor(time) - Math.floor(day), (time - Math.floor(time)) * HOURS];
      const hour = Math.floor(hours);
      const within = totals[hour] + (hours - hour) * (totals[hour + 1] - totals[hour]);
      return days <= 0
        ? level * (days * totals[HOURS] + within)
        : (level + days - 1) * totals[HOURS] + within;
    };
    return (fromDay, toDay) => Math.max(0, upTo(toDay) - upTo(fromDay));
  }
}

/** A time that is on the hour may have been rounded to just before it. */
function hourOf(day: number): number {
  return Math.floor(day * HOURS + 1e-6);
}
