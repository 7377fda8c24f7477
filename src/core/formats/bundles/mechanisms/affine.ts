import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../../base/limits.js';
import { Closed } from '../../../base/schema.js';
import type { Language } from './language.js';
import { addWin, type Award, type Bids, entryFloorMicros, type Mechanism, meetsFloor } from './mechanism.js';
import {
  bestEnd,
  buildTrellis,
  pathTo,
  type Scores,
  stepsToClear,
  swapRow,
  type Trellis,
} from './trellis.js';

const Score = Type.Integer({ minimum: -(2 ** 63), maximum: 2 ** 63 });

/**
 * An affine maximiser over some of the entries. It picks the allocation with the highest sum of weight × bid,
 * less a price for each entry sold, plus the boost of the allocation's pattern. None of these depends on a bid.
 */
export const AffineGroup = Closed({
  entries: Type.Array(Type.Integer({ minimum: 0 }), { minItems: 1 }),
  /** By item of the market: see `buildTrellis`. */
  tallies: Type.Array(Type.Integer({ minimum: 0, maximum: 25 }), { maxItems: LIMITS.bundleItemsMax }),
  /** By kind of bidder. */
  weights: Type.Array(Type.Integer({ minimum: 1, maximum: 1_000_000 })),
  /** By kind of bidder, then by place in `entries`. Like the boosts, they are in weighted micros. */
  prices: Type.Array(Type.Array(Score)),
  boosts: Type.Record(Type.String(), Score),
});
export type AffineGroup = Static<typeof AffineGroup>;

/** Groups are auctioned apart, which is truthful for additive values. Other valuations have one group. */
export function affineMechanism(
  language: Language,
  groups: AffineGroup[],
  kindOf: (bidder: string | undefined) => number,
): Mechanism {
  const auctions = groups.map((group) => new GroupAuction(language, group));
  const mechanism: Mechanism = (bids) => {
    const kinds = bids.names.map(kindOf);
    const awards: Award[] = [];
    for (const auction of auctions) auction.sell(bids, kinds, awards);
    return awards;
  };
  mechanism.searchSteps = auctions.reduce((total, { searchSteps }) => total + searchSteps, 0);
  return mechanism;
}

/** The groups of an auction with no weights or boosts, and one reserve for each entry. With zeros it is VCG. */
export function reserveGroups(language: Language, reservesMicros: number[]): AffineGroup[] {
  const all = language.entries.map((_, entry) => entry);
  return (language.additive ? all.map((entry) => [entry]) : [all]).map((entries) => ({
    entries,
    tallies: language.shape.items.map(() => 0),
    weights: [1],
    prices: [entries.map((entry) => reservesMicros[entry])],
    boosts: {},
  }));
}

/** Whole-number arithmetic in one type, with room for its results. */
interface Workspace {
  whole: (value: number) => number;
  scores: Scores;
  /** The score that each slot would have if its bidder bid nothing. */
  silentScores: Scores;
  boosts: Scores;
  best: Scores;
}

class GroupAuction {
  readonly searchSteps: number;
  private readonly trellis: Trellis;
  /** Scores are multiplied by this, which leaves room below them to prefer a sale in a tie. */
  private readonly unit: number;
  /** A sum of scores is at most `perMicro` times the largest bid or floor, plus `fixed`. */
  private readonly bound: { perMicro: number; fixed: number };
  private readonly doubles: Workspace;
  private bigints?: Workspace;

  constructor(
    private readonly language: Language,
    private readonly group: AffineGroup,
  ) {
    this.trellis = buildTrellis(language, group.entries, group.tallies);
    this.searchSteps = stepsToClear(language, group.entries, this.trellis);
    this.unit = this.trellis.stageCount + 1;
    const largest = (values: number[]): number =>
      values.reduce((most, at) => Math.max(most, Math.abs(at)), 1);
    const terms = 2 * this.unit ** 2;
    this.bound = {
      perMicro: terms * largest(group.weights),
      fixed: terms * largest([...group.prices.flat(), ...Object.values(group.boosts)]),
    };
    this.doubles = this.workspace(Number, (length) => new Float64Array(length));
  }

  sell(bids: Bids, kinds: number[], awards: Award[]): void {
    const { language, trellis, group } = this;
    const width = group.entries.length;
    const work = this.workspaceFor(bids);
    this.score(bids, kinds, work);
    const end = bestEnd(trellis, work.scores, work.boosts, work.best);
    const total = this.totalAt(end, work);
    let charged: number[] | undefined;
    for (const slot of pathTo(trellis, work.scores, work.best, end)) {
      const seat = Math.floor(slot / width);
      const entry = group.entries[slot % width];
      const valueMicros = bids.values[seat * language.entries.length + entry];
      if (!meetsFloor(valueMicros, entryFloorMicros(language, entry, bids.floorMicros))) continue;
      const award = addWin(awards, seat, entry, valueMicros);
      if (charged?.includes(seat)) continue;
      (charged ??= []).push(seat);
      // A winner's utility is its marginal contribution, as in VCG. Rounding it down never changes which bundle it prefers.
      const added = total - this.totalWithout(seat, work);
      const weight = work.whole(group.weights[kinds[seat]]);
      award.paymentMicros -= Number((added - (added % weight)) / weight);
    }
  }

  private score({ values, floorMicros }: Bids, kinds: number[], work: Workspace): void {
    const { language, group } = this;
    const { whole, scores, silentScores } = work;
    const unit = whole(this.unit);
    for (let seat = 0, slot = 0; seat < language.bidders; seat++) {
      const weight = whole(group.weights[kinds[seat]]);
      const prices = group.prices[kinds[seat]];
      for (let at = 0; at < group.entries.length; at++, slot++) {
        const value = values[seat * language.entries.length + group.entries[at]];
        const floor = entryFloorMicros(language, group.entries[at], floorMicros);
        // A floor takes the place of as much of the price as it covers.
        const price = whole(prices[at]) - weight * whole(floor);
        silentScores[slot] = price > 0 || floor === 0 ? -price * unit : whole(0);
        scores[slot] = silentScores[slot];
        if (meetsFloor(value, floor)) scores[slot] += weight * whole(value - floor) * unit + whole(1);
      }
    }
  }

  private totalWithout(seat: number, work: Workspace): number {
    const width = this.group.entries.length;
    swapRow(work.scores, work.silentScores, seat * width, width);
    const total = this.totalAt(bestEnd(this.trellis, work.scores, work.boosts, work.best), work);
    swapRow(work.scores, work.silentScores, seat * width, width);
    return total;
  }

  private totalAt(end: number, { best, boosts, whole }: Workspace): number {
    const total = best[end] + boosts[this.trellis.endPattern[end - this.trellis.firstEnd]];
    const unit = whole(this.unit);
    return (total - (((total % unit) + unit) % unit)) / unit;
  }

  private workspaceFor({ values, floorMicros }: Bids): Workspace {
    const { language, group, bound } = this;
    let largest = floorMicros * language.shape.items.length;
    for (let row = 0; row < values.length; row += language.entries.length) {
      for (const entry of group.entries) largest = Math.max(largest, values[row + entry]);
    }
    if (largest * bound.perMicro + bound.fixed <= Number.MAX_SAFE_INTEGER) return this.doubles;
    // The operators used on scores mean the same for bigints, but TypeScript has no type for "either, throughout".
    const whole = BigInt as unknown as Workspace['whole'];
    return (this.bigints ??= this.workspace(whole, (length) => Array.from({ length }, () => whole(0))));
  }

  private workspace(whole: Workspace['whole'], zeros: (length: number) => Scores): Workspace {
    const { patterns, emptySlot, nodeCount } = this.trellis;
    const boosts = zeros(patterns.length);
    for (const [at, pattern] of patterns.entries()) {
      boosts[at] = whole(this.group.boosts[pattern] ?? 0) * whole(this.unit);
    }
    return {
      whole,
      boosts,
      scores: zeros(emptySlot + 1),
      silentScores: zeros(emptySlot),
      best: zeros(nodeCount),
    };
  }
}
