/** What came of a request that a bidder was sent. */
export const ANSWERS = ['bid', 'no-bid', 'malformed', 'failed', 'timed-out'] as const;
/** Why a bidder was not sent a request. */
export const SKIPS = ['rested', 'paused', 'untargeted', 'capped', 'withheld'] as const;

/** Stored data depends on this order. */
export const OUTCOMES = [...ANSWERS, ...SKIPS] as const;
export type BidderOutcome = (typeof OUTCOMES)[number];
export type Answer = (typeof ANSWERS)[number];
export type Skip = (typeof SKIPS)[number];

export function isHeard(outcome: BidderOutcome): boolean {
  return outcome === 'bid' || outcome === 'no-bid';
}

/**
 * The bidders' names, and then a letter for each one's outcome. The names are the same from one auction to the
 * next, so they take next to no room in a compressed block.
 */
export function packOutcomes(names: string, outcomes: BidderOutcome[]): string {
  return `${names} ${String.fromCharCode(...outcomes.map((outcome) => 97 + OUTCOMES.indexOf(outcome)))}`;
}

export function unpackOutcomes(packed: string): { bidder: string; outcome: BidderOutcome }[] {
  const names = packed.split(' ');
  const letters = names.pop()!;
  return names.map((bidder, at) => ({ bidder, outcome: OUTCOMES[letters.charCodeAt(at) - 97] }));
}
