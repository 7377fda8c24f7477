/** Parameter sharing: each weight, reserve and boost is a linear combination of a smaller set of parameters. */
import type { Group } from './groups.js';
import type { Population } from './population.js';

/** Named parameters, each with how much of it goes into one term. */
type Combination = [name: string, amount: number][];

/** Auctions needed for each parameter that only one size or pattern has. Fewer would fit sooner, and overfit more. */
const AUCTIONS_PER_PARAMETER = 150;
/** Weights move by less than reserves do, since one scales a whole bid. */
const WEIGHT_SCALE = 0.4;

/** What is learned of one pattern or bidder carries over to those that share its parameters. */
export class SharedTerms {
  readonly names: string[];
  private readonly combinations: { parameter: number; amount: number }[][];

  constructor(combinations: Combination[]) {
    const places = new Map<string, number>();
    const placeOf = (name: string): number => places.get(name) ?? places.set(name, places.size).size - 1;
    this.combinations = combinations.map((combination) =>
      combination.map(([name, amount]) => ({ parameter: placeOf(name), amount })),
    );
    this.names = [...places.keys()];
  }

  addTerms(parameters: Float64Array, terms: Float64Array): void {
    for (let term = 0; term < terms.length; term++) {
      for (const { parameter, amount } of this.combinations[term])
        terms[term] += amount * parameters[parameter];
    }
  }

  slopesOf(termSlopes: Float64Array): Float64Array {
    const slopes = new Float64Array(this.names.length);
    for (let term = 0; term < termSlopes.length; term++) {
      for (const { parameter, amount } of this.combinations[term])
        slopes[parameter] += amount * termSlopes[term];
    }
    return slopes;
  }
}

/** For the log weights, then the reserves, then the boosts. `scales` is each entry's spread in the unit of training. */
export function sharedTermsOf(
  population: Population,
  group: Group,
  scales: number[],
  auctions: number,
): SharedTerms {
  const { language, classes, rows } = population;
  const { patterns } = group.trellis;
  const affords = (parameters: number): boolean => auctions >= AUCTIONS_PER_PARAMETER * parameters;
  const weights = rows.map((_, kind): Combination => (kind === 0 ? [] : [[`weight ${kind}`, WEIGHT_SCALE]]));
  const byBundle = affords(new Set(classes).size / 4);
  const reserves = rows.flatMap((_, kind) =>
    group.entries.map((entry, at): Combination => {
      const { items } = language.entries[entry];
      const own: Combination =
        items.length === 1 || byBundle ? [[`entry ${classes[entry]}`, scales[at]]] : [];
      if (language.shape.valuation === 'combinatorial') own.push([`size ${items.length}`, scales[at]]);
      return kind === 0
        ? own
        : own.flatMap(([name, amount]) => [
            [name, amount / 2],
            [`${name} of ${kind}`, amount],
          ]);
    }),
  );
  const itemCount = Math.max(...patterns.map((pattern) => pattern.replaceAll('|', '').length));
  const boosts = patterns.map((pattern): Combination => {
    // Winners' numbers of items, for additive values. Otherwise the reserves already depend on each winner's bundle.
    const sizes = language.additive ? pattern.split('|').map((part) => part.length) : [];
    const sold = pattern.replaceAll('|', '').length;
    if (sold < 2) return [];
    const combination: Combination = [['sold', (sold - 1) / itemCount]];
    for (const size of sizes.filter((count) => count > 1)) {
      combination.push(
        ['discount', (size - 1) / Math.sqrt(itemCount)],
        ['curve', ((size - 1) / itemCount) ** 2 * Math.sqrt(itemCount)],
      );
      if (affords(itemCount)) combination.push([`won ${size}`, 0.5]);
    }
    if (affords(itemCount)) combination.push([`sold ${sold}`, 0.5]);
    if (affords(patterns.length)) combination.push([`pattern ${pattern}`, 0.5]);
    return combination;
  });
  return new SharedTerms([...weights, ...reserves, ...boosts]);
}
