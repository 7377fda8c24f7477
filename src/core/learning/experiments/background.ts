// What a daily series does by itself: a wandering level, a trend, a weekly shape, and the pull of traffic and signals.
import { mean } from '../../base/statistics.js';
import type { Day } from './days.js';

/** Standard deviations, of the logarithm of a series. */
export interface Background {
  dailyNoise: number;
  dailyDrift: number;
  dailyTrend: number;
  weeklyShape: number;
}

const DAILY_NOISES = [0.004, 0.008, 0.014, 0.022, 0.033, 0.05, 0.08, 0.14, 0.25, 0.5];
const WEEKLY_SHAPES = [0.005, 0.04, 0.2];
/** A level that stays, one that trends, and two that also wander. */
const COURSES = [
  { dailyDrift: 0.0007, dailyTrend: 0.0003 },
  { dailyDrift: 0.0007, dailyTrend: 0.004 },
  { dailyDrift: 0.005, dailyTrend: 0.002 },
  { dailyDrift: 0.02, dailyTrend: 0.002 },
];

/** Every mix is tried, and weighed by how well it explains the series. */
export const BACKGROUNDS: Background[] = DAILY_NOISES.flatMap((dailyNoise) =>
  COURSES.flatMap((course) => WEEKLY_SHAPES.map((weeklyShape) => ({ dailyNoise, weeklyShape, ...course }))),
);

/** Prior standard deviations: of the level, and of the elasticities to traffic and signals. */
const PRIOR = { level: 2, traffic: 0.5, signal: 0.7 };
const WEEK_DAYS = 7;

/** A day as the filter reads it. */
export interface DesignRow {
  daysSinceLast: number;
  /** Above 1 for a day with fewer auctions than usual. */
  noiseScale: number;
  regressors: number[];
}

export function centred(values: number[]): number[] {
  const centre = mean(values);
  return values.map((value) => value - centre);
}

export function designOf(days: Day[]): DesignRow[] {
  const times = centred(days.map(({ day }) => day));
  const traffic = centred(days.map(({ auctions }) => Math.log(auctions)));
  const hasSignals = days.every(({ signalled }) => signalled > 0);
  const signals = centred(days.map((day) => (hasSignals ? Math.log(day.signals / day.signalled) : 0)));
  return days.map(({ day }, at) => ({
    daysSinceLast: at === 0 ? 0 : day - days[at - 1].day,
    noiseScale: (1 + Math.exp(-traffic[at])) / 2,
    regressors: [
      1,
      times[at],
      traffic[at],
      signals[at],
      ...Array.from({ length: WEEK_DAYS }, (_, weekday) =>
        Number((day - days[0].day) % WEEK_DAYS === weekday),
      ),
    ],
  }));
}

export interface Whitened {
  /** Each column with the background taken out, so that what is left of a day has variance 1. */
  columns: Float64Array[];
  logDeterminant: number;
}

/** Generalised least squares by a Kalman filter. The columns share its gains, so more of them cost little. */
export function whiten(design: DesignRow[], columns: number[][], background: Background): Whitened {
  const spreads = [
    PRIOR.level,
    background.dailyTrend,
    PRIOR.traffic,
    PRIOR.signal,
    ...Array<number>(WEEK_DAYS).fill(background.weeklyShape),
  ];
  const size = spreads.length;
  const covariance = new Float64Array(size * size);
  spreads.forEach((spread, at) => (covariance[at * size + at] = spread ** 2));
  const states = columns.map(() => new Float64Array(size));
  const whitened = columns.map(() => new Float64Array(design.length));
  const gain = new Float64Array(size);
  let logDeterminant = 0;
  design.forEach(({ daysSinceLast, noiseScale, regressors }, day) => {
    covariance[0] += daysSinceLast * background.dailyDrift ** 2;
    let variance = noiseScale * background.dailyNoise ** 2;
    for (let row = 0; row < size; row++) {
      gain[row] = 0;
      for (let at = 0; at < size; at++) gain[row] += covariance[row * size + at] * regressors[at];
      variance += regressors[row] * gain[row];
    }
    for (let column = 0; column < columns.length; column++) {
      const state = states[column];
      let surprise = columns[column][day];
      for (let at = 0; at < size; at++) surprise -= regressors[at] * state[at];
      for (let at = 0; at < size; at++) state[at] += (gain[at] * surprise) / variance;
      whitened[column][day] = surprise / Math.sqrt(variance);
    }
    for (let row = 0; row < size; row++)
      for (let at = 0; at < size; at++) covariance[row * size + at] -= (gain[row] * gain[at]) / variance;
    logDeterminant += Math.log(variance);
  });
  return { columns: whitened, logDeterminant };
}
