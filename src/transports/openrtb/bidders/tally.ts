import { sum } from '../../../core/base/statistics.js';
import { type BidderOutcome, OUTCOMES } from '../../../core/bidding/partners/outcomes.js';

/** The upper ends of the latency histogram's buckets. Stored data depends on them. */
export const LATENCY_BOUNDS_MS = [
  2, 5, 10, 15, 25, 35, 50, 60, 75, 100, 125, 150, 200, 250, 350, 500, 750, 1_000, 1_500, 2_500, 5_000,
  12_000,
];

/** What one bidder did in some stretch of traffic. */
export interface Tally {
  /** In the order of `OUTCOMES`. */
  outcomes: number[];
  /** In the order of `LATENCY_BOUNDS_MS`. */
  latencies: number[];
  latencySumMs: number;
  /** Bids by loss code. */
  codes: Record<string, number>;
}

export function emptyTally(): Tally {
  return {
    outcomes: OUTCOMES.map(() => 0),
    latencies: LATENCY_BOUNDS_MS.map(() => 0),
    latencySumMs: 0,
    codes: {},
  };
}

export function latencyBucketOf(latencyMs: number): number {
  let bucket = 0;
  while (bucket < LATENCY_BOUNDS_MS.length - 1 && latencyMs > LATENCY_BOUNDS_MS[bucket]) bucket++;
  return bucket;
}

export function addCounts(total: Record<string, number>, counts: Record<string, number>): void {
  for (const [name, count] of Object.entries(counts)) total[name] = (total[name] ?? 0) + count;
}

export function addTally(total: Tally, tally: Tally): Tally {
  tally.outcomes.forEach((count, at) => (total.outcomes[at] += count));
  tally.latencies.forEach((count, at) => (total.latencies[at] += count));
  total.latencySumMs += tally.latencySumMs;
  addCounts(total.codes, tally.codes);
  return total;
}

export function countOf({ outcomes }: Tally, names: readonly BidderOutcome[]): number {
  return sum(names.map((name) => outcomes[OUTCOMES.indexOf(name)]));
}

/** Leaves out those that never happened. */
export function countsByName(tally: Tally, names: readonly BidderOutcome[]): Record<string, number> {
  return Object.fromEntries(
    names.map((name) => [name, countOf(tally, [name])] as const).filter(([, count]) => count > 0),
  );
}

const inTenths = (value: number): number => Math.round(value * 10) / 10;

export function meanLatencyMsOf({ latencies, latencySumMs }: Tally): number | null {
  const count = sum(latencies);
  return count > 0 ? inTenths(latencySumMs / count) : null;
}

/** Interpolated within its bucket. */
export function latencyQuantileMsOf({ latencies }: Tally, share: number): number | null {
  let rank = share * sum(latencies);
  for (const [bucket, count] of latencies.entries()) {
    if (count > 0 && rank <= count) {
      const fromMs = LATENCY_BOUNDS_MS[bucket - 1] ?? 0;
      return inTenths(fromMs + ((LATENCY_BOUNDS_MS[bucket] - fromMs) * rank) / count);
    }
    rank -= count;
  }
  return null;
}
