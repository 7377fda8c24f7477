// Picks the strength at which the whole market runs for the next few days: a switchback experiment that ends itself.
import { type Random, randomIndex } from '../../base/random.js';
import { type Findings, isOff } from './findings.js';
import type { Range } from './range.js';
import { type Strength, STRENGTHS } from './totals.js';

/**
 * `measuring` takes turns with and without the model. `settled` keeps the best strength, with a rare check.
 * `losing` keeps the model out, since it clearly loses money at every strength, and tries it again now and then.
 */
export const PHASES = ['measuring', 'settled', 'losing'] as const;

/** A stretch of whole days at one strength. It is stored. */
export interface Plan {
  phase: (typeof PHASES)[number];
  strength: Strength;
  fromDay: number;
  /** The first day of the next plan. */
  untilDay: number;
  /** The day on which a model first served under the experiment. */
  startedDay: number;
  /** The end of the last stretch on the side that the market does not favour. */
  checkedDay: number;
}

/** The controller forgets older days, since buyers change. */
export const MEMORY_DAYS = 180;
/** Measuring is over within this many days, unless too few of them had auctions. */
const MEASURING_DAYS = 28;
/** Drawn by lot, so that buyers cannot foresee a switch and stretches do not keep step with the week. */
const STRETCH_DAYS = [4, 5];
/** The first turns are short, for an early answer. The second are this long, so that slow buyers come to rest. */
const LONG_TURN_DAYS = 8;
/** Days between checks once settled: while the lift is not known well enough, and when it is. */
const CHECK_EVERY_DAYS = { unsure: 35, sure: 70 };
/** The lift is known well enough when its interval reaches no further than this on each side. */
const PRECISION = { points: 0.025, ofLift: 0.1 };
/** Under this chance that they react, buyers plainly do not. */
const REACTION_UNLIKELY = 0.05;

/** The share of its margin of error that counts for a strength, so that one which is little known gets tried. */
const OPTIMISM = 0.25;
/** A model is not given up before it has had this many days at the softest strength, where it is likeliest to pay. */
const SOFTEST_DAYS_MIN = 8;

/** The strength above none that pays best in the long run. */
export function bestStrength(findings: Findings): { strength: Strength; lift: Range } {
  const promiseOf = ({ estimate, high }: Range): number => estimate + OPTIMISM * (high - estimate);
  return STRENGTHS.slice(1)
    .map((strength) => ({ strength, lift: findings.longRunLift(strength) }))
    .reduce((best, next) => (promiseOf(next.lift) >= promiseOf(best.lift) ? next : best));
}

function isKnown(findings: Findings, { estimate, low, high }: Range): boolean {
  if (!findings.isInformed) return false;
  const reach = PRECISION.points + PRECISION.ofLift * Math.abs(estimate);
  return findings.chanceOfReaction < REACTION_UNLIKELY || Math.max(high - estimate, estimate - low) <= reach;
}

/** The day by which measuring is expected to end. */
export function answerDayOf({ startedDay, untilDay }: Plan): number {
  return Math.max(startedDay + MEASURING_DAYS, untilDay);
}

/** What a market runs under from the day on which its first model serves. */
export function firstPlan(day: number): Plan {
  const untilDay = day + STRETCH_DAYS[0];
  return { phase: 'measuring', strength: 1, fromDay: day, untilDay, startedDay: day, checkedDay: day };
}

/** The plan that follows one that has run out. */
export function nextPlan(last: Plan, findings: Findings, random: Random): Plan {
  const { today, history } = findings;
  const stretchDays = STRETCH_DAYS[randomIndex(random, STRETCH_DAYS.length)];
  const plan = (phase: Plan['phase'], strength: Strength, isCheck = false, days = stretchDays): Plan => ({
    phase,
    strength,
    fromDay: today,
    untilDay: today + days,
    startedDay: last.startedDay,
    checkedDay: isCheck ? today + days : last.checkedDay,
  });
  // Days off would teach nothing about a model that has not served yet.
  if (history.days.every(isOff)) return firstPlan(today);

  const { strength: best, lift } = bestStrength(findings);
  const softestDays = history.days.filter((day) => !isOff(day) && day.strength <= STRENGTHS[1]).length;
  const isTooSoonToGiveUp = lift.estimate < 0 && softestDays < SOFTEST_DAYS_MIN;
  const strength = isTooSoonToGiveUp ? STRENGTHS[1] : best;
  const known = !isTooSoonToGiveUp && isKnown(findings, lift);
  const isCheckDue = today - last.checkedDay >= CHECK_EVERY_DAYS[known ? 'sure' : 'unsure'];
  if (findings.isInformed && !isTooSoonToGiveUp && lift.high < 0) {
    const isTrial = today - last.checkedDay >= CHECK_EVERY_DAYS.unsure;
    return plan('losing', isTrial ? strength : 0, isTrial || last.phase !== 'losing');
  }
  if (!findings.biddersRecur) return plan('settled', findings.isInformed ? strength : 1);
  if (!known && (last.phase === 'measuring' || !findings.isInformed)) {
    if (last.checkedDay === last.startedDay) return plan('measuring', 0, true);
    if (today - last.checkedDay >= LONG_TURN_DAYS) return plan('measuring', 0, true, LONG_TURN_DAYS);
    const hasTimeForMore = today + LONG_TURN_DAYS < last.startedDay + MEASURING_DAYS || !findings.isInformed;
    if (hasTimeForMore) return plan('measuring', strength, false, LONG_TURN_DAYS / 2);
  }
  // A close call goes to the model, since days with it go on teaching and days without it do not.
  const pays = isTooSoonToGiveUp || lift.estimate + lift.high >= 0;
  return plan('settled', pays === isCheckDue ? 0 : strength, isCheckDue);
}
