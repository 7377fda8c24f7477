/** What a campaign or a prepaid bidder may spend, and has spent. A bidder's limit is the sum of its top-ups. */
export interface Budget {
  limitNanos: bigint | null;
  dailyLimitNanos: bigint | null;
  spentNanos: bigint;
  /** The day that `daySpentNanos` is of. */
  day: number;
  daySpentNanos: bigint;
  /** What was due but not charged, because the money had gone. */
  waivedNanos: bigint;
}

export function spentOn(day: number, budget: Budget): bigint {
  return budget.day === day ? budget.daySpentNanos : 0n;
}

/** As much of an amount as every one of the budgets has room for. */
export function affordable(dueNanos: bigint, budgets: readonly Budget[], day: number): bigint {
  let nanos = dueNanos;
  for (const budget of budgets) {
    const { limitNanos, dailyLimitNanos, spentNanos } = budget;
    for (const left of [
      limitNanos === null ? nanos : limitNanos - spentNanos,
      dailyLimitNanos === null ? nanos : dailyLimitNanos - spentOn(day, budget),
    ])
      if (left < nanos) nanos = left;
  }
  // A budget may have been lowered to less than was spent.
  return nanos > 0n ? nanos : 0n;
}

/**
 * Books what is due on each budget, as far as they all allow, and returns that. Money that is given back makes room in
 * today's budget only if the win is today's, so a refund of an old click never lets a day cost more than its budget.
 */
export function book(dueNanos: bigint, budgets: readonly Budget[], day: number, dayOfWin: number): bigint {
  const nanos = dueNanos < 0n ? dueNanos : affordable(dueNanos, budgets, day);
  for (const budget of budgets) {
    budget.daySpentNanos = spentOn(day, budget) + (nanos > 0n || dayOfWin === day ? nanos : 0n);
    budget.day = day;
    budget.spentNanos += nanos;
    budget.waivedNanos += dueNanos - nanos;
  }
  return nanos;
}
