import { clamp } from '../../../base/statistics.js';
import { areRivals, type Award, compareEntries, type Entry, roundWeight, type Step } from '../terms/entry.js';
import type { Auction } from '../terms/request.js';
import type { Plan } from './bounds.js';
import { Budget } from './budget.js';
import { type Field, fieldOf, stagesOf } from './field.js';
import { type Completion, Search } from './search.js';

/** Position weights round, so a threshold this close to a rival's weight is that weight. */
const SAME_WEIGHT_MICROS = 0.01;

/** The best value of all winners if one of them, of weight w, gets this many clicks: `clicks * w + others`. */
interface Line {
  clicks: number;
  others: number;
}

/** The feasible set of the greatest total weight, with each winner's thresholds. */
export function awardBestSet(entries: Entry[], auction: Auction, isHurried: boolean): Award[] {
  const best = new BestSet(entries, auction, new Budget(isHurried));
  return best.winners.map((_, slot) => best.awardAt(slot));
}

class BestSet {
  /** Places in `entries`, in slot order. */
  readonly winners: number[] = [];
  private readonly entries: Entry[];
  private readonly field: Field;
  private readonly plan: Plan;
  private readonly search: Search;
  private readonly value: number;

  constructor(
    entries: Entry[],
    private readonly auction: Auction,
    private readonly budget: Budget,
  ) {
    const { id, positions } = auction;
    budget.spend((entries.length ** 2 + (auction.conflicts?.length ?? 0)) / 10);
    this.entries = entries.toSorted((one, other) => compareEntries(one, other, id));
    this.field = fieldOf(this.entries, auction);
    this.plan = {
      stages: positions ? entries.map((_, entry) => [entry]) : stagesOf(this.field),
      weights: this.entries.map(({ weight }) => weight),
      positions: positions?.map((clicks) => clicks / positions[0]),
    };
    this.search = new Search(this.field, this.plan, budget);
    const best = this.search.best();
    this.value = best.value;
    for (let link: Completion | undefined = best; link; link = link.rest) {
      if (link.entry !== undefined) this.winners.push(link.entry);
    }
    this.winners.sort((one, other) => one - other);
  }

  /** The bidder's other wins keep their room and its other bids are barred, so that none sets this price. */
  awardAt(slot: number): Award {
    const { entries, plan } = this;
    const winner = this.winners[slot];
    const entry = entries[winner];
    const barred = [...entries.keys()].filter((other) => !areRivals(entry, entries[other]));
    const held = this.winners.filter((other) => other !== winner && barred.includes(other));
    if (plan.positions) return { entry, steps: this.stepsAlong(this.linesFor(slot, barred, held), entry) };
    const othersNow = [winner, ...held].reduce((value, own) => value - plan.weights[own], this.value);
    const lines = [
      { clicks: 1, others: othersNow },
      { clicks: 0, others: this.search.best(barred, held).value },
    ];
    return { entry, steps: this.stepsAlong(lines, entry) };
  }

  /** A line for the winner's slot, for each lower one that it could fall to, and for losing. */
  private linesFor(slot: number, barred: number[], held: number[]): Line[] {
    const winner = this.winners[slot];
    const ahead = held.filter((own) => own < winner).length;
    const open = this.plan.positions!.slice(ahead, this.plan.positions!.length - (held.length - ahead));
    const othersIn = (positions: number[], kept: number[]): number =>
      new Search(this.field, { ...this.plan, positions }, this.budget).best(barred, kept).value;
    const othersAtMost = othersIn(open.slice(0, -1), [...held, winner]);
    const lines: Line[] = [];
    for (let at = slot - ahead; at < open.length && lines.at(-1)?.others !== othersAtMost; at++) {
      lines.push({ clicks: open[at], others: othersIn(open.toSpliced(at, 1), [...held, winner]) });
    }
    return [...lines, { clicks: 0, others: othersIn(open, held) }];
  }

  /** Walks down the lines' upper envelope. At each corner the winner would lose clicks. */
  private stepsAlong(lines: Line[], entry: Entry): Step[] {
    const steps: Step[] = [];
    for (let line = lines[0]; line.clicks > 0;) {
      const { clicks, others } = line;
      let corner = -Infinity;
      for (const lower of lines) {
        const crossing = (lower.others - others) / (clicks - lower.clicks);
        if (lower.clicks < clicks && crossing >= corner) [corner, line] = [crossing, lower];
      }
      const rivalWeight =
        this.plan.positions &&
        this.plan.weights.find((weight) => Math.abs(weight - corner) < SAME_WEIGHT_MICROS);
      const weight = rivalWeight ?? roundWeight(corner);
      const share = (clicks - line.clicks) / lines[0].clicks;
      const clicksBelow = line.clicks;
      const keptOnTie = (): number =>
        clamp((this.clicksAt(entry, weight) - clicksBelow) / (clicks - clicksBelow), 0, 1);
      steps.push({ weight, share, keptOnTie });
    }
    return steps;
  }

  /** What the entry would win if it had this weight. */
  private clicksAt(entry: Entry, weight: number): number {
    const changed = { ...entry, weight };
    const entries = this.entries.map((other) => (other === entry ? changed : other));
    const again = new BestSet(entries, this.auction, this.budget);
    const slot = again.winners.findIndex((winner) => again.entries[winner] === changed);
    return slot < 0 ? 0 : (this.plan.positions?.[slot] ?? 1);
  }
}
