// Tests whether some wins were billed less often than they should have been.

/** Wins fall short if they were billed at under this share of the usual rate, and by so many standard errors. */
const SHORTFALL = { share: 0.75, standardErrors: 3 };
/** Even where every win is billed, one or two voids say little about a bidder. */
const MISS_CHANCE_MIN = 0.1;

export interface Wins {
  count: number;
  expected: number;
  billed: number;
}

export const noWins = (): Wins => ({ count: 0, expected: 0, billed: 0 });

export function addWin(wins: Wins, expected: number, billed: number): void {
  wins.count++;
  wins.expected += expected;
  wins.billed += billed;
}

/** Billed wins for each that was expected. A bidder counts for at most `winsMax`, so that one who wins everything does not set it. */
export function usualRate(bidders: Iterable<Wins>, winsMax: number): number {
  let [expected, billed] = [0, 0];
  for (const wins of bidders) {
    const weight = Math.min(1, winsMax / wins.count);
    expected += weight * wins.expected;
    billed += weight * wins.billed;
  }
  return billed / expected;
}

/** A binomial test: by how many standard errors the wins fall short of a rate, or 0 without a clear shortfall. */
export function shortfallOf({ count, expected, billed }: Wins, rate: number): number {
  const due = Math.min(count, rate * expected);
  if (!(billed < SHORTFALL.share * due)) return 0;
  const standardErrors = (due - billed) / Math.sqrt(due * Math.max(MISS_CHANCE_MIN, 1 - due / count));
  return standardErrors > SHORTFALL.standardErrors ? standardErrors : 0;
}

/** The share of what was due that was billed. Without a clear shortfall it is 1. */
export function billedShareOf(wins: Wins, rate: number): number {
  return shortfallOf(wins, rate) > 0 ? wins.billed / Math.min(wins.count, rate * wins.expected) : 1;
}
