import { Problem } from '../../core/base/problem.js';
import type { Caller, Party } from '../../platform/auth/caller.js';

/** Whose part of the books is read. An empty list stands for everyone. `party` is the side that the reader is on. */
export type Scope = Pick<Caller, Party | 'party'>;

/** What a caller may read, narrowed to the bidder and the publisher that it asks for. */
export function scopeOf(caller: Scope, asked: { bidder?: string; publisher?: string }): Scope {
  const narrowed = (kind: Party, name: string | undefined): readonly string[] => {
    if (name === undefined) return caller[kind];
    if (caller[kind].length === 0 || caller[kind].includes(name)) return [name];
    throw new Problem('forbidden', `this key is limited to the ${kind} ${caller[kind].join(', ')}`);
  };
  return {
    party: caller.party,
    bidders: narrowed('bidders', asked.bidder),
    publishers: narrowed('publishers', asked.publisher),
  };
}
