import { LIMITS } from '../../../base/limits.js';
import { sum } from '../../../base/statistics.js';
import { type Language, maskOf } from './language.js';
import { allocationsOf } from './lottery.js';

/** Allocations that a network chooses among, each as its slots. Sets share no item, and are drawn independently. */
export type AllocationSet = number[][];

/** Additive items are split into sets of at most this many allocations, or of one item. */
const ADDITIVE_ALLOCATIONS_MAX = 256;

export function allocationSetsOf(language: Language): AllocationSet[] {
  if (!language.additive) return [allocationsOf(language)];
  const { bidders, entries } = language;
  const itemsMax = Math.max(1, Math.floor(Math.log(ADDITIVE_ALLOCATIONS_MAX + 0.5) / Math.log(bidders + 1)));
  const sets = Array.from({ length: Math.ceil(entries.length / itemsMax) }, (): AllocationSet => [[]]);
  for (const entry of entries.keys()) {
    const wins = Array.from({ length: bidders }, (_, seat) => seat * entries.length + entry);
    const set = entry % sets.length;
    sets[set] = sets[set].flatMap((slots) => [slots, ...wins.map((slot) => [...slots, slot])]);
  }
  return sets;
}

/** Counts by the set of items taken, since listing the allocations could fill memory. */
export function hasTooManyAllocations({ additive, bidders, entries, shape }: Language): boolean {
  if (additive) return false;
  if (shape.items.length > LIMITS.combinatorialItemsMax) return true;
  const masks = [0, ...entries.map(({ items }) => maskOf(items))];
  let ways = new Map([[0, 1]]);
  for (let seat = 0; seat < bidders; seat++) {
    const next = new Map<number, number>();
    for (const [taken, count] of ways) {
      for (const mask of masks)
        if (!(taken & mask)) next.set(taken | mask, (next.get(taken | mask) ?? 0) + count);
    }
    ways = next;
    if (sum([...ways.values()]) > LIMITS.networkAllocationsMax) return true;
  }
  return false;
}
