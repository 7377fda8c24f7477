import { LIMITS } from '../../../base/limits.js';
import { Problem } from '../../../base/problem.js';
import type { Auction, Bid } from './request.js';

/** Whether the winners are the best set, rather than the first by rank. */
export function needsBestSet(auction: Auction): boolean {
  return auction.capacity !== undefined || auction.conflicts !== undefined;
}

export function slotsOf(auction: Auction): number {
  return auction.positions?.length ?? auction.slots ?? (needsBestSet(auction) ? Infinity : 1);
}

/** The group of all the ads for an item. */
export function groupOfItem(item: string): string {
  return `item ${item}`;
}

export function groupLimitOf({ group }: Pick<Bid, 'group'>, { groupLimits }: Auction): number {
  return groupLimits && group !== undefined && Object.hasOwn(groupLimits, group)
    ? groupLimits[group]
    : Infinity;
}

/** Returns a test of whether `conflicts` keeps two different bids from both winning. */
export function conflictTest({ conflicts = [] }: Auction): (first: Bid, second: Bid) => boolean {
  const foes = new Map<string | undefined, Set<string | undefined>>();
  for (const [one, other] of conflicts) {
    foes.set(one, (foes.get(one) ?? new Set<string>()).add(other));
    foes.set(other, (foes.get(other) ?? new Set<string>()).add(one));
  }
  const opposes = (name: string | undefined, { bidder, id }: Bid): boolean => {
    const names = foes.get(name);
    return names !== undefined && (names.has(bidder) || names.has(id));
  };
  return (first, second) => opposes(first.bidder, second) || opposes(first.id, second);
}

/** The rules among an auction's fields that its schema cannot state. */
export function checkConstraints(auction: Auction): void {
  const { bids, positions, slots, capacity } = auction;
  if (positions) {
    for (let slot = 1; slot < positions.length; slot++) {
      if (positions[slot] <= positions[slot - 1]) continue;
      throw new Problem('invalid-input', `positions[${slot}] must not be above the one before it`);
    }
    if (slots !== undefined && slots !== positions.length) {
      throw new Problem('invalid-input', `slots is ${slots}, but positions has ${positions.length} entries`);
    }
  }
  if (needsBestSet(auction) && bids.length > LIMITS.bestSetBidsMax) {
    throw new Problem(
      'too-large',
      `bids has more than ${LIMITS.bestSetBidsMax} entries, the most with capacity or conflicts`,
    );
  }
  const unsized = capacity === undefined ? -1 : bids.findIndex(({ size }) => size === undefined);
  if (unsized >= 0) throw new Problem('invalid-input', `bids[${unsized}].size is required with capacity`);
}
