import { table, type Tables } from './learner.js';
import type { Plan } from './settings.js';

/** Enough for a chart, and small enough to store with every round. */
const POINTS_MAX = 64;

export interface HistoryPoint {
  rounds: number;
  spentMicros: number;
  utilityMicros: number;
}

/** Points lie this many rounds apart. It doubles whenever they fill their table. */
function strideAt(rounds: number): number {
  return 2 ** Math.floor(Math.log2(Math.max(1, (2 * rounds) / POINTS_MAX)));
}

export function recordHistory(
  plan: Plan,
  tables: Tables,
  { rounds, spentMicros, utilityMicros }: HistoryPoint,
): void {
  const [points, stride] = [table({ plan, tables }, 'history', 2 * POINTS_MAX), strideAt(rounds)];
  if (rounds % stride !== 0) return;
  if (stride > strideAt(rounds - 1))
    for (let at = 1; at < POINTS_MAX / 2; at++) points.copyWithin(2 * at, 4 * at, 4 * at + 2);
  points.set([spentMicros, utilityMicros], (2 * rounds) / stride);
}

/** Evenly spaced points from the start up to `now`. */
export function historyOf(tables: Tables, now: HistoryPoint): HistoryPoint[] {
  const stride = strideAt(now.rounds);
  const earlier = Array.from({ length: Math.ceil(now.rounds / stride) }, (_, at) => ({
    rounds: at * stride,
    spentMicros: tables.history[2 * at],
    utilityMicros: tables.history[2 * at + 1],
  }));
  return [...earlier, now];
}
