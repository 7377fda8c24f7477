// Events come late, and a market may begin to send them late, so a win is measured against the others of its time.
import { getOrCreate } from '../base/groups.js';
import { addWin, noWins, shortfallOf, usualRate, type Wins } from './shortfall.js';

/** One or two wins without events say nothing about their time. */
const WINS_PER_SLICE = { min: 3, max: 500 };
/** Where one bidder has won everything for longer than this, missing events are no longer taken to be late. */
const LATENESS_MS_MAX = 24 * 3_600_000;

/** By row, oldest first. A row is a win if something is expected of it. */
export interface WinRows {
  expected: Float64Array;
  billed: Float64Array;
  bidderOf: (row: number) => number;
  timesMs: Float64Array | undefined;
}

/** By row: what is expected of a win, times the billing rate of its slice of time. */
export function expectedInTime(wins: WinRows): Float64Array {
  const { expected, billed, bidderOf, timesMs } = wins;
  const rows: number[] = [];
  for (let row = 0; row < expected.length; row++) if (expected[row] > 0) rows.push(row);
  const contested = noWins();
  const slices = slicesOf(rows, wins).map((own) => {
    const bidders = new Map<number, Wins>();
    for (const row of own) addWin(getOrCreate(bidders, bidderOf(row), noWins), expected[row], billed[row]);
    // The bidder with the most wins counts for no more than the next.
    const [, runnerUp] = [...bidders.values()].sort((one, other) => other.count - one.count);
    const rate = usualRate(bidders.values(), runnerUp?.count ?? Infinity);
    if (runnerUp) for (const row of own) addWin(contested, expected[row], rate * expected[row]);
    return { own, rate, isContested: runnerUp !== undefined };
  });
  const scaled = expected.slice();
  for (const { own, rate, isContested } of slices) {
    const isOld = timesMs !== undefined && timesMs[rows.at(-1)!] - timesMs[own.at(-1)!] > LATENESS_MS_MAX;
    const rateThen =
      isOld && !isContested && contested.count > 0 ? contested.billed / contested.expected : rate;
    for (const row of own) scaled[row] *= rateThen;
  }
  return scaled;
}

/** Binary segmentation: a slice is cut again where its start or its end falls short of the whole. */
function slicesOf(rows: number[], wins: WinRows): number[][] {
  const [open, slices]: number[][][] = [[], []];
  for (let first = 0; first < rows.length; first += WINS_PER_SLICE.max)
    open.push(rows.slice(first, first + WINS_PER_SLICE.max));
  for (let slice; (slice = open.pop());) {
    const cut = clearestCut(slice, wins);
    if (cut === undefined) slices.push(slice);
    else open.push(slice.slice(0, cut), slice.slice(cut));
  }
  return slices;
}

function clearestCut(rows: number[], { expected, billed }: WinRows): number | undefined {
  const [before, after] = [noWins(), noWins()];
  for (const row of rows) addWin(after, expected[row], billed[row]);
  const rate = after.billed / after.expected;
  let [cut, greatest]: [number | undefined, number] = [undefined, 0];
  for (let at = 1; at <= rows.length - WINS_PER_SLICE.min; at++) {
    const row = rows[at - 1];
    addWin(before, expected[row], billed[row]);
    after.count--;
    after.expected -= expected[row];
    after.billed -= billed[row];
    const shortfall = Math.max(shortfallOf(before, rate), shortfallOf(after, rate));
    if (at >= WINS_PER_SLICE.min && shortfall > greatest) [cut, greatest] = [at, shortfall];
  }
  return cut;
}
