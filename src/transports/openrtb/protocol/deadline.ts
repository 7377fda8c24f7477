import { LIMITS } from '../../../core/base/limits.js';

const DEFAULT_TMAX_MS = 1_000;
const LEAST_MARGIN_MS = 10;
const USUAL_MARGIN_MAX_MS = 100;
const USUAL_MARGIN_SHARE = 0.2;
/** How long it takes for a slow finish to count half as much. */
const HALF_LIFE_MS = 5_000;

/** Times on the clock of `performance.now()`. */
export interface Deadline {
  /** When bidders are no longer waited for. */
  bidsMs: number;
  /** When the caller must have the answer. */
  answerMs: number;
}

/** Splits `tmax` between the bidders and what follows them: clearing, the commit and the way back. */
export class DeadlinePlanner {
  private slowestFinishMs = 0;
  private slowestAtMs = 0;

  deadlineOf(tmax: number | null | undefined, arrivedMs: number): Deadline {
    const wholeMs = Math.min(tmax || DEFAULT_TMAX_MS, LIMITS.tmaxMsMax);
    const usualMs = Math.min(wholeMs * USUAL_MARGIN_SHARE, USUAL_MARGIN_MAX_MS);
    const marginMs = Math.min(
      wholeMs / 2,
      Math.max(usualMs, LEAST_MARGIN_MS + 1.5 * this.recentFinishMs(arrivedMs)),
    );
    return { bidsMs: arrivedMs + wholeMs - marginMs, answerMs: arrivedMs + wholeMs };
  }

  /** Notes that a request whose bidding should have ended at `fromMs` has just been committed. */
  finished(fromMs: number): void {
    const nowMs = performance.now();
    if (nowMs - fromMs <= this.recentFinishMs(nowMs)) return;
    // One long stall should not shorten the bidding for minutes.
    this.slowestFinishMs = Math.min(nowMs - fromMs, USUAL_MARGIN_MAX_MS);
    this.slowestAtMs = nowMs;
  }

  private recentFinishMs(nowMs: number): number {
    return this.slowestFinishMs * 0.5 ** ((nowMs - this.slowestAtMs) / HALF_LIFE_MS);
  }
}

/** Waits for work that never rejects, or for so long. After a pause, what has already arrived is read before giving up. */
export function within(waitMs: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    // Whole milliseconds, since Node keeps a list of timers for each duration.
    const timer = setTimeout(() => setImmediate(resolve), Math.max(0, Math.floor(waitMs)));
    void work.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}
