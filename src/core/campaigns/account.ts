import type { Budget } from './budget.js';
import { ClickForecast, type ClickPattern, expectedCostOf, type Traffic } from './click-forecast.js';

/** The clicks to come are taken to be Poisson, and room is kept for this many standard deviations above their mean. */
const SAFETY_DEVIATIONS = 2.5;
/** That margin may reach past a budget by this share of it, which lets a large budget be spent to its end. */
const TOLERATED_SHARE = 0.01;
/**
 * A paced day ends with few clicks to come, which can overshoot by little, and the whole margin would leave a small
 * budget unspent. So in a day's last hours its margin is whole only once
 * the clicks to come are this share of its budget.
 */
const FULL_MARGIN_SHARE = 0.5;
const LAST_HOURS_MS = 3 * 3_600_000;
const AMPLE_MICROS_MAX = 2 ** 30 - 1;

/** The moment of an auction. */
export interface Moment {
  /** The time that forecasts go by. It never stands still, as a market's clock may. */
  forecastMs: number;
  day: number;
  dayLeftMs: number;
  pattern: ClickPattern;
}

/** A budget as one replica sees it: a little behind the database, and with the clicks that it expects. */
export class Account {
  /** A cost that it can surely bear. Most bids need no other check, and a small first field takes one read of memory. */
  ampleMicros = AMPLE_MICROS_MAX;
  private limitNanos = Infinity;
  private dailyLimitNanos = Infinity;
  private spentNanos = 0;
  private day = 0;
  private daySpentNanos = 0;
  private version = 0;
  /** What was last expected of the clicks to come, which time only lowers. */
  private expectedNanos = 0;
  /** What wins cost that are billed with their auctions, and are being committed. */
  private heldNanos = 0;
  readonly forecast = new ClickForecast();

  constructor(readonly name: string) {}

  get isLimited(): boolean {
    return this.limitNanos < Infinity || this.dailyLimitNanos < Infinity;
  }

  /** Readings may arrive out of order. */
  update(budget: Budget, version: number): void {
    if (version <= this.version) return;
    this.version = version;
    this.limitNanos = Number(budget.limitNanos ?? Infinity);
    this.dailyLimitNanos = Number(budget.dailyLimitNanos ?? Infinity);
    this.spentNanos = Number(budget.spentNanos);
    this.day = budget.day;
    this.daySpentNanos = Number(budget.daySpentNanos);
    this.reckon();
  }

  /** A negative amount is released. */
  hold(nanos: number): void {
    this.heldNanos += nanos;
    this.reckon();
  }

  addTraffic(traffic: Traffic, { forecastMs, pattern }: Moment): void {
    this.forecast.add(traffic, forecastMs);
    this.expectedNanos = this.forecast.expectedNanos(pattern, forecastMs);
    this.reckon();
  }

  spentOnNanos(day: number): number {
    return this.day === day ? this.daySpentNanos : 0;
  }

  leftNanos(): number {
    return this.limitNanos - this.spentNanos - this.heldNanos;
  }

  leftOnNanos(day: number): number {
    return this.dailyLimitNanos - this.spentOnNanos(day) - this.heldNanos;
  }

  /** Whether this traffic is enough, beside what is left, for other replicas to need it soon. */
  isMovedBy(traffic: Traffic, { day, pattern }: Moment): boolean {
    return (
      expectedCostOf(traffic, pattern) > TOLERATED_SHARE * Math.min(this.leftNanos(), this.leftOnNanos(day))
    );
  }

  /** Whether the clicks to come, at about this cost each, may well use up what is left. */
  isSpokenFor(clickNanos: number, { forecastMs, day, dayLeftMs, pattern }: Moment): boolean {
    if (clickNanos < 1000 * this.ampleMicros) return false;
    this.expectedNanos = this.forecast.expectedNanos(pattern, forecastMs);
    // Yesterday's spend no longer stands in the way.
    if (day > this.day) [this.day, this.daySpentNanos] = [day, 0];
    this.reckon();
    const todayNanos = this.forecast.expectedNanos(pattern, forecastMs, dayLeftMs);
    const marginShare =
      dayLeftMs > LAST_HOURS_MS ? 1 : Math.min(1, todayNanos / (FULL_MARGIN_SHARE * this.dailyLimitNanos));
    return (
      withMargin(this.expectedNanos, clickNanos) >= this.leftNanos() + TOLERATED_SHARE * this.limitNanos ||
      withMargin(todayNanos, clickNanos, marginShare) >=
        this.leftOnNanos(day) + TOLERATED_SHARE * this.dailyLimitNanos
    );
  }

  /** Where the expected clicks and one more each cost under this share of what is left, the margin fits too. */
  private reckon(): void {
    const shareNanos = Math.min(this.leftNanos(), this.leftOnNanos(this.day)) / (1 + SAFETY_DEVIATIONS);
    this.ampleMicros =
      this.expectedNanos < shareNanos ? Math.min(shareNanos / 1000, AMPLE_MICROS_MAX) | 0 : 0;
  }
}

function withMargin(expectedNanos: number, clickNanos: number, share = 1): number {
  return expectedNanos + share * SAFETY_DEVIATIONS * Math.sqrt(expectedNanos * clickNanos);
}
