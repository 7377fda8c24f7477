import { LIMITS } from '../../limits.js';
import { Problem } from '../../problem.js';

/** The work left for one auction. The problem is NP-hard, and a search must not hold up other auctions. */
export class Budget {
  private steps: number = LIMITS.bestSetStepsMax;

  spend(steps: number): void {
    this.steps -= steps;
    if (this.steps >= 0) return;
    throw new Problem(
      'too-large',
      `bids cannot be cleared exactly in ${LIMITS.bestSetStepsMax} steps: send fewer bids or conflicts, or rounder sizes`,
    );
  }
}
