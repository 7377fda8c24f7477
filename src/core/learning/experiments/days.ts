// The part of a model's effect that needs no days off: what it gains while buyers go on bidding as they do.
import { addToGroup } from '../../base/groups.js';
import { sum } from '../../base/statistics.js';
import { STRENGTHS, sumOf, type Sums, type Totals } from './totals.js';

/** What a strength does to buyers at unchanged bids, as shares of what happens with no model. */
export interface Pressure {
  gain: number;
  lostSales: number;
}

export interface Day extends Sums {
  day: number;
  /** What the day's own bids would have gained with no model. */
  plainGain: number;
  /** The mean over the day's auctions. */
  strength: number;
  /** The share of them that the model cleared. */
  servedShare: number;
  pressure: Pressure;
}

export interface History {
  /** Those with auctions, ascending. */
  days: Day[];
  /** By place in `STRENGTHS`. */
  pressures: Pressure[];
  measuredBy: 'replay' | 'holdout';
  /** False where so little is earned without a model that a share of it says nothing. */
  hasShares: boolean;
  /** The standard error of the gain at unchanged bids, as a share of the plain gain at full strength. */
  gainError: number;
}

/** Replays are given up when the holdout contradicts them by this many standard errors (a Hausman test). */
const CONTRADICTION_Z = 3.5;
const HOLDOUT_AUCTIONS_MIN = 30;
/** The standard error of a gain that nothing has measured yet. */
const UNMEASURED_ERROR = 0.1;

const shareOf = (part: number, whole: number): number => (whole === 0 ? 0 : part / Math.abs(whole));
const isServed = ({ strength }: Totals): boolean => strength > 0;

/** What the model added to these auctions, by their replays. */
function replayedGainOf({ strength, replayedGains, replayed, auctions }: Totals): number {
  return shareOf(replayedGains[STRENGTHS.indexOf(strength)] - replayedGains[0], replayed) * auctions;
}

interface HoldoutContrast extends Pressure {
  error: number;
  /** The gain that replays claim for the same auctions. */
  replayedGain: number;
}

/** Sets each day's served auctions against its holdout. The effect is taken to grow in step with the strength. */
function contrastWithHoldout(byDay: Totals[][]): HoldoutContrast | undefined {
  const total = { gain: 0, replayed: 0, lost: 0, plain: 0, filled: 0, variance: 0, held: 0 };
  for (const rows of byDay) {
    const servedRows = rows.filter(isServed);
    const [served, held] = [sumOf(servedRows), sumOf(rows.filter(({ isHoldout }) => isHoldout))];
    if (served.auctions === 0 || held.auctions === 0) continue;
    const weight = 1 / (1 / served.auctions + 1 / held.auctions);
    const strength = sum(servedRows.map((row) => row.strength * row.auctions)) / served.auctions;
    const count = served.auctions + held.auctions;
    const spread =
      (served.gainSquares + held.gainSquares - (served.gain + held.gain) ** 2 / count) / (count - 1);
    total.gain += weight * (served.gain / served.auctions - held.gain / held.auctions);
    total.replayed += (weight * sum(servedRows.map(replayedGainOf))) / served.auctions;
    total.lost += weight * (held.filled / held.auctions - served.filled / served.auctions);
    total.plain += (weight * strength * held.gain) / held.auctions;
    total.filled += (weight * strength * held.filled) / held.auctions;
    total.variance += weight * Math.max(0, spread);
    total.held += held.auctions;
  }
  if (total.held < HOLDOUT_AUCTIONS_MIN || total.plain === 0) return undefined;
  return {
    gain: shareOf(total.gain, total.plain),
    replayedGain: shareOf(total.replayed, total.plain),
    lostSales: shareOf(total.lost, total.filled),
    error: shareOf(Math.sqrt(total.variance), total.plain),
  };
}

/** Where nothing is earned without a model, as with lone bidders, a share of that would have no bound. */
const leastBaseOf = (gains: number[]): number => Math.abs(gains.at(-1)!) / 2;

function replayedPressures({ replayedGains: gains, replayedFills: fills }: Sums): Pressure[] {
  const base = Math.max(Math.abs(gains[0]), leastBaseOf(gains));
  return STRENGTHS.map((_, at) => ({
    gain: shareOf(gains[at] - gains[0], base),
    lostSales: shareOf(fills[0] - fills[at], fills[0]),
  }));
}

/**
 * Replays are exact, unless bidders answer the floor that they are told, as at first price. Then the holdout stands in.
 * A day's pressure is that of its strength over the whole history, since the day's own would share its luck with prices.
 */
export function historyOf(totals: Totals[]): History {
  const groups = new Map<number, Totals[]>();
  for (const row of totals) addToGroup(groups, row.day, row);
  const byDay = [...groups.values()].sort(([one], [other]) => one.day - other.day);
  const served = sumOf(totals.filter(isServed));
  const holdout = contrastWithHoldout(byDay);
  const isContradicted =
    holdout !== undefined && Math.abs(holdout.gain - holdout.replayedGain) > CONTRADICTION_Z * holdout.error;
  const isReplayed = served.replayed >= served.auctions / 2 && !isContradicted;
  const pressures = isReplayed
    ? replayedPressures(served)
    : STRENGTHS.map((strength) => ({
        gain: strength * (holdout?.gain ?? 0),
        lostSales: strength * (holdout?.lostSales ?? 0),
      }));
  const pressureOf = ({ strength }: Totals): Pressure => pressures[STRENGTHS.indexOf(strength)];
  const plainGainOf = (row: Totals): number =>
    isReplayed && row.replayed > 0
      ? row.gain - replayedGainOf(row)
      : row.gain / Math.max(0.1, 1 + Math.sign(row.gain) * pressureOf(row).gain);
  const days = byDay.map((rows): Day => {
    const sums = sumOf(rows);
    const meanOf = (read: (row: Totals) => number): number =>
      sum(rows.map((row) => read(row) * row.auctions)) / sums.auctions;
    return {
      ...sums,
      day: rows[0].day,
      plainGain: sum(rows.map(plainGainOf)),
      strength: meanOf(({ strength }) => strength),
      servedShare: meanOf((row) => Number(isServed(row))),
      pressure: {
        gain: meanOf((row) => pressureOf(row).gain),
        lostSales: meanOf((row) => pressureOf(row).lostSales),
      },
    };
  });
  const gainError = isReplayed
    ? shareOf(Math.sqrt(served.replayVariance), served.replayedGains[0])
    : (holdout?.error ?? UNMEASURED_ERROR);
  const hasShares = !isReplayed || Math.abs(served.replayedGains[0]) >= leastBaseOf(served.replayedGains);
  return { days, pressures, hasShares, measuredBy: isReplayed ? 'replay' : 'holdout', gainError };
}
