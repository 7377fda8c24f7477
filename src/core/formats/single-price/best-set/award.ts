import { clamp } from '../../../base/statistics.js';
import {
  areRivals,
  type Award,
  compareRanks,
  type RankedBid,
  roundWeight,
  type Step,
} from '../terms/ranked-bid.js';
import type { Auction } from '../terms/request.js';
import type { Plan } from './bounds.js';
import { StepLimit } from './step-limit.js';
import { type ConflictGraph, conflictGraphOf, stagesOf } from './conflict-graph.js';
import { type Completion, Search } from './search.js';

/** Position weights round, so a threshold this close to a rival's weight is that weight. */
const SAME_WEIGHT_MICROS = 0.01;

/** The best value of all winners if one of them, of weight w, gets this many clicks: `clicks * w + others`. */
interface Line {
  clicks: number;
  others: number;
}

/** The feasible set of the greatest total weight, with each winner's thresholds. */
export function awardBestSet(rankedBids: RankedBid[], auction: Auction, isHurried: boolean): Award[] {
  const best = new BestSet(rankedBids, auction, new StepLimit(isHurried));
  return best.winners.map((_, slot) => best.awardAt(slot));
}

/** For each of the losers, the step at which it would join the best set. Undefined for one that can never fit. */
export function entriesToBestSet(
  rankedBids: RankedBid[],
  losers: RankedBid[],
  auction: Auction,
): (loser: RankedBid) => Step[] | undefined {
  const admitted = new Set(rankedBids.map(({ index }) => index));
  const absent = losers.filter(({ index }) => !admitted.has(index)).map((loser) => ({ ...loser, weight: 0 }));
  const best = new BestSet(rankedBids, auction, new StepLimit(true), absent);
  return (loser) => best.entryOf(loser);
}

/** For one of the winners, the bids that would join the best set without it. Bids are named by their place in the request. */
export function substitutesInBestSet(
  rankedBids: RankedBid[],
  auction: Auction,
): (winner: number, winners: number[]) => number[] {
  const stepLimit = new StepLimit(true);
  return (winner, winners) => {
    const gone = rankedBids.find(({ index }) => index === winner)!;
    const others = rankedBids.filter(
      (other) => other !== gone && (areRivals(other, gone) || winners.includes(other.index)),
    );
    const best = new BestSet(others, auction, stepLimit);
    return best.winners.map((at) => best.rankedBids[at].index).filter((index) => !winners.includes(index));
  };
}

class BestSet {
  /** Places in `rankedBids`, in slot order. */
  readonly winners: number[] = [];
  readonly rankedBids: RankedBid[];
  private readonly graph: ConflictGraph;
  private readonly plan: Plan;
  private readonly search: Search;
  private readonly value: number;
  private readonly absent: number[];
  /** By the slot that each leaves free. */
  private readonly searchesAround: Search[] = [];

  /** `absentBids` cannot win. They are there so that room can be kept for them. */
  constructor(
    rankedBids: RankedBid[],
    private readonly auction: Auction,
    private readonly stepLimit: StepLimit,
    absentBids: RankedBid[] = [],
  ) {
    const { id, positions } = auction;
    stepLimit.count((rankedBids.length ** 2 + (auction.conflicts?.length ?? 0)) / 10);
    this.rankedBids = rankedBids.toSorted((one, other) => compareRanks(one, other, id)).concat(absentBids);
    this.absent = absentBids.map((_, at) => rankedBids.length + at);
    this.graph = conflictGraphOf(this.rankedBids, auction);
    this.plan = {
      stages: positions ? this.rankedBids.map((_, bid) => [bid]) : stagesOf(this.graph),
      weights: this.rankedBids.map(({ weight }) => weight),
      positions: positions?.map((clicks) => clicks / positions[0]),
    };
    this.search = new Search(this.graph, this.plan, stepLimit);
    const best = this.search.best(this.absent);
    this.value = best.value;
    for (let link: Completion | undefined = best; link; link = link.rest) {
      if (link.bid !== undefined) this.winners.push(link.bid);
    }
    this.winners.sort((one, other) => one - other);
  }

  /** A VCG threshold. The bidder's other wins stay fixed and its losing bids are left out, so it never sets its own price. */
  awardAt(slot: number): Award {
    const { rankedBids, plan } = this;
    const winner = this.winners[slot];
    const ranked = rankedBids[winner];
    const barred = [...rankedBids.keys()].filter((other) => !areRivals(ranked, rankedBids[other]));
    const held = this.winners.filter((other) => other !== winner && barred.includes(other));
    if (plan.positions)
      return { ranked, steps: this.stepsAlong(this.linesFor(slot, plan.positions, barred, held), ranked) };
    const othersNow = [winner, ...held].reduce((value, own) => value - plan.weights[own], this.value);
    const lines = [
      { clicks: 1, others: othersNow },
      { clicks: 0, others: this.search.best(barred, held).value },
    ];
    return { ranked, steps: this.stepsAlong(lines, ranked) };
  }

  /** The least weight at which, in some slot, the loser makes up for what the others would give up. */
  entryOf(loser: RankedBid): Step[] | undefined {
    const { graph, plan } = this;
    const place = this.rankedBids.findIndex(({ index }) => index === loser.index);
    if (graph.sizes[place] > graph.capacity) return undefined;
    const weights = (plan.positions ?? [1]).map((clicks, slot) => {
      const positions = plan.positions?.toSpliced(slot, 1);
      const search = (this.searchesAround[slot] ??= positions
        ? new Search(graph, { ...plan, positions }, this.stepLimit)
        : this.search);
      return (this.value - search.best([...this.absent, place], [place]).value) / clicks;
    });
    const weight = this.weightNear(Math.min(...weights));
    return [{ weight, share: 1, keptOnTie: () => Math.sign(this.clicksAt(loser, weight)) }];
  }

  /** A line for the winner's slot, for each lower one that it could fall to, and for losing. */
  private linesFor(slot: number, slots: number[], barred: number[], held: number[]): Line[] {
    const winner = this.winners[slot];
    const ahead = held.filter((own) => own < winner).length;
    const open = slots.slice(ahead, slots.length - (held.length - ahead));
    const othersIn = (positions: number[], kept: number[]): number =>
      new Search(this.graph, { ...this.plan, positions }, this.stepLimit).best(barred, kept).value;
    const othersAtMost = othersIn(open.slice(0, -1), [...held, winner]);
    const lines: Line[] = [];
    for (let at = slot - ahead; at < open.length && lines.at(-1)?.others !== othersAtMost; at++) {
      lines.push({ clicks: open[at], others: othersIn(open.toSpliced(at, 1), [...held, winner]) });
    }
    return [...lines, { clicks: 0, others: othersIn(open, held) }];
  }

  /** Walks down the lines' upper envelope. At each corner the winner would lose clicks. */
  private stepsAlong(lines: Line[], ranked: RankedBid): Step[] {
    const steps: Step[] = [];
    for (let line = lines[0]; line.clicks > 0;) {
      const { clicks, others } = line;
      let corner = -Infinity;
      for (const lower of lines) {
        const crossing = (lower.others - others) / (clicks - lower.clicks);
        if (lower.clicks < clicks && crossing >= corner) [corner, line] = [crossing, lower];
      }
      const weight = this.weightNear(corner);
      const share = (clicks - line.clicks) / lines[0].clicks;
      const clicksBelow = line.clicks;
      const keptOnTie = (): number =>
        clamp((this.clicksAt(ranked, weight) - clicksBelow) / (clicks - clicksBelow), 0, 1);
      steps.push({ weight, share, keptOnTie });
    }
    return steps;
  }

  private weightNear(corner: number): number {
    const { positions, weights } = this.plan;
    const rivalWeight = positions && weights.find((weight) => Math.abs(weight - corner) < SAME_WEIGHT_MICROS);
    return rivalWeight ?? roundWeight(corner);
  }

  /** What the bid would win if it had this weight. */
  private clicksAt(ranked: RankedBid, weight: number): number {
    const changed = { ...ranked, weight };
    const others = this.rankedBids.filter(
      ({ index }, at) => index !== ranked.index && !this.absent.includes(at),
    );
    const again = new BestSet([...others, changed], this.auction, this.stepLimit);
    const slot = again.winners.findIndex((winner) => again.rankedBids[winner] === changed);
    return slot < 0 ? 0 : (this.plan.positions?.[slot] ?? 1);
  }
}
