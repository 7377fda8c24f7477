import { addToGroup } from '../../../base/groups.js';
import { toMicros } from '../../../base/money.js';
import { conflictTest, groupLimitOf, slotsOf } from '../terms/constraints.js';
import type { RankedBid } from '../terms/ranked-bid.js';
import { type Auction, competitorOf } from '../terms/request.js';

/** A limit of two or more wins among some bids. A limit of one is held as clashes. */
export interface Quota {
  limit: number;
  members: number[];
}

/** An auction's constraints over its bids, which are numbered in the order of the list given. */
export interface ConflictGraph {
  sizes: number[];
  capacity: number;
  slots: number;
  /** For each bid, those that cannot win beside it: as a list, and as a row of flags. */
  neighbours: number[][];
  clashes: Uint8Array[];
  quotas: Quota[];
  quotasOf: number[][];
}

export function conflictGraphOf(rankedBids: RankedBid[], auction: Auction): ConflictGraph {
  const bids = rankedBids.map(({ bid }) => bid);
  const clashes = bids.map(() => new Uint8Array(bids.length));
  const neighbours = bids.map((): number[] => []);
  const clashAmong = (members: number[], clash: (one: number, other: number) => boolean): void => {
    members.forEach((one, place) => {
      for (const other of members.slice(0, place)) {
        if (clashes[one][other] || !clash(one, other)) continue;
        clashes[one][other] = clashes[other][one] = 1;
        neighbours[one].push(other);
        neighbours[other].push(one);
      }
    });
  };
  if (auction.conflicts) {
    const conflict = conflictTest(auction);
    clashAmong([...bids.keys()], (one, other) => conflict(bids[one], bids[other]));
  }
  const limits = [
    ...membersBy(bids.map(competitorOf)).map((members) => ({ members, limit: auction.winsPerBidder ?? 1 })),
    ...membersBy(bids.map(({ group }) => group)).map((members) => ({
      members,
      limit: groupLimitOf(bids[members[0]], auction),
    })),
  ].filter(({ members, limit }) => limit < members.length);
  for (const { members, limit } of limits) if (limit === 1) clashAmong(members, () => true);
  const quotas = limits.filter(({ limit }) => limit > 1);
  const quotasOf = bids.map((): number[] => []);
  quotas.forEach(({ members }, quota) => members.forEach((member) => quotasOf[member].push(quota)));
  return {
    sizes: bids.map(({ size = 0 }) => (auction.capacity === undefined ? 0 : toMicros(size))),
    capacity: toMicros(auction.capacity ?? 0),
    slots: slotsOf(auction),
    neighbours,
    clashes,
    quotas,
    quotasOf,
  };
}

function membersBy(names: (string | undefined)[]): number[][] {
  const members = new Map<string | undefined, number[]>();
  names.forEach((name, at) => addToGroup(members, name, at));
  return [...members.values()];
}

/**
 * A greedy clique cover: splits the bids into stages, in each of which at most one can win.
 * Stages that constrain each other
 * come close together, so that few earlier choices bear on the rest and the search meets the same states again.
 */
export function stagesOf({ clashes, neighbours, quotas, quotasOf }: ConflictGraph): number[][] {
  const cliques: number[][] = [];
  const cliqueOf = clashes.map((row, bid) => {
    const clique =
      neighbours[bid].length === 0 ? -1 : cliques.findIndex((all) => all.every((one) => row[one]));
    if (clique < 0) return cliques.push([bid]) - 1;
    cliques[clique].push(bid);
    return clique;
  });
  const linkedTo = (bid: number): number[] => [
    ...neighbours[bid],
    ...quotasOf[bid].flatMap((quota) => quotas[quota].members),
  ];
  const links = cliques.map((clique) => clique.flatMap(linkedTo).map((bid) => cliqueOf[bid]));
  const pulls = cliques.map(() => 0);
  return cliques.map(() => {
    let next = 0;
    for (let clique = 1; clique < pulls.length; clique++) if (pulls[clique] > pulls[next]) next = clique;
    pulls[next] = -Infinity;
    for (const linked of links[next]) pulls[linked] += 1 / links[linked].length;
    return cliques[next];
  });
}
