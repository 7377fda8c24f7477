/** Myerson's optimal auction for the ironed empirical distribution, of each item or of the whole bundle. */
import { sum } from '../../../base/statistics.js';
import { steppedCurve } from '../../single-price/learning/curves.js';
import { ironValues } from '../../single-price/terms/ironing.js';
import type { Curve } from '../../single-price/terms/rules.js';
import { reserveGroups } from '../mechanisms/affine.js';
import type { TruthfulParameters } from '../mechanisms/model.js';
import { takenFrom } from '../mechanisms/myerson.js';
import { type Population, valuesOf } from './population.js';

/** Ironing sorts the values. This many fix their distribution to about 0.3%, so more would only cost time. */
const VALUES_IRONED_MAX = 100_000;

/** Leaves out a top share of the values that shrinks as samples grow, so that no price is fitted to a few outliers. */
function curveOf(values: ArrayLike<number>): Curve {
  return steppedCurve(ironValues(values, Math.min(0.1, 0.5 / Math.sqrt(values.length))));
}

function entryCurve(population: Population, kind: number, entry: number): Curve {
  const { classes, rows } = population;
  const peers = classes.flatMap((found, other) => (found === classes[entry] ? [other] : []));
  const most = Math.min(VALUES_IRONED_MAX, (20 * VALUES_IRONED_MAX) / classes.length);
  return curveOf(valuesOf(population, rows[kind], peers, most));
}

/** The best price to ask one bidder of a kind for an entry alone. */
export function monopolyPriceMicros(population: Population, kind: number, entry: number): number {
  return entryCurve(population, kind, entry).prices[0];
}

/** Separate auctions are truthful only for additive values. For the others it is VCG above each item's reserve. */
export function myersonByItem(population: Population): TruthfulParameters {
  const { language, kinds, rows } = population;
  const market = language.shape;
  if (language.additive) {
    const lots = language.entries.map((_, entry) => ({
      entries: [entry],
      curves: rows.map((__, kind) => entryCurve(population, kind, entry)),
    }));
    return { mechanism: 'myerson', market, kinds, lots };
  }
  const prices = rows.map((_, kind) => {
    const byItem = market.items.map((item) => {
      const entry = language.entryByName.get(item);
      return entry === undefined ? NaN : monopolyPriceMicros(population, kind, entry);
    });
    return language.entries.map(
      ({ items }, entry) =>
        sum(items.map((item) => byItem[item])) || monopolyPriceMicros(population, kind, entry),
    );
  });
  const [group] = reserveGroups(language, prices[0]);
  return {
    mechanism: 'affine-maximiser',
    market,
    kinds,
    groups: [{ ...group, weights: rows.map(() => 1), prices }],
  };
}

export function myersonOnWholeBundle({ language, profiles, kinds, rows }: Population): TruthfulParameters {
  const entries = language.entries.map((_, entry) => entry);
  const everyRow = { names: [], values: profiles.values, floorMicros: 0 };
  const curves = rows.map((pool) =>
    curveOf(
      pool.slice(-VALUES_IRONED_MAX).map((row) => takenFrom(language, entries, everyRow, row).surplusMicros),
    ),
  );
  return { mechanism: 'myerson', market: language.shape, kinds, lots: [{ entries, curves }] };
}
