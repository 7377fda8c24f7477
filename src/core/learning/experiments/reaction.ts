// How buyers answer pressure: a Bayesian regression of a daily series on the pressure of the days before.
import { addToGroup } from '../../base/groups.js';
import { mean, sum } from '../../base/statistics.js';
import { BACKGROUNDS, centred, designOf, whiten } from './background.js';
import type { Day, History, Pressure } from './days.js';
import { BID_LEVEL_PRIORS, LAGS, NO_REACTION, type Prior, WIDE_PRIORS } from './priors.js';
import { type Range, rangeOf } from './range.js';

/** Of the two slopes: the variance of the one, their covariance, and the variance of the other. */
type Covariance = [gain: number, both: number, lostSales: number];

/** One account of a series, with a normal distribution of how far its logarithm falls for each unit of pressure. */
export interface Account {
  weight: number;
  isReacting: boolean;
  /** Its place in `LAGS`. */
  lag: number;
  slopes: Pressure;
  covariance: Covariance;
}

function accountsOf(priors: Prior[], gainError: number): Account[] {
  return LAGS.flatMap(({ chance }, lag) =>
    priors.map((prior): Account => {
      const { slopes, spread } = prior;
      const covariance: Covariance = [spread.gain ** 2 + gainError ** 2, 0, spread.lostSales ** 2];
      return { weight: chance * prior.chance, isReacting: prior !== NO_REACTION, lag, slopes, covariance };
    }),
  );
}

export interface Reaction {
  /** Their weights add up to 1. */
  accounts: Account[];
  /** By lag and then by day: the pressure that buyers have answered so far. */
  felt: Pressure[][];
}

const NEGLIGIBLE_WEIGHT = 3e-5;

/** Exponential smoothing, averaged over each day. Pressure is taken to stay as it was over days with no auctions. */
function feltPressures(days: Day[], { days: lagDays, isOvernight }: (typeof LAGS)[number]): Pressure[] {
  const keptOnAverage = isOvernight ? 1 : lagDays * (1 - Math.exp(-1 / lagDays));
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

function inverse([a, b, c]: Covariance): Covariance {
  const determinant = a * c - b * b;
  return [c / determinant, -b / determinant, a / determinant];
}

const logDeterminantOf = ([a, b, c]: Covariance): number => Math.log(a * c - b * b);

function times([a, b, c]: Covariance, { gain, lostSales }: Pressure): Pressure {
  return { gain: a * gain + b * lostSales, lostSales: b * gain + c * lostSales };
}

const inner = (one: Pressure, other: Pressure): number =>
  one.gain * other.gain + one.lostSales * other.lostSales;

/** The conjugate update for `series = -slopes · pressure + noise`, on whitened columns. Its weight is a logarithm. */
function update(prior: Account, [series, gains, losses]: Float64Array[]): Account {
  const before = inverse(prior.covariance);
  const covariance = inverse([
    before[0] + dot(gains, gains),
    before[1] + dot(gains, losses),
    before[2] + dot(losses, losses),
  ]);
  const priorPull = times(before, prior.slopes);
  const pull = {
    gain: priorPull.gain - dot(gains, series),
    lostSales: priorPull.lostSales - dot(losses, series),
  };
  const slopes = times(covariance, pull);
  const misfit = dot(series, series) + inner(prior.slopes, priorPull) - inner(slopes, pull);
  const logEvidence = (logDeterminantOf(covariance) - logDeterminantOf(prior.covariance) - misfit) / 2;
  return { ...prior, slopes, covariance, weight: Math.log(prior.weight) + logEvidence };
}

function normalised(accounts: Account[]): Account[] {
  const total = sum(accounts.map(({ weight }) => weight));
  const kept = accounts.filter(({ weight }) => weight > NEGLIGIBLE_WEIGHT * total);
  const keptTotal = sum(kept.map(({ weight }) => weight));
  return kept.map((account) => ({ ...account, weight: account.weight / keptTotal }));
}

/** The days that show a whole day's prices. A market's first may have begun at any hour. */
function wholeDays(days: Day[], today: number): number[] {
  const usual = mean(days.map(({ auctions }) => auctions));
  return days.flatMap(({ day, auctions }, at) =>
    day < today && (at > 0 || auctions > 0.6 * usual) ? at : [],
  );
}

/** Fits the logarithm that `read` gives of each day. `gainError` widens the prior on the slope of the gain. */
export function fitSeries(
  days: Day[],
  today: number,
  read: (day: Day) => number,
  gainError = 0,
  beliefs = WIDE_PRIORS,
): Reaction {
  const priors = accountsOf(beliefs, gainError);
  const felt = LAGS.map((lag) => feltPressures(days, lag));
  const used = wholeDays(days, today);
  const design = designOf(used.map((at) => days[at]));
  const columns = [
    centred(used.map((at) => read(days[at]))),
    ...felt.flatMap((pressures) => [
      used.map((at) => pressures[at].gain),
      used.map((at) => pressures[at].lostSales),
    ]),
  ];
  const fits = BACKGROUNDS.flatMap((background) => {
    const { columns: white, logDeterminant } = whiten(design, columns, background);
    return priors.map((prior) => {
      const fit = update(prior, [white[0], white[2 * prior.lag + 1], white[2 * prior.lag + 2]]);
      fit.weight -= logDeterminant / 2;
      return fit;
    });
  });
  const best = Math.max(...fits.map(({ weight }) => weight));
  for (const fit of fits) fit.weight = Math.exp(fit.weight - best);
  return { felt, accounts: normalised(fits) };
}

/** One normal with the moments of these accounts. */
function merged(accounts: Account[]): Account {
  const weight = sum(accounts.map((account) => account.weight));
  const meanOf = (read: (account: Account) => number): number =>
    sum(accounts.map((account) => account.weight * read(account))) / weight;
  const slopes = {
    gain: meanOf((each) => each.slopes.gain),
    lostSales: meanOf((each) => each.slopes.lostSales),
  };
  const moment = (at: number, one: keyof Pressure, other: keyof Pressure): number =>
    meanOf(
      (each) => each.covariance[at] + (each.slopes[one] - slopes[one]) * (each.slopes[other] - slopes[other]),
    );
  const covariance: Covariance = [
    moment(0, 'gain', 'gain'),
    moment(1, 'gain', 'lostSales'),
    moment(2, 'lostSales', 'lostSales'),
  ];
  return { ...accounts[0], weight, slopes, covariance };
}

/** The accounts of the sum of two series whose noise is independent. They share one lag. */
function summed(first: Account[], second: Account[]): Account[] {
  const kinds = new Map<string, Account[]>();
  for (const account of second) addToGroup(kinds, `${account.lag} ${account.isReacting}`, account);
  const others = [...kinds.values()].map(merged);
  return first.flatMap(({ weight, lag, isReacting, slopes, covariance }) =>
    others
      .filter((other) => other.lag === lag)
      .map((other) => ({
        weight: (weight * other.weight) / LAGS[lag].chance,
        lag,
        isReacting: isReacting || other.isReacting,
        slopes: {
          gain: slopes.gain + other.slopes.gain,
          lostSales: slopes.lostSales + other.slopes.lostSales,
        },
        covariance: covariance.map((value, at) => value + other.covariance[at]) as Covariance,
      })),
  );
}

/** How much a series jumps from one day to the next. */
function roughness(values: number[]): number {
  return sum(values.slice(1).map((value, at) => (value - values[at]) ** 2));
}

/**
 * How the gain with no model falls under pressure. A day's luck with prices is all in the level of its bids, so what is
 * left without that level shows who took part, with far less noise. Where that holds, the two are fitted apart.
 */
export function fitReaction({ days, pressures, gainError, measuredBy }: History, today: number): Reaction {
  const usual = sum(days.map(({ plainGain }) => plainGain)) / sum(days.map(({ auctions }) => auctions));
  const logGain = ({ plainGain, auctions }: Day): number =>
    usual ? Math.sign(usual) * Math.log(Math.max(0.05, plainGain / auctions / usual)) : 0;
  const logLevel = ({ logPrices, pricedBids }: Day): number => (Math.sign(usual) * logPrices) / pricedBids;
  const logRest = (day: Day): number => logGain(day) - logLevel(day);
  const slopeError = gainError / Math.max(Math.abs(pressures.at(-1)!.gain), 0.01);
  if (measuredBy === 'replay' && roughness(days.map(logRest)) < roughness(days.map(logGain))) {
    const { felt, accounts } = fitSeries(days, today, logLevel, 0, BID_LEVEL_PRIORS);
    const both = summed(accounts, fitSeries(days, today, logRest, slopeError).accounts);
    // None are left where the two disagree on the lag.
    if (both.length > 0) return { felt, accounts: normalised(both) };
  }
  return fitSeries(days, today, logGain, slopeError);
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
export function fallUnder({ slopes }: Account, pressure: Pressure): number {
  return inner(slopes, pressure);
}

export function varianceOfFall({ covariance }: Account, pressure: Pressure): number {
  return Math.max(0, inner(pressure, times(covariance, pressure)));
}

/** The posterior mean and interval of a figure that is normal under each account. */
export function rangeOver(
  { accounts }: Reaction,
  figure: (account: Account) => { mean: number; variance: number },
): Range {
  return rangeOf(accounts.map((account) => ({ weight: account.weight, ...figure(account) })));
}
