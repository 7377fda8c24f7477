// Finds target leakage: features that were filled in after the sale, and so cannot be known when it is priced.
import { getOrCreate } from '../../../base/groups.js';
import { fromMicros } from '../../../base/money.js';
import { quantile } from '../../../base/statistics.js';
import { FEATURE_PREFIX, type Samples } from '../../../samples/table.js';
import { pricesOf } from '../learning/bids.js';
import type { Cell } from '../model/cells.js';
import { cellsOf, codesOf, determination } from './survey.js';

/** Catches what numbers cannot, such as `sold` in a log of one bid an auction, which looks like any good predictor. */
const AFTER_SALE_NAME =
  /^((is|has|did|was)?(won|win|winner|winning|sold|lost|paid)|(bid|final)?rank|payment|revenue|outcome|(next|final|closing|clearing|hammer|sold|winning|win|paid|pay|realised|realized)(price|bid|amount|cpm|bidder)|(price|amount)(paid|realised|realized))$/;

/** Fewer rows than this can match by luck. */
const EVIDENCE_MIN = 20;
/** A leak may have some dirty rows. A lower share would begin to catch honest predictors. */
const NEARLY_ALWAYS = 0.9;
/** The same, on the scale of Cohen's kappa, which leaves out the matches that chance would give. */
const RANK_KAPPA = 0.8;
/** Prices are compared with those one such step of the sorted list away, so that a rounded leak still moves. */
const PRICE_STEPS = 400;
/** A mark of winners is on at least this share of them, and on at most so many other bids for each winner. */
const WINNER_MARK = { shareMin: 0.2, othersMax: 0.01 };
/** A column shadows a price if it strays from it by under this share of how the gap between the top two bids varies. */
const SHADOW_SPREAD_SHARE = 0.15;

/** What the sale revealed, by row. Prices are in the market's currency. */
interface Outcomes {
  /** 1 for the highest bid, with equal bids sharing a rank. 0 in an auction of one bid. */
  ranks: Uint32Array;
  contested: number;
  counts: number[];
  prices: Record<string, number[]>;
}

/** The columns that only the sale could have filled in, each with the reason. */
export function knownAfterSale(survey: Samples, columns: readonly string[]): Map<string, string> {
  const outcomes = outcomesOf(survey);
  const found = new Map<string, string>();
  for (const column of columns) {
    const evidence = AFTER_SALE_NAME.test(column.slice(FEATURE_PREFIX.length).replace(/\(.*\)|[^a-z]/g, ''))
      ? 'its name says so'
      : evidenceIn(cellsOf(survey, column), outcomes);
    if (evidence) found.set(column, `known only after the sale: ${evidence}`);
  }
  return found;
}

function outcomesOf(samples: Samples): Outcomes {
  const { starts, auctionCount, rowCount } = samples;
  const own = Array.from(pricesOf(samples), fromMicros);
  const [highest, second, counts]: number[][] = [[], [], []];
  const ranks = new Uint32Array(rowCount);
  let contested = 0;
  for (let auction = 0; auction < auctionCount; auction++) {
    const falling = own.slice(starts[auction], starts[auction + 1]).sort((a, b) => b - a);
    const rankOf = new Map(falling.map((price, at) => [price, at + 1] as const).reverse());
    if (falling.length > 1) contested++;
    for (let row = starts[auction]; row < starts[auction + 1]; row++) {
      if (falling.length > 1) ranks[row] = rankOf.get(own[row]) ?? 0;
      highest.push(falling[0]);
      second.push(falling[1] ?? NaN);
      counts.push(falling.length);
    }
  }
  return {
    ranks,
    contested,
    counts,
    prices: { "the bid's own price": own, 'the highest bid': highest, 'the second bid': second },
  };
}

function evidenceIn(cells: Cell[], { ranks, contested, counts, prices }: Outcomes): string | undefined {
  for (const [name, targets] of Object.entries(prices))
    if (follows(cells, targets)) return `it follows ${name}`;
  for (const name of ['the highest bid', 'the second bid'])
    if (shadows(cells, prices[name], prices['the highest bid'], prices['the second bid']))
      return `it stays close to ${name}`;
  // An empty cell is a value too: losers' rows are often left blank.
  const codes = codesOf(cells.map((cell) => cell ?? ''));
  if (determination(ranks, codes) > RANK_KAPPA) return "it follows the bid's rank";
  const isFilled = codesOf(cells.map((cell) => Number(Boolean(cell))));
  if ([codes, isFilled].some((marks) => marksWinners(marks, ranks, contested)))
    return 'it marks the highest bid';
  const isCount = cells.filter((cell, row) => cell === counts[row]).length > NEARLY_ALWAYS * cells.length;
  return isCount && new Set(counts).size > 1 ? 'it counts the bids' : undefined;
}

/**
 * Whether a column equals a price, or keeps in step with it as a fee or an increment would. However well a true
 * predictor does over all, it orders two nearly equal prices no better than a coin.
 */
function follows(cells: Cell[], targets: number[]): boolean {
  const valueAt = new Map<number, number>();
  let [compared, equal] = [0, 0];
  for (const [row, cell] of cells.entries()) {
    if (typeof cell !== 'number' || cell === 0 || Number.isNaN(targets[row])) continue;
    valueAt.set(targets[row], cell);
    compared++;
    equal += Number(Math.abs(cell - targets[row]) < 1e-6);
  }
  if (compared >= EVIDENCE_MIN && valueAt.size > 1 && equal > NEARLY_ALWAYS * compared) return true;
  const values = [...valueAt].sort(([a], [b]) => a - b).map(([, value]) => value);
  if (new Set(values).size < EVIDENCE_MIN) return false;
  const lag = Math.ceil(values.length / PRICE_STEPS);
  const moves = values
    .slice(lag)
    .map((value, at) => Math.sign(value - values[at]))
    .filter(Boolean);
  const rises = moves.filter((move) => move > 0).length;
  return Math.max(rises, moves.length - rises) > NEARLY_ALWAYS * moves.length;
}

/**
 * Whether a column keeps nearly in proportion to a price, as the next bid that was asked for does. What is known
 * beforehand can tell the level of an auction's bids, but not which of them lands where.
 */
function shadows(cells: Cell[], targets: number[], highest: number[], second: number[]): boolean {
  const rows = [...cells.keys()].filter(
    (row) => typeof cells[row] === 'number' && cells[row] > 0 && second[row] > 0,
  );
  if (new Set(rows.map((row) => cells[row])).size < EVIDENCE_MIN) return false;
  const spreadOf = (ratioAt: (row: number) => number): number => {
    const ascending = Float64Array.from(rows, ratioAt).sort();
    return Math.log(
      quantile(ascending, (1 + NEARLY_ALWAYS) / 2) / quantile(ascending, (1 - NEARLY_ALWAYS) / 2),
    );
  };
  const yardstick = Math.min(
    spreadOf((row) => highest[row] / second[row]),
    spreadOf((row) => targets[row]),
  );
  return spreadOf((row) => Number(cells[row]) / targets[row]) < SHADOW_SPREAD_SHARE * yardstick;
}

/** Whether some value stands on the highest bid of many auctions, and hardly ever on another. */
function marksWinners(codes: Uint32Array, ranks: Uint32Array, contested: number): boolean {
  const tallies = new Map<number, { top: number; others: number }>();
  for (const [row, code] of codes.entries()) {
    const tally = getOrCreate(tallies, code, () => ({ top: 0, others: 0 }));
    if (ranks[row] > 0) tally[ranks[row] === 1 ? 'top' : 'others']++;
  }
  return [...tallies.values()].some(
    ({ top, others }) =>
      top >= Math.max(EVIDENCE_MIN, WINNER_MARK.shareMin * contested) &&
      others <= WINNER_MARK.othersMax * top,
  );
}
