import { groupLimitOf, slotsOf } from './constraints.js';
import { areRivals, type Award, compareEntries, compareTied, type Entry, type Step } from './entry.js';
import { type Auction, competitorOf } from './request.js';

/** An entry with the counters that its win would add to. */
interface Ranked {
  entry: Entry;
  bidder: number;
  group: number;
  groupLimit: number;
}

/**
 * Takes bids by rank while the limits allow. A higher bid meets fewer winners ahead of it, so this is
 * monotone even where group and bidder limits cross and it misses the best set.
 */
export function awardByRank(entries: Entry[], auction: Auction): Award[] {
  if (slotsOf(auction) === 1) return awardOneSlot(entries, auction);
  const order = new RankOrder(entries, auction);
  const tally = new Tally(auction, order.length);
  const winners: number[] = [];
  for (let rank = 0; rank < order.length && !tally.isFull(); rank++) {
    if (!tally.admits(order.at(rank))) continue;
    tally.add(order.at(rank), 1);
    winners.push(rank);
  }
  const awards: Award[] = [];
  winners.forEach((rank) => tally.add(order.at(rank), -1));
  winners.forEach((rank, place) => {
    const winner = order.at(rank);
    if (meetsReserve(winner.entry)) {
      const ownLater = winners.slice(place + 1).filter((later) => order.at(later).bidder === winner.bidder);
      const rivals = rivalsBelow(rank, ownLater, order, tally);
      awards.push({ entry: winner.entry, steps: stepsOf(winner.entry, awards.length, rivals, auction) });
    }
    tally.add(winner, 1);
  });
  return awards;
}

/** Most auctions have one slot, which needs no sorting. */
function awardOneSlot(entries: Entry[], auction: Auction): Award[] {
  let best: Entry | undefined;
  let rival: Entry | undefined;
  for (const entry of entries) {
    if (rival && entry.weight < rival.weight) continue;
    if (!best || compareEntries(entry, best, auction.id) < 0) {
      if (best && areRivals(best, entry)) rival = best;
      best = entry;
    } else if (areRivals(best, entry) && (!rival || compareEntries(entry, rival, auction.id) < 0)) {
      rival = entry;
    }
  }
  if (!best || !meetsReserve(best)) return [];
  return [{ entry: best, steps: rival ? [stepPast(rival, best, 1, auction)] : [] }];
}

function meetsReserve(entry: Entry): boolean {
  return entry.priceMicros >= entry.reserveMicros;
}

interface Rivals {
  /** Those that would move ahead of a winner as its price fell, while it still won. */
  passing: Entry[];
  /** The one that would then push it out. */
  ousting?: Entry;
}

/** `tally` holds the winners ahead of `rank`, and is left so. The bidder's later wins keep their room. */
function rivalsBelow(rank: number, ownLater: number[], order: RankOrder, tally: Tally): Rivals {
  const winner = order.at(rank);
  const taken = ownLater.map((later) => order.at(later));
  taken.forEach((own) => tally.add(own, 1));
  const rivals: Rivals = { passing: [] };
  for (let below = rank + 1; below < order.length && !rivals.ousting; below++) {
    const rival = order.at(below);
    if (rival.bidder === winner.bidder || !tally.admits(rival)) continue;
    tally.add(rival, 1);
    taken.push(rival);
    if (!tally.admits(winner)) rivals.ousting = rival.entry;
    else if (meetsReserve(rival.entry)) rivals.passing.push(rival.entry);
  }
  taken.forEach((ranked) => tally.add(ranked, -1));
  return rivals;
}

function stepsOf(winner: Entry, slot: number, { passing, ousting }: Rivals, auction: Auction): Step[] {
  const { positions } = auction;
  if (!positions) return ousting ? [stepPast(ousting, winner, 1, auction)] : [];
  const shareAt = (drop: number): number => positions[slot + drop] / positions[slot];
  const steps = passing.map((rival, drop) =>
    stepPast(rival, winner, shareAt(drop) - shareAt(drop + 1), auction),
  );
  if (ousting) steps.push(stepPast(ousting, winner, shareAt(passing.length), auction));
  return steps;
}

function stepPast(rival: Entry, winner: Entry, share: number, auction: Auction): Step {
  return { weight: rival.weight, share, winsTie: () => compareTied(winner.bid, rival.bid, auction.id) < 0 };
}

/** Counts wins against the limits. */
class Tally {
  private readonly counts: number[];
  private readonly winsPerBidder: number;
  private slotsLeft: number;

  constructor(auction: Auction, entryCount: number) {
    this.counts = Array<number>(2 * entryCount).fill(0);
    this.winsPerBidder = auction.winsPerBidder ?? 1;
    this.slotsLeft = slotsOf(auction);
  }

  isFull(): boolean {
    return this.slotsLeft === 0;
  }

  admits({ bidder, group, groupLimit }: Ranked): boolean {
    return !this.isFull() && this.counts[bidder] < this.winsPerBidder && this.counts[group] < groupLimit;
  }

  add({ bidder, group }: Ranked, wins: 1 | -1): void {
    this.counts[bidder] += wins;
    this.counts[group] += wins;
    this.slotsLeft -= wins;
  }
}

/** Sorts only as far down as it is read, from a heap that it makes of `heap`. */
class RankOrder {
  readonly length: number;
  private readonly ranked: Ranked[] = [];
  private readonly bidders = new Map<string | undefined, number>();
  private readonly groups = new Map<string | undefined, number>();

  constructor(
    private readonly heap: Entry[],
    private readonly auction: Auction,
  ) {
    this.length = heap.length;
    for (let parent = (heap.length >> 1) - 1; parent >= 0; parent--) this.sink(heap[parent], parent);
  }

  at(rank: number): Ranked {
    while (this.ranked.length <= rank) {
      const entry = this.heap[0];
      const last = this.heap.pop()!;
      if (last !== entry) this.sink(last, 0);
      this.ranked.push({
        entry,
        bidder: this.counterFor(this.bidders, competitorOf(entry.bid)),
        group: this.counterFor(this.groups, entry.bid.group),
        groupLimit: groupLimitOf(entry.bid, this.auction),
      });
    }
    return this.ranked[rank];
  }

  private counterFor(counters: Map<string | undefined, number>, name: string | undefined): number {
    let counter = counters.get(name);
    if (counter === undefined) counters.set(name, (counter = this.bidders.size + this.groups.size));
    return counter;
  }

  private sink(entry: Entry, from: number): void {
    const { heap } = this;
    const { id } = this.auction;
    let at = from;
    for (let child = 2 * at + 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heap.length && compareEntries(heap[child + 1], heap[child], id) < 0) child++;
      if (compareEntries(entry, heap[child], id) < 0) break;
      heap[at] = heap[child];
    }
    heap[at] = entry;
  }
}
