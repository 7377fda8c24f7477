import { groupLimitOf, groupOfItem, slotsOf } from '../terms/constraints.js';
import {
  areRivals,
  type Award,
  compareRanks,
  compareTied,
  type RankedBid,
  type Step,
} from '../terms/ranked-bid.js';
import { type Auction, competitorOf } from '../terms/request.js';

/** Up to here, keeping the leaders in a short list is quicker than a heap. */
const FEW_SLOTS_MAX = 16;

interface Counter {
  winsLeft: number;
}

/** A bid with the counters that its win would draw on. */
interface Counted {
  ranked: RankedBid;
  bidder: Counter;
  group: Counter;
  slots: Counter;
}

/** A bid that takes a slot, with the arguments of `awardPast`. */
interface Contest {
  winner: RankedBid;
  rivals: RankedBid[];
  isOusted: boolean;
}

function fits({ bidder, group, slots }: Counted): boolean {
  return slots.winsLeft > 0 && bidder.winsLeft > 0 && group.winsLeft > 0;
}

function count({ bidder, group, slots }: Counted, wins: 1 | -1): void {
  bidder.winsLeft -= wins;
  group.winsLeft -= wins;
  slots.winsLeft -= wins;
}

/**
 * Takes bids by rank while the limits allow. A higher bid meets fewer winners ahead of it, so this is
 * monotone even where group and bidder limits cross and it misses the best set.
 */
export function awardByRank(rankedBids: RankedBid[], auction: Auction): Award[] {
  const slots = slotsOf(auction);
  const isPlain = auction.groupLimits === undefined && (auction.winsPerBidder ?? 1) === 1;
  if (slots === 1 || (isPlain && slots <= FEW_SLOTS_MAX)) return awardFewSlots(rankedBids, slots, auction);
  const awards: Award[] = [];
  for (const { winner, rivals, isOusted } of contestsIn(new RankOrder(rankedBids, auction)))
    if (meetsReserve(winner)) awards.push(awardPast(winner, awards.length, rivals, isOusted, auction));
  return awards;
}

/**
 * The bids that take a slot or set a threshold. Leaving out any of the others changes no award, and nor does adding a
 * bid that weighs less than `lowestWeight`.
 */
export function decisiveByRank(
  rankedBids: RankedBid[],
  auction: Auction,
): { decisive: Set<RankedBid>; lowestWeight: number } {
  const contests = contestsIn(new RankOrder(rankedBids, auction));
  const decisive = new Set(contests.map(({ winner }) => winner));
  for (const { rivals } of contests) for (const rival of rivals) decisive.add(rival);
  const isFull = contests.length === slotsOf(auction) && contests.every(({ isOusted }) => isOusted);
  const lowestWeight = isFull ? Math.min(...contests.map(({ rivals }) => rivals.at(-1)!.weight)) : -Infinity;
  return { decisive, lowestWeight };
}

function contestsIn(order: RankOrder): Contest[] {
  const winners: number[] = [];
  for (let rank = 0; rank < order.length && order.slots.winsLeft > 0; rank++) {
    if (!fits(order.at(rank))) continue;
    count(order.at(rank), 1);
    winners.push(rank);
  }
  for (const rank of winners) count(order.at(rank), -1);
  return winners.map((rank, place) => {
    const contest = contestAt(place, winners, order);
    count(order.at(rank), 1);
    return contest;
  });
}

/** For a loser, the step past the first bid whose win left no room for it. There is none if it always had room. */
export function entriesByRank(rankedBids: RankedBid[], auction: Auction): (loser: RankedBid) => Step[] {
  const order = new RankOrder(rankedBids, auction);
  const usedUpAt = new Map<Counter, number>();
  for (let rank = 0; rank < order.length && order.slots.winsLeft > 0; rank++) {
    const taken = order.at(rank);
    if (!fits(taken)) continue;
    count(taken, 1);
    for (const counter of [taken.bidder, taken.group, taken.slots])
      if (counter.winsLeft === 0) usedUpAt.set(counter, rank);
  }
  return (loser) => {
    const { bidder, group, slots } = order.counted(loser);
    const rank = Math.min(...[bidder, group, slots].map((counter) => usedUpAt.get(counter) ?? Infinity));
    return rank === Infinity ? [] : [stepPast(order.at(rank).ranked, loser, 1, auction)];
  };
}

/** Most auctions have few slots and no other limit, so only the leaders' best bids matter. */
function awardFewSlots(rankedBids: RankedBid[], slots: number, auction: Auction): Award[] {
  const leaders: RankedBid[] = [];
  for (const ranked of rankedBids) {
    if (leaders.length > slots && ranked.weight < leaders[slots].weight) continue;
    let at = 0;
    while (at < leaders.length && areRivals(leaders[at], ranked)) at++;
    // It takes the place of its bidder's other bid, or else of the last on a full list.
    if (at > slots) at = slots;
    if (at < leaders.length && compareRanks(ranked, leaders[at], auction.id) > 0) continue;
    for (; at > 0 && compareRanks(ranked, leaders[at - 1], auction.id) < 0; at--)
      leaders[at] = leaders[at - 1];
    leaders[at] = ranked;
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

function meetsReserve(ranked: RankedBid): boolean {
  return ranked.priceMicros >= ranked.reserveMicros;
}

/**
 * Finds the rivals that set a winner's thresholds by letting them pass it one by one, until it no longer fits.
 * The counters must hold the winners ranked above it, and are restored. The same bidder's other bids never set its price.
 */
function contestAt(place: number, winners: number[], order: RankOrder): Contest {
  const winner = order.at(winners[place]);
  const taken: Counted[] = [];
  for (let later = place + 1; winner.bidder.winsLeft > 1 && later < winners.length; later++) {
    const own = order.at(winners[later]);
    if (own.bidder !== winner.bidder) continue;
    count(own, 1);
    taken.push(own);
  }
  const rivals: RankedBid[] = [];
  for (let rank = winners[place] + 1; rank < order.length && fits(winner); rank++) {
    const rival = order.at(rank);
    if (rival.bidder === winner.bidder || !fits(rival)) continue;
    count(rival, 1);
    taken.push(rival);
    rivals.push(rival.ranked);
  }
  const isOusted = !fits(winner);
  for (const counted of taken) count(counted, -1);
  return { winner: winner.ranked, rivals, isOusted };
}

/** `rivals` would pass the winner in this order as its bid fell. If it `isOusted`, the last leaves it nothing. */
function awardPast(
  ranked: RankedBid,
  firstSlot: number,
  rivals: RankedBid[],
  isOusted: boolean,
  auction: Auction,
): Award {
  const { positions } = auction;
  const steps: Step[] = [];
  for (let at = 0, slot = firstSlot, kept = 1; at < rivals.length; at++) {
    if (meetsReserve(rivals[at])) slot++;
    const left =
      isOusted && at === rivals.length - 1 ? 0 : positions ? positions[slot] / positions[firstSlot] : 1;
    if (left < kept) steps.push(stepPast(rivals[at], ranked, kept - left, auction));
    kept = left;
  }
  return { ranked, steps };
}

function stepPast(rival: RankedBid, winner: RankedBid, share: number, auction: Auction): Step {
  return {
    weight: rival.weight,
    share,
    rival,
    keptOnTie: () => Number(compareTied(winner.bid, rival.bid, auction.id) < 0),
  };
}

/** A lazy heapsort: it sorts only as far down as it is read. It reorders and shortens the list that it is given. */
class RankOrder {
  readonly length: number;
  readonly slots: Counter;
  private readonly sorted: Counted[] = [];
  private readonly bidders = new Map<string, Counter>();
  private groups: Map<string, Counter> | undefined;

  constructor(
    private readonly heap: RankedBid[],
    readonly auction: Auction,
  ) {
    this.length = heap.length;
    this.slots = { winsLeft: slotsOf(auction) };
    for (let parent = (heap.length >> 1) - 1; parent >= 0; parent--) this.sink(heap[parent], parent);
  }

  at(rank: number): Counted {
    while (this.sorted.length <= rank) {
      const ranked = this.heap[0];
      const last = this.heap.pop()!;
      if (last !== ranked) this.sink(last, 0);
      this.sorted.push(this.counted(ranked));
    }
    return this.sorted[rank];
  }

  counted(ranked: RankedBid): Counted {
    const { auction, slots } = this;
    // An item wins once. Ads that are only being shortlisted have not been given its group.
    const { item, group: name = item === undefined ? undefined : groupOfItem(item) } = ranked.bid;
    const limit = item === undefined ? groupLimitOf(ranked.bid, auction) : 1;
    const bidder = counterIn(this.bidders, competitorOf(ranked.bid), auction.winsPerBidder ?? 1);
    const group =
      name !== undefined && limit < slotsOf(auction)
        ? counterIn((this.groups ??= new Map()), name, limit)
        : { winsLeft: 1 };
    return { ranked, bidder, group, slots };
  }

  private sink(ranked: RankedBid, from: number): void {
    const { heap } = this;
    const { id } = this.auction;
    let at = from;
    for (let child = 2 * at + 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heap.length && compareRanks(heap[child + 1], heap[child], id) < 0) child++;
      if (compareRanks(ranked, heap[child], id) < 0) break;
      heap[at] = heap[child];
    }
    heap[at] = ranked;
  }
}

function counterIn(counters: Map<string, Counter>, name: string, limit: number): Counter {
  let counter = counters.get(name);
  if (!counter) counters.set(name, (counter = { winsLeft: limit }));
  return counter;
}
