/** A cluster-robust variance for the mean revenue of an auction, where one draw covers all auctions of a page. */
import { type Moments, noMoments } from './lift.js';

/** Sums over pages, each of n auctions that earned r. `squares` adds up the square of r. */
export interface PageSums extends Moments {
  /** Of n(n - 1). */
  pagePairs: number;
  /** Of r(n - 1). */
  pairedRevenue: number;
}

/** The sum of squares with which independent auctions would have as uncertain a mean. */
export function squaresByPage({ count, sum, squares, pagePairs, pairedRevenue }: PageSums): number {
  const mean = count && sum / count;
  return squares - 2 * mean * pairedRevenue + mean ** 2 * pagePairs;
}

/** The same mean and variance, with the effective number of pages as the count. */
export function momentsByPage(pages: PageSums): Moments {
  const { count, sum, pagePairs } = pages;
  if (count === 0) return noMoments();
  const share = count / (count + pagePairs);
  const ofMean = sum ** 2 / count;
  return {
    count: share * count,
    sum: share * sum,
    squares: share ** 2 * (squaresByPage(pages) - ofMean) + share * ofMean,
  };
}
