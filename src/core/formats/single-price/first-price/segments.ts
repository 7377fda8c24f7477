import { FEATURE_PREFIX, normalFeature, normalName } from '../../../samples/table.js';
import { BID_COLUMN } from '../terms/columns.js';
import { countAtMost } from '../../../base/statistics.js';

/** A question about an auction. An answer from 0 up is the next split, and -1 - k is segment k. */
export interface Split {
  /** The name of a sample column: the signal, or a feature. */
  column: string;
  /** If given, a number is known by the count of these that it reaches. */
  cuts?: number[];
  /** Keys that lead `inside`. Any other value, and none, leads `outside`. */
  keys: (string | number)[];
  inside: number;
  outside: number;
}

/** What is known of an auction before it has bids. */
export interface AuctionContext {
  signal?: number;
  features?: Record<string, string | number>;
}

export function keyOf(value: string | number, cuts: number[] | undefined): string | number {
  return typeof value === 'number' && cuts ? countAtMost(cuts, value) : value;
}

/** Returns the function that names an auction's segment. Without splits there is one. */
export function segmenter(splits: Split[]): (auction: AuctionContext) => number {
  const keys = splits.map((split) => new Set(split.keys));
  return ({ signal, features }) => {
    if (splits.length === 0) return 0;
    const values = new Map<string, string | number | undefined>([[BID_COLUMN.signal, signal]]);
    for (const name in features) values.set(FEATURE_PREFIX + normalName(name), features[name]);
    let node = 0;
    while (node >= 0) {
      const { column, cuts, inside, outside } = splits[node];
      const value = values.get(column);
      node = value !== undefined && keys[node].has(keyOf(normalFeature(value), cuts)) ? inside : outside;
    }
    return -1 - node;
  };
}
