// Estimates the distribution of bids from the prices that lots were sold for, by EM as in Turnbull's estimator for
// censored data.
import type { Random } from '../../../base/random.js';
import {
  clamp,
  countAtMost,
  estimateMean,
  mean,
  quantile,
  runningTotals,
  sum,
} from '../../../base/statistics.js';
import { evenDraw } from './bids.js';
import { placeOf, valueAt } from './signal-grid.js';

/** A crowd this large turns up almost as a Poisson count does. */
export const BIDDERS_MAX = 30;
/** These two bound the time of the fit. */
const FITTED_LOTS_MAX = 2_000;
const EM_ROUNDS = 100;
/** It is tried beside the largest. A crowd of two looks just like one that varies from one to four, and is not. */
const SMALL_CROWD = 4;
/** The logarithm of how much likelier it must be. */
const SMALL_CROWD_PENALTY = 2;

/** Prices are logarithms of their ratio to the lot's level. */
export interface Lot {
  auction: number;
  level: number;
  reserve: number;
  /** NaN if it was not sold. */
  price: number;
  /** How many bidders met the reserve. NaN for two or more. */
  bidders: number;
}

/** Without counts, the shares of lots that were unsold or had one bidder show how large the crowd is. */
export function likeliestFit(all: Lot[]): Intensity {
  const sampled = all.filter((_, at) => evenDraw(at) * all.length < FITTED_LOTS_MAX);
  const lots = sampled.some(isSold) ? sampled : all;
  const open = new Intensity(lots, BIDDERS_MAX);
  // A log that leaves out its unsold lots would seem to have a small and faithful crowd.
  if (lots.some(({ bidders }) => bidders > 1) || lots.every(isSold)) return open;
  const small = new Intensity(lots, SMALL_CROWD);
  return small.logLikelihood() - SMALL_CROWD_PENALTY > open.logLikelihood() ? small : open;
}

/** How many bids a lot can expect in each range of prices, from a crowd of independent bidders. It is even within a range. */
class Intensity {
  private readonly edges: Float64Array;
  /** The expected bids from the lowest edge up to each. */
  private below: Float64Array;

  constructor(
    private readonly lots: Lot[],
    private readonly crowd: number,
  ) {
    const pricesWhere = (holds: (lot: Lot) => boolean): Float64Array =>
      Float64Array.from(lots.filter(holds), ({ price }) => price).sort();
    const [sold, contested] = [pricesWhere(isSold), pricesWhere(isContested)];
    const rangeCount = Math.ceil(1.5 * Math.cbrt(contested.length));
    const inner = Array.from({ length: rangeCount }, (_, range) =>
      quantile(contested, (range + 1) / rangeCount),
    );
    // No price shows how far the highest bids went, and no reserve depends on it.
    const top = 1.5 * sold[sold.length - 1] - 0.5 * quantile(sold, 0.5) + 0.001;
    this.edges = Float64Array.from(new Set([sold[0], ...inner, top]));
    this.below = this.edges.map((_, edge) => edge / this.edges.length);
    for (let round = 0; round < EM_ROUNDS; round++) this.improve();
  }

  drawAbove(price: number, share: number): number {
    return this.priceWith(this.expectedBelow(price) + share * this.expected(price, Infinity));
  }

  /** The bids between a contested lot's reserve and its price. */
  drawBelow({ reserve, price, bidders }: Lot, random: Random): number[] {
    const between = this.expected(reserve, price);
    const [count, range] = bidders >= 2 ? [bidders, between] : [this.crowd, this.expectedUnder(price)];
    return Array.from({ length: count - 2 }, () => random() * range)
      .filter((drawn) => drawn <= between)
      .map((drawn) => this.priceWith(this.expectedBelow(reserve) + drawn));
  }

  /** How fast prices rise with the count of bidders, as a share of what independence predicts. It errs towards 1. */
  independence(): number {
    const counted = this.lots.filter(({ bidders }) => bidders >= 2);
    const predicted = counted.map(({ bidders }) => (bidders - 1) / (bidders + 1));
    const actual = counted.map(
      ({ reserve, price }) => this.expected(reserve, price) / this.expected(reserve, Infinity),
    );
    const [centre, actualCentre] = [mean(predicted), mean(actual)];
    const products = estimateMean(predicted.map((rank, at) => (rank - centre) * (actual[at] - actualCentre)));
    const variance = mean(predicted.map((rank) => (rank - centre) ** 2));
    return variance > 1e-9 ? clamp((products.mean + products.standardError) / variance, 0, 1) : 1;
  }

  /** Of lots without counts, less the terms that every crowd shares. */
  logLikelihood(): number {
    const { crowd, edges } = this;
    return sum(
      this.lots.map((lot) => {
        const { limit, heard } = knownOf(lot);
        const silence = (crowd - heard) * Math.log(this.expectedUnder(limit) / crowd);
        if (heard === 0) return silence;
        const range = countAtMost(edges, lot.price) - 1;
        const second = heard === 1 ? 1 : (1 - 1 / crowd) * this.expected(edges[range], edges[range + 1]);
        return silence + Math.log(this.expected(lot.price, Infinity) * second);
      }),
    );
  }

  private expectedBelow(price: number): number {
    return valueAt(this.below, placeOf(this.edges, price));
  }

  private expected(from: number, to: number): number {
    return this.expectedBelow(to) - this.expectedBelow(from);
  }

  /** With the bidders who stay under every price in the log, or away. */
  private expectedUnder(price: number): number {
    return Math.max(1e-9, this.crowd - this.expected(price, Infinity));
  }

  private priceWith(expectedBelow: number): number {
    return valueAt(this.edges, placeOf(this.below, expectedBelow));
  }

  /** One round of EM: bids that are known only by their bounds are shared out as the present estimate has it. */
  private improve(): void {
    const { edges, below, crowd, lots } = this;
    const bids = new Float64Array(edges.length - 1).fill(0.01);
    const shareOut = (multiple: number, fromPrice: number, toPrice: number): void => {
      const [from, to] = [this.expectedBelow(fromPrice), this.expectedBelow(toPrice)];
      for (let range = 0; to > from && range < bids.length; range++)
        bids[range] += multiple * Math.max(0, Math.min(to, below[range + 1]) - Math.max(from, below[range]));
    };
    for (const lot of lots) {
      const { reserve, price, bidders } = lot;
      const { limit, heard } = knownOf(lot);
      shareOut((crowd - heard) / this.expectedUnder(limit), -Infinity, limit);
      if (heard > 0) shareOut(1 / this.expected(price, Infinity), price, Infinity);
      if (heard > 1) bids[countAtMost(edges, price) - 1]++;
      if (heard > 2) shareOut((bidders - 2) / this.expected(reserve, price), reserve, price);
    }
    this.below = runningTotals(bids.map((count) => count / lots.length));
  }
}

export function isSold({ bidders }: Lot): boolean {
  return bidders !== 0;
}

function isContested({ bidders }: Lot): boolean {
  return !(bidders < 2);
}

/** Exactly `heard` bids reached `limit`. */
function knownOf({ reserve, price, bidders }: Lot): { limit: number; heard: number } {
  return Number.isNaN(bidders) ? { limit: price, heard: 2 } : { limit: reserve, heard: bidders };
}
