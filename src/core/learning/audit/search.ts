import { AMOUNT_MAX_MICROS } from '../../base/money.js';
import { type Random, shuffled } from '../../base/random.js';
import { quantile } from '../../base/statistics.js';
import type { Game, Trials } from '../../contracts/game.js';

/** In a larger auction, only this many bidders, picked at random, are tried. */
export const SEATS_TRIED_MAX = 8;
/** Not the maximum, so that one wild bid does not set the scale of a search. */
const HIGH_QUANTILE = 0.995;
/** About a hundred of this many bids lie above that quantile, which is enough to place it. */
const ROWS_SCANNED_MAX = 20_000;

/** A way to look for misreports. It tries them through the search, which keeps the best. */
export interface Oracle {
  family: 'gradient' | 'policy' | 'black-box' | 'language-model';
  /** How far it searches, in words, such as "25 steps × 1 start". */
  size: string;
  /** At most how many auctions it clears to attack this many cases. */
  trials(game: Game, cases: number): number;
  /** May return a remark for the sheet. */
  attack(search: Search, random: Random): Promise<string | void>;
}

/** The bidders whose misreports are looked for. Case k is seat `seats[k]` of auction `auctions[k]`. */
export interface Cases {
  auctions: Uint32Array;
  seats: Uint32Array;
}

export function casesOf(game: Game, auctionsTried: Iterable<number>, random: Random): Cases {
  const [auctions, seats]: number[][] = [[], []];
  for (const auction of auctionsTried) {
    const row = game.bidders.slice(auction * game.seatCount, (auction + 1) * game.seatCount);
    const taken = row.flatMap((bidder, seat) => (bidder === undefined ? [] : [seat]));
    for (const seat of taken.length > SEATS_TRIED_MAX
      ? shuffled(taken, random).slice(0, SEATS_TRIED_MAX)
      : taken) {
      auctions.push(auction);
      seats.push(seat);
    }
  }
  return { auctions: Uint32Array.from(auctions), seats: Uint32Array.from(seats) };
}

/** For each entry, a high bid in micros, which is the scale of a search. Never zero. */
export function highBidsOf(game: Game, values = game.values): number[] {
  const width = game.entryNames.length;
  const rows = game.auctionCount * game.seatCount;
  const highs = game.entryNames.map((_, entry) => {
    const bids: number[] = [];
    for (let row = Math.max(0, rows - ROWS_SCANNED_MAX); row < rows; row++) {
      if (values[row * width + entry] > 0) bids.push(values[row * width + entry]);
    }
    return quantile(Float64Array.from(bids).sort(), HIGH_QUANTILE) ?? 0;
  });
  return highs.map((high) => high || Math.max(1, ...highs));
}

/** Makes each row a report that the format accepts, in place. */
export function legalise(game: Game, reports: Float64Array): void {
  const width = game.entryNames.length;
  const highest = game.highestMicros ?? AMOUNT_MAX_MICROS;
  for (let at = 0; at < reports.length; at++)
    reports[at] = reports[at] > 0 ? Math.min(highest, Math.round(reports[at])) : 0;
  if (game.legalise)
    for (let at = 0; at < reports.length; at += width) game.legalise(reports.subarray(at, at + width));
}

/** One oracle's search over some cases. Every array of reports has one row for each case. */
export class Search {
  readonly count: number;
  readonly width: number;
  readonly truths: Float64Array;
  /** The best so far. It starts as the truth, so a gain is never negative. */
  readonly bestReports: Float64Array;
  readonly bestGains: Float64Array;
  /** For each case. */
  evaluations = 0;
  private truthfulUtilities?: Promise<Float64Array>;

  constructor(
    readonly game: Game,
    readonly cases: Cases,
    readonly values = game.values,
    readonly highs = highBidsOf(game, values),
  ) {
    this.count = cases.auctions.length;
    this.width = game.entryNames.length;
    this.truths = new Float64Array(this.count * this.width);
    for (let at = 0; at < this.count; at++) {
      const first = (cases.auctions[at] * game.seatCount + cases.seats[at]) * this.width;
      this.truths.set(values.subarray(first, first + this.width), at * this.width);
    }
    this.bestReports = this.truths.slice();
    this.bestGains = new Float64Array(this.count);
  }

  utilitiesOfTruth(): Promise<Float64Array> {
    return (this.truthfulUtilities ??= this.game.utilities(this.trials(this.truths)));
  }

  /** Makes the reports legal, in place, and returns what each gains over the truth. */
  async attempt(reports: Float64Array): Promise<Float64Array> {
    const { width, bestGains } = this;
    legalise(this.game, reports);
    const truthful = await this.utilitiesOfTruth();
    const gains = await this.game.utilities(this.trials(reports));
    this.evaluations++;
    for (let at = 0; at < this.count; at++) {
      gains[at] -= truthful[at];
      if (!(gains[at] > bestGains[at])) continue;
      bestGains[at] = gains[at];
      this.bestReports.set(reports.subarray(at * width, (at + 1) * width), at * width);
    }
    return gains;
  }

  /** A new row for each case. `cell` is given the index of a cell, its case and its entry. */
  reports(cell: (index: number, at: number, entry: number) => number): Float64Array {
    const reports = new Float64Array(this.truths.length);
    for (let at = 0, index = 0; at < this.count; at++) {
      for (let entry = 0; entry < this.width; entry++, index++) reports[index] = cell(index, at, entry);
    }
    return reports;
  }

  trials(reports: Float64Array): Trials {
    return { values: this.values, count: this.count, ...this.cases, reports };
  }
}
