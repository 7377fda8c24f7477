// What decided each bid's fate under a mechanism without chance, found by clearing the auction again with one change.
import { lowestPassing } from '../../../base/bisection.js';
import { AMOUNT_MAX_MICROS, fromMicros } from '../../../base/money.js';
import { sum } from '../../../base/statistics.js';
import type { Language } from './language.js';
import { type Award, type Bids, entryFloorMicros, type Mechanism, meetsFloor } from './mechanism.js';

export interface BundleCause {
  /** Of a loser that met the floor. `ranking` is the model's: without one, the bid would have won something. */
  cause?: 'below-reserve' | 'price' | 'ranking' | 'tie';
  priceSetBy?: 'floor' | 'reserve' | 'rivals';
  /** For a loser, who got what it bid for. For a winner, who would have got its items. */
  rivals?: string[];
  /** For what a loser bid most for: the lowest value of each that would have won, with its other values as they were. */
  winsFrom?: Record<string, number>;
}

const ENTRIES_TRIED_MAX = 3;
/** Some tens of milliseconds. Bids that are left when it is spent get no cause. */
const SEARCH_STEPS_MAX = 5_000_000;

/** `plain` is the mechanism that serves without a model. */
export class Counterfactuals {
  private stepsLeft = SEARCH_STEPS_MAX;
  private readonly awards: Award[];
  private readonly width: number;

  constructor(
    private readonly language: Language,
    private readonly bids: Bids,
    private readonly mechanism: Mechanism,
    private readonly plain: Mechanism,
  ) {
    this.awards = mechanism(bids);
    this.width = language.entries.length;
  }

  causeOf(bidder: string): BundleCause {
    if (this.stepsLeft < 0) return {};
    const seat = this.bids.names.indexOf(bidder);
    const award = this.awards.find((one) => one.seat === seat);
    return award ? this.priceOf(award) : this.lossOf(seat);
  }

  private priceOf({ seat, entries, paymentMicros }: Award): BundleCause {
    const floorsMicros = entries.map((entry) =>
      entryFloorMicros(this.language, entry, this.bids.floorMicros),
    );
    if (paymentMicros === sum(floorsMicros)) return { priceSetBy: 'floor' };
    const alone = this.awardAlone(seat);
    const isSameAlone = alone?.paymentMicros === paymentMicros && sameEntries(alone.entries, entries);
    if (isSameAlone) return { priceSetBy: 'reserve' };
    const without = this.clearWith((value, at) => (this.seatOf(at) === seat ? 0 : value));
    return { priceSetBy: 'rivals', rivals: this.takersOf(entries, without) };
  }

  private lossOf(seat: number): BundleCause {
    const { language, bids } = this;
    const valueOf = (entry: number): number => bids.values[seat * this.width + entry];
    const byValue = [...language.entries.keys()].sort((one, other) => valueOf(other) - valueOf(one));
    const wanted = byValue.filter((entry) =>
      meetsFloor(valueOf(entry), entryFloorMicros(language, entry, bids.floorMicros)),
    );
    const lowest = byValue
      .slice(0, ENTRIES_TRIED_MAX)
      .filter((entry, rank) => rank === 0 || valueOf(entry) > 0)
      .map((entry) => ({ entry, micros: this.lowestWinningMicros(seat, entry) }))
      .filter(({ micros }) => micros <= AMOUNT_MAX_MICROS);
    const winsFrom = Object.fromEntries(
      lowest.map(({ entry, micros }) => [language.entries[entry].name, fromMicros(micros)]),
    );
    if (wanted.length === 0) return { winsFrom };
    if (!this.awardAlone(seat)) return { cause: 'below-reserve', winsFrom };
    const isTied = lowest.some(({ entry, micros }) => micros === valueOf(entry) + 1);
    const winsPlainly = this.clearWith((value) => value, this.plain).some((award) => award.seat === seat);
    const cause = isTied ? 'tie' : winsPlainly ? 'ranking' : 'price';
    return { cause, rivals: this.takersOf(wanted, this.awards), winsFrom };
  }

  /** Infinity if no value wins, or if the search has run out of steps. */
  private lowestWinningMicros(seat: number, entry: number): number {
    const place = seat * this.width + entry;
    const wins = (micros: number): boolean =>
      this.stepsLeft < 0 ||
      this.clearWith((value, at) => (at === place ? micros : value)).some((award) => award.seat === seat);
    let [losing, winning] = [this.bids.values[place], Math.max(2 * this.bids.values[place], 2 ** 20)];
    for (; !wins(winning); [losing, winning] = [winning, 16 * winning])
      if (winning > AMOUNT_MAX_MICROS) return Infinity;
    const micros = lowestPassing(losing, winning, wins);
    return this.stepsLeft < 0 ? Infinity : micros;
  }

  private awardAlone(seat: number): Award | undefined {
    return this.clearWith((value, at) => (this.seatOf(at) === seat ? value : 0)).at(0);
  }

  private takersOf(entries: number[], awards: Award[]): string[] {
    const itemsOf = (some: number[]): number[] => some.flatMap((entry) => this.language.entries[entry].items);
    const items = new Set(itemsOf(entries));
    return awards
      .filter((award) => itemsOf(award.entries).some((item) => items.has(item)))
      .map(({ seat }) => this.bids.names[seat]!);
  }

  private clearWith(change: (value: number, at: number) => number, mechanism = this.mechanism): Award[] {
    this.stepsLeft -= this.bids.values.length + (mechanism.searchSteps ?? 0);
    return mechanism({ ...this.bids, values: Array.from(this.bids.values, change) });
  }

  private seatOf(at: number): number {
    return Math.floor(at / this.width);
  }
}

function sameEntries(some: number[], others: number[]): boolean {
  return some.length === others.length && some.every((entry) => others.includes(entry));
}
