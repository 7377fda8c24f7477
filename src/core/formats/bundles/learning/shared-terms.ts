import type { Group } from './groups.js';
import type { Population } from './population.js';

/** Named parameters, each with how much of it goes into one term. */
type Recipe = [name: string, amount: number][];

/** Independent auctions needed for each parameter that only one size or pattern has. */
const AUCTIONS_PER_PARAMETER = 150;
/** Weights move by less than reserves do, since one scales a whole bid. */
const WEIGHT_PACE = 0.4;

/** Terms that are sums of shared parameters, so that what is learned of one pattern or bidder carries to its like. */
export class SharedTerms {
  readonly names: string[];
  private readonly recipes: { parameter: number; amount: number }[][];

  constructor(recipes: Recipe[]) {
    this.names = [...new Set(recipes.flat().map(([name]) => name))];
    const places = new Map(this.names.map((name, at) => [name, at]));
    this.recipes = recipes.map((recipe) =>
      recipe.map(([name, amount]) => ({ parameter: places.get(name)!, amount })),
    );
  }

  addTerms(parameters: Float64Array, terms: Float64Array): void {
    for (let term = 0; term < terms.length; term++) {
      for (const { parameter, amount } of this.recipes[term]) terms[term] += amount * parameters[parameter];
    }
  }

  slopesOf(termSlopes: Float64Array): Float64Array {
    const slopes = new Float64Array(this.names.length);
    for (let term = 0; term < termSlopes.length; term++) {
      for (const { parameter, amount } of this.recipes[term]) slopes[parameter] += amount * termSlopes[term];
    }
    return slopes;
  }
}

/** For the log weights, then the reserves, then the boosts. `paces` is each entry's spread in the unit of training. */
export function sharedTermsOf(
  population: Population,
  group: Group,
  paces: number[],
  auctions: number,
): SharedTerms {
  const { language, classes, rows } = population;
  const { patterns } = group.trellis;
  const affords = (parameters: number): boolean => auctions >= AUCTIONS_PER_PARAMETER * parameters;
  const weights = rows.map((_, kind): Recipe => (kind === 0 ? [] : [[`weight ${kind}`, WEIGHT_PACE]]));
  const byBundle = affords(new Set(classes).size / 4);
  const reserves = rows.flatMap((_, kind) =>
    group.entries.map((entry, at): Recipe => {
      const { items } = language.entries[entry];
      const own: Recipe = items.length === 1 || byBundle ? [[`entry ${classes[entry]}`, paces[at]]] : [];
      if (language.shape.valuation === 'combinatorial') own.push([`size ${items.length}`, paces[at]]);
      return kind === 0
        ? own
        : own.flatMap(([name, amount]) => [
            [name, amount / 2],
            [`${name} of ${kind}`, amount],
          ]);
    }),
  );
  const itemCount = Math.max(...patterns.map((pattern) => pattern.replaceAll('|', '').length));
  const boosts = patterns.map((pattern): Recipe => {
    // Winners' numbers of items, for additive values. Otherwise the reserves already depend on each winner's bundle.
    const sizes = language.additive ? pattern.split('|').map((part) => part.length) : [];
    const sold = pattern.replaceAll('|', '').length;
    if (sold < 2) return [];
    const recipe: Recipe = [['sold', (sold - 1) / itemCount]];
    for (const size of sizes.filter((count) => count > 1)) {
      recipe.push(
        ['discount', (size - 1) / Math.sqrt(itemCount)],
        ['curve', ((size - 1) / itemCount) ** 2 * Math.sqrt(itemCount)],
      );
      if (affords(itemCount)) recipe.push([`won ${size}`, 0.5]);
    }
    if (affords(itemCount)) recipe.push([`sold ${sold}`, 0.5]);
    if (affords(patterns.length)) recipe.push([`pattern ${pattern}`, 0.5]);
    return recipe;
  });
  return new SharedTerms([...weights, ...reserves, ...boosts]);
}
