import { LongSearch } from '../../../contracts/format.js';
import { LIMITS } from '../../../base/limits.js';
import { Problem } from '../../../base/problem.js';

/** About ten milliseconds, which is enough for most ad breaks. */
const HURRIED_STEPS_MAX = 10_000;

/** The work left for one auction. The problem is NP-hard, and a search must not hold up other auctions. */
export class StepLimit {
  private steps: number;

  constructor(private readonly isHurried: boolean) {
    this.steps = isHurried ? HURRIED_STEPS_MAX : LIMITS.bestSetStepsMax;
  }

  count(steps: number): void {
    this.steps -= steps;
    if (this.steps >= 0) return;
    if (this.isHurried) throw new LongSearch();
    throw new Problem(
      'too-large',
      `bids cannot be cleared exactly in ${LIMITS.bestSetStepsMax} steps: send fewer bids or conflicts, or rounder sizes`,
    );
  }
}

/** Undefined in place of a hurried search that grew long. */
export function withinSteps<Value>(search: () => Value): Value | undefined {
  try {
    return search();
  } catch (error) {
    if (!(error instanceof LongSearch)) throw error;
    return undefined;
  }
}
