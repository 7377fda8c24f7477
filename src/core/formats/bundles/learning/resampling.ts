/** A bootstrap of training auctions. Bidders and items are drawn independently unless a z-test finds them correlated. */
import { integersFrom } from '../../../base/groups.js';
import { type Random, randomIndex } from '../../../base/random.js';
import { clamp, estimateMean, mean, standardDeviation } from '../../../base/statistics.js';
import type { Population } from './population.js';

/** These bound the time of the tests. This many auctions still show a correlation of about 0.06. */
const AUCTIONS_TESTED_MAX = 5_000;
const ENTRIES_TESTED_MAX = 16;
/** Standard errors at which all pairs together count as correlated. Chance passes it 0.3% of the time. */
const POOLED_Z = 3;
/** Higher for any one pair, since up to 120 pairs are tested. */
const SINGLE_Z = 4.5;

/** Shuffling what is independent makes many different auctions out of few samples. */
export class Resampler {
  readonly shufflesBidders: boolean;
  readonly shufflesEntries: boolean;
  /** For each of the entries, those that are valued like it. */
  private readonly peers: number[][];

  constructor(
    private readonly population: Population,
    private readonly entries: number[],
  ) {
    const { classes, language } = population;
    const tested = entries.slice(0, ENTRIES_TESTED_MAX);
    const auctions = standardised(population, tested);
    const pairs = tested.flatMap((_, left) => tested.slice(0, left).map((__, right) => [left, right]));
    this.shufflesBidders = !areCorrelated(
      auctions.flatMap((rows) => rows.slice(1).map((row, at) => [row, rows[at]])),
      tested.map((_, at) => [at, at]),
    );
    this.shufflesEntries =
      this.shufflesBidders &&
      language.shape.valuation !== 'combinatorial' &&
      !areCorrelated(
        auctions.flat().map((row) => [row, row]),
        pairs,
      );
    this.peers = entries.map((entry) => entries.filter((other) => classes[other] === classes[entry]));
  }

  /** Fills each seat's kind, and its values for the entries in micros. An empty seat is of kind 0 and bids nothing. */
  draw(random: Random, kinds: Int8Array, values: Float64Array): void {
    const { language, profiles, rowKinds, rows } = this.population;
    const [width, stride] = [this.entries.length, language.entries.length];
    const firstRow = randomIndex(random, profiles.count) * language.bidders;
    for (let seat = 0; seat < language.bidders; seat++) {
      const kind = rowKinds[firstRow + seat];
      kinds[seat] = Math.max(0, kind);
      const pool = rows[kinds[seat]];
      let row = kind >= 0 && this.shufflesBidders ? pool[randomIndex(random, pool.length)] : firstRow + seat;
      for (let at = 0; at < width; at++) {
        let entry = this.entries[at];
        if (kind >= 0 && this.shufflesEntries) {
          row = pool[randomIndex(random, pool.length)];
          entry = this.peers[at][randomIndex(random, this.peers[at].length)];
        }
        values[seat * width + at] = profiles.values[row * stride + entry];
      }
    }
  }
}

/** The newest auctions' bids, in standard deviations from their kind's mean, clipped so that outliers decide nothing. */
function standardised({ language, profiles, rowKinds, rows }: Population, entries: number[]): number[][][] {
  const valueAt = (row: number, entry: number): number =>
    profiles.values[row * language.entries.length + entry];
  const moments = rows.map((pool) =>
    entries.map((entry) => {
      const values = pool.map((row) => valueAt(row, entry));
      return { centre: mean(values), deviation: standardDeviation(values) || 1 };
    }),
  );
  const count = Math.min(profiles.count, AUCTIONS_TESTED_MAX);
  return Array.from({ length: count }, (_, back) =>
    integersFrom((profiles.count - 1 - back) * language.bidders, (profiles.count - back) * language.bidders)
      .filter((row) => rowKinds[row] >= 0)
      .map((row) =>
        moments[rowKinds[row]].map(({ centre, deviation }, at) =>
          clamp((valueAt(row, entries[at]) - centre) / deviation, -3, 3),
        ),
      ),
  );
}

/** Tests the values, and their sizes, for correlation between the given places of paired rows. */
function areCorrelated(rowPairs: number[][][], places: number[][]): boolean {
  const exceeds = (products: ArrayLike<number>, z: number): boolean => {
    const { mean, standardError } = estimateMean(products);
    return Math.abs(mean) > z * standardError + 1e-9;
  };
  return [(value: number) => value, Math.abs].some((view) => {
    const pooled = new Float64Array(rowPairs.length);
    const centred = (side: number, place: number): number[] => {
      const column = rowPairs.map((pair) => view(pair[side][place]));
      const { mean } = estimateMean(column);
      return column.map((value) => value - mean);
    };
    const anyPair = places.some(([left, right]) => {
      const others = centred(1, right);
      const products = centred(0, left).map((value, at) => value * others[at]);
      for (const [at, product] of products.entries()) pooled[at] += product;
      return exceeds(products, SINGLE_Z);
    });
    return anyPair || exceeds(pooled, POOLED_Z);
  });
}
