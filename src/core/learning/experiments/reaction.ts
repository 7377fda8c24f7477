// How buyers answer pressure: a Bayesian regression of a daily series on the pressure of the days before.
import { mean, sum } from '../../base/statistics.js';
import { BACKGROUNDS, centred, designOf, whiten } from './background.js';
import type { Day, History, Pressure } from './days.js';

/** How many days buyers may take to make 63% of their answer, each with its prior chance. */
const LAGS = [
  { days: 0.05, chance: 0.25 },
  { days: 0.5, chance: 0.25 },
  { days: 1.5, chance: 0.22 },
  { days: 3.5, chance: 0.18 },
  { days: 8, chance: 0.1 },
];

/** A normal prior on how far a series falls for each unit of pressure. */
interface Prior {
  isReacting: boolean;
  mean: Pressure;
  spread: Pressure;
}

/** A spike and a slab. Buyers who hold their spend fixed take back all of the gain, which is a slope of 1. */
const PRIORS: Prior[] = [
  { isReacting: false, mean: { gain: 0.03, lostSales: 0 }, spread: { gain: 0.07, lostSales: 0.01 } },
  { isReacting: true, mean: { gain: 0.5, lostSales: 0.15 }, spread: { gain: 0.4, lostSales: 0.25 } },
];

/** One account of the series, with a normal posterior on its slopes. */
export interface Account {
  weight: number;
  isReacting: boolean;
  /** Its place in `LAGS`. */
  lag: number;
  slopes: Pressure;
  covariance: [gain: number, both: number, lostSales: number];
}

export interface Reaction {
  /** Their weights add up to 1. */
  accounts: Account[];
  /** By lag and then by day: the pressure that buyers have answered so far. */
  felt: Pressure[][];
}

const NEGLIGIBLE_WEIGHT = 1e-5;

/** Exponential smoothing, averaged over each day. Pressure is taken to stay as it was over days with no auctions. */
function feltPressures(days: Day[], lagDays: number): Pressure[] {
  const keptOnAverage = lagDays * (1 - Math.exp(-1 / lagDays));
  let felt: Pressure = { gain: 0, lostSales: 0 };
  return days.map(({ day, pressure }, at) => {
    const towards = (kept: number): Pressure => ({
      gain: pressure.gain + kept * (felt.gain - pressure.gain),
      lostSales: pressure.lostSales + kept * (felt.lostSales - pressure.lostSales),
    });
    const during = towards(keptOnAverage);
    felt = towards(Math.exp((day - (days[at + 1]?.day ?? day)) / lagDays));
    return during;
  });
}

function dot(one: Float64Array, other: Float64Array): number {
  let total = 0;
  for (let at = 0; at < one.length; at++) total += one[at] * other[at];
  return total;
}

/** The conjugate update for `series = -slopes · pressure + noise`, on whitened columns. */
function update(
  { mean: centre, spread }: Prior,
  [series, gains, losses]: Float64Array[],
): Pick<Account, 'slopes' | 'covariance'> & { logEvidence: number } {
  const [gainPrecision, lossPrecision] = [spread.gain ** -2, spread.lostSales ** -2];
  const [a, b, c] = [dot(gains, gains) + gainPrecision, dot(gains, losses), dot(losses, losses) + lossPrecision];
  const u = gainPrecision * centre.gain - dot(gains, series);
  const v = lossPrecision * centre.lostSales - dot(losses, series);
  const determinant = a * c - b * b;
  const slopes = { gain: (c * u - b * v) / determinant, lostSales: (a * v - b * u) / determinant };
  const misfit =
    dot(series, series) +
    gainPrecision * centre.gain ** 2 +
    lossPrecision * centre.lostSales ** 2 -
    (slopes.gain * u + slopes.lostSales * v);
  return {
    slopes,
    covariance: [c / determinant, -b / determinant, a / determinant],
    logEvidence: -(misfit + Math.log(determinant / (gainPrecision * lossPrecision))) / 2,
  };
}

function normalised(accounts: Account[]): Account[] {
  const total = sum(accounts.map(({ weight }) => weight));
  return accounts.map((account) => ({ ...account, weight: account.weight / total }));
}

/** The days that show a whole day's prices. A market's first may have begun at any hour. */
function wholeDays(days: Day[], today: number): number[] {
  const usual = mean(days.map(({ auctions }) => auctions));
  return days.flatMap(({ day, auctions }, at) => (day < today && (at > 0 || auctions > 0.6 * usual) ? at : []));
}

/** Fits the logarithm that `read` gives of each day. `gainError` widens the prior of an answer that comes at once. */
export function fitSeries(days: Day[], today: number, read: (day: Day) => number, gainError = 0): Reaction {
  const felt = LAGS.map((lag) => feltPressures(days, lag.days));
  const used = wholeDays(days, today);
  const design = designOf(used.map((at) => days[at]));
  const columns = [
    centred(used.map((at) => read(days[at]))),
    ...felt.flatMap((pressures) => [
      used.map((at) => pressures[at].gain),
      used.map((at) => pressures[at].lostSales),
    ]),
  ];
  const priors = PRIORS.map((prior) => ({
    ...prior,
    spread: { ...prior.spread, gain: Math.hypot(prior.spread.gain, gainError) },
  }));
  const fits = BACKGROUNDS.flatMap((background) => {
    const { columns: white, logDeterminant } = whiten(design, columns, background);
    return LAGS.flatMap(({ chance }, lag) =>
      priors.map((prior) => {
        const { logEvidence, slopes, covariance } = update(prior, [white[0], white[2 * lag + 1], white[2 * lag + 2]]);
        const weight = logEvidence - logDeterminant / 2 + Math.log(chance);
        return { slopes, covariance, lag, isReacting: prior.isReacting, weight };
      }),
    );
  });
  const best = Math.max(...fits.map(({ weight }) => weight));
  for (const fit of fits) fit.weight = Math.exp(fit.weight - best);
  return { felt, accounts: normalised(fits) };
}

export const logBidsPerAuction = ({ bids, auctions }: Day): number => Math.log((bids + 0.5) / auctions);

/**
 * How the gain with no model falls under pressure. The number of bids is far less noisy than money, so where it moves
 * it settles whether buyers react, and how fast.
 */
export function fitReaction({ days, pressures, gainError }: History, today: number): Reaction {
  const usual = sum(days.map(({ plainGain }) => plainGain)) / sum(days.map(({ auctions }) => auctions));
  const logGain = ({ plainGain, auctions }: Day): number =>
    usual ? Math.sign(usual) * Math.log(Math.max(0.05, plainGain / auctions / usual)) : 0;
  const slopeError = gainError / Math.max(Math.abs(pressures.at(-1)!.gain), 0.01);
  const { felt, accounts } = fitSeries(days, today, logGain, slopeError);
  const turnout = fitSeries(days, today, logBidsPerAuction).accounts;
  const weightOf = (some: Account[]): number => sum(some.map(({ weight }) => weight));
  const steadyTurnout = weightOf(turnout.filter(({ isReacting }) => !isReacting));
  const movedTurnout = LAGS.map(
    ({ chance }, lag) => weightOf(turnout.filter((each) => each.isReacting && each.lag === lag)) / chance,
  );
  // Buyers who react may do so by their prices alone. The last term keeps every account possible.
  const weighed = accounts.map((account) => ({
    ...account,
    weight: account.weight * (steadyTurnout + (account.isReacting ? movedTurnout[account.lag] : 0) + 1e-9),
  }));
  return { felt, accounts: normalised(normalised(weighed).filter(({ weight }) => weight > NEGLIGIBLE_WEIGHT)) };
}

/** Where bidders do not come back, nothing carries over. */
export function noReaction({ days }: History): Reaction {
  const slopes = { gain: 0, lostSales: 0 };
  return {
    felt: [days.map(({ pressure }) => pressure)],
    accounts: [{ weight: 1, isReacting: false, lag: 0, slopes, covariance: [0, 0, 0] }],
  };
}

/** By how much the logarithm of the series falls under this pressure. */
export function fallUnder({ slopes }: Account, { gain, lostSales }: Pressure): number {
  return slopes.gain * gain + slopes.lostSales * lostSales;
}

export function varianceOfFall({ covariance }: Account, { gain, lostSales }: Pressure): number {
  return Math.max(0, covariance[0] * gain ** 2 + 2 * covariance[1] * gain * lostSales + covariance[2] * lostSales ** 2);
}

export interface Range {
  estimate: number;
  low: number;
  high: number;
}

/** Less than the 2.5% of a single look, since the same experiment is looked at every day. */
const TAIL = 0.015;
const NORMAL_POINTS = Array.from({ length: 41 }, (_, at) => (at - 20) / 5);
const NORMAL_TOTAL = sum(NORMAL_POINTS.map((z) => Math.exp(-(z * z) / 2)));

/** The posterior mean and interval of a figure that is normal under each account. */
export function rangeOver(
  { accounts }: Reaction,
  figure: (account: Account) => { mean: number; variance: number },
): Range {
  const points = accounts.flatMap((account) => {
    const { mean: centre, variance } = figure(account);
    return NORMAL_POINTS.map((z) => ({
      value: centre + z * Math.sqrt(variance),
      weight: (account.weight * Math.exp(-(z * z) / 2)) / NORMAL_TOTAL,
    }));
  });
  points.sort((one, other) => one.value - other.value);
  const valueAt = (share: number): number => points.find(({ weight }) => (share -= weight) <= 0)!.value;
  const [low, high] = [valueAt(TAIL), valueAt(1 - TAIL)];
  const estimate = sum(points.map(({ value, weight }) => value * weight));
  return { estimate, low: Math.min(low, estimate), high: Math.max(high, estimate) };
}
