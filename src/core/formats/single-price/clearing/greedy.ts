import { groupLimitOf, slotsOf } from '../terms/constraints.js';
import { areRivals, type Award, compareEntries, compareTied, type Entry, type Step } from '../terms/entry.js';
import { type Auction, competitorOf } from '../terms/request.js';

/** Up to here, keeping the leaders in a short list is quicker than a heap. */
const FEW_SLOTS_MAX = 16;

interface Counter {
  winsLeft: number;
}

/** An entry with the counters that its win would draw on. */
interface Ranked {
  entry: Entry;
  bidder: Counter;
  group: Counter;
  slots: Counter;
}

function fits({ bidder, group, slots }: Ranked): boolean {
  return slots.winsLeft > 0 && bidder.winsLeft > 0 && group.winsLeft > 0;
}

function count({ bidder, group, slots }: Ranked, wins: 1 | -1): void {
  bidder.winsLeft -= wins;
  group.winsLeft -= wins;
  slots.winsLeft -= wins;
}

/**
 * Takes bids by rank while the limits allow. A higher bid meets fewer winners ahead of it, so this is
 * monotone even where group and bidder limits cross and it misses the best set.
 */
export function awardByRank(entries: Entry[], auction: Auction): Award[] {
  const slots = slotsOf(auction);
  const isPlain = auction.groupLimits === undefined && (auction.winsPerBidder ?? 1) === 1;
  if (slots === 1 || (isPlain && slots <= FEW_SLOTS_MAX)) return awardFewSlots(entries, slots, auction);
  const order = new RankOrder(entries, auction);
  const winners: number[] = [];
  for (let rank = 0; rank < order.length && order.slots.winsLeft > 0; rank++) {
    if (!fits(order.at(rank))) continue;
    count(order.at(rank), 1);
    winners.push(rank);
  }
  for (const rank of winners) count(order.at(rank), -1);
  const awards: Award[] = [];
  for (let place = 0; place < winners.length; place++) {
    const winner = order.at(winners[place]);
    if (meetsReserve(winner.entry)) awards.push(awardAt(place, awards.length, winners, order));
    count(winner, 1);
  }
  return awards;
}

/** Most auctions have few slots and no other limit, so only the leaders' best bids matter. */
function awardFewSlots(entries: Entry[], slots: number, auction: Auction): Award[] {
  const leaders: Entry[] = [];
  for (const entry of entries) {
    if (leaders.length > slots && entry.weight < leaders[slots].weight) continue;
    let at = 0;
    while (at < leaders.length && areRivals(leaders[at], entry)) at++;
    // It takes the place of its bidder's other bid, or else of the last on a full list.
    if (at > slots) at = slots;
    if (at < leaders.length && compareEntries(entry, leaders[at], auction.id) > 0) continue;
    for (; at > 0 && compareEntries(entry, leaders[at - 1], auction.id) < 0; at--)
      leaders[at] = leaders[at - 1];
    leaders[at] = entry;
  }
  const awards: Award[] = [];
  for (let place = 0; place < leaders.length && place < slots; place++) {
    if (!meetsReserve(leaders[place])) continue;
    awards.push(
      awardPast(leaders[place], awards.length, leaders.slice(place + 1), leaders.length > slots, auction),
    );
  }
  return awards;
}

function meetsReserve(entry: Entry): boolean {
  return entry.priceMicros >= entry.reserveMicros;
}

/**
 * Lets rivals pass a winner one by one, until it no longer fits. The winners ahead of it are counted already,
 * and the counters are left so. Its bidder's later wins keep their room, and its other bids are passed over.
 */
function awardAt(place: number, slot: number, winners: number[], order: RankOrder): Award {
  const winner = order.at(winners[place]);
  const taken: Ranked[] = [];
  for (let later = place + 1; winner.bidder.winsLeft > 1 && later < winners.length; later++) {
    const own = order.at(winners[later]);
    if (own.bidder !== winner.bidder) continue;
    count(own, 1);
    taken.push(own);
  }
  const rivals: Entry[] = [];
  for (let rank = winners[place] + 1; rank < order.length && fits(winner); rank++) {
    const rival = order.at(rank);
    if (rival.bidder === winner.bidder || !fits(rival)) continue;
    count(rival, 1);
    taken.push(rival);
    rivals.push(rival.entry);
  }
  const isOusted = !fits(winner);
  for (const ranked of taken) count(ranked, -1);
  return awardPast(winner.entry, slot, rivals, isOusted, order.auction);
}

/** `rivals` would pass the winner in this order as its bid fell. If it `isOusted`, the last leaves it nothing. */
function awardPast(
  entry: Entry,
  firstSlot: number,
  rivals: Entry[],
  isOusted: boolean,
  auction: Auction,
): Award {
  const { positions } = auction;
  const steps: Step[] = [];
  for (let at = 0, slot = firstSlot, kept = 1; at < rivals.length; at++) {
    if (meetsReserve(rivals[at])) slot++;
    const left =
      isOusted && at === rivals.length - 1 ? 0 : positions ? positions[slot] / positions[firstSlot] : 1;
    if (left < kept) steps.push(stepPast(rivals[at], entry, kept - left, auction));
    kept = left;
  }
  return { entry, steps };
}

function stepPast(rival: Entry, winner: Entry, share: number, auction: Auction): Step {
  return {
    weight: rival.weight,
    share,
    keptOnTie: () => Number(compareTied(winner.bid, rival.bid, auction.id) < 0),
  };
}

/** Sorts only as far down as it is read, from a heap that it makes of `heap`. */
class RankOrder {
  readonly length: number;
  readonly slots: Counter;
  private readonly ranked: Ranked[] = [];
  private readonly bidders = new Map<string, Counter>();
  private groups: Map<string, Counter> | undefined;

  constructor(
    private readonly heap: Entry[],
    readonly auction: Auction,
  ) {
    this.length = heap.length;
    this.slots = { winsLeft: slotsOf(auction) };
    for (let parent = (heap.length >> 1) - 1; parent >= 0; parent--) this.sink(heap[parent], parent);
  }

  at(rank: number): Ranked {
    while (this.ranked.length <= rank) {
      const entry = this.heap[0];
      const last = this.heap.pop()!;
      if (last !== entry) this.sink(last, 0);
      this.ranked.push(this.counted(entry));
    }
    return this.ranked[rank];
  }

  private counted(entry: Entry): Ranked {
    const { auction, slots } = this;
    const limit = groupLimitOf(entry.bid, auction);
    const bidder = counterIn(this.bidders, competitorOf(entry.bid), auction.winsPerBidder ?? 1);
    const group =
      limit < slotsOf(auction)
        ? counterIn((this.groups ??= new Map()), entry.bid.group!, limit)
        : { winsLeft: 1 };
    return { entry, bidder, group, slots };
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

function counterIn(counters: Map<string, Counter>, name: string, limit: number): Counter {
  let counter = counters.get(name);
  if (!counter) counters.set(name, (counter = { winsLeft: limit }));
  return counter;
}
