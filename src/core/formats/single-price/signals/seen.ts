// What a model was learned from, so that a reserve for goods unlike any of it can be flagged.
import type { Fit } from '../../../contracts/learner.js';
import { FEATURE_PREFIX, normalFeature, normalName, type Samples } from '../../../samples/table.js';
import { BID_COLUMN } from '../terms/columns.js';
import type { Auction } from '../terms/request.js';

/** A feature with more values than this is not listed. */
const CATEGORIES_MAX = 200;

interface Range {
  low?: number;
  high?: number;
  categories?: string[];
}

/** Kept in a model's notes, under `seen`. Only the features that the model reads are there. */
export interface Seen {
  signal?: Range;
  features: Record<string, Range>;
}

function rangeOf({ numbers, labels }: Samples, column: string): Range | undefined {
  let [low, high] = [Infinity, -Infinity];
  for (const value of numbers.get(column) ?? []) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  const categories = labels.get(column)?.values;
  if (low > high && !categories) return undefined;
  return {
    ...(low <= high && { low, high }),
    ...(categories && categories.length <= CATEGORIES_MAX && { categories }),
  };
}

export function notingWhatWasSeen<Context>(
  fit: (samples: Samples, context: Context) => Promise<Fit>,
): typeof fit {
  return async (samples, context) => {
    const fitted = await fit(samples, context);
    const { inputs = [] }: { inputs?: string[] } = fitted.notes?.signals ?? {};
    const features = inputs.flatMap((name) => {
      const range = rangeOf(samples, FEATURE_PREFIX + name);
      return range ? [[name, range] as const] : [];
    });
    const seen: Seen = {
      signal: rangeOf(samples, BID_COLUMN.signal),
      features: Object.fromEntries(features),
    };
    return { ...fitted, notes: { ...fitted.notes, seen } };
  };
}

function doubtAbout(name: string, value: string | number | undefined, range: Range): string[] {
  const { low = -Infinity, high = Infinity, categories } = range;
  if (value === undefined) return [`${name} is not given`];
  if (typeof value === 'string')
    return categories && !categories.includes(value)
      ? [`${name} ${JSON.stringify(value)} was never seen`]
      : [];
  return value < low || value > high ? [`${name} ${value} is outside the range seen, ${low} to ${high}`] : [];
}

/** Why a lot's learned reserve is a guess, if it is one. */
export function warningAbout(
  { signal, features = {} }: Pick<Auction, 'signal' | 'features'>,
  seen: Seen | undefined,
): string | undefined {
  if (!seen) return undefined;
  const given = new Map(
    Object.entries(features).map(([name, value]) => [normalName(name), normalFeature(value)]),
  );
  const doubts = [
    ...(seen.signal ? doubtAbout('signal', signal, seen.signal) : []),
    ...Object.entries(seen.features).flatMap(([name, range]) => doubtAbout(name, given.get(name), range)),
  ];
  return doubts.length > 0 ? doubts.join('; ') : undefined;
}
