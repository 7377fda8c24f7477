/** Splits the items into groups that are small enough for an exact search, each with its own affine maximiser. */
import { buildTrellis, type Trellis } from '../mechanisms/trellis.js';
import { type Population, spreadOf } from './population.js';

/** Keeps a learned additive auction within tens of microseconds a group. */
const GROUP_EDGES_MAX = 12_000;
/** Bounds a group where the edges do not, as with one bidder. Larger bundles gain a little more, and train slower. */
const GROUP_ITEMS_MAX = 25;
/** Bundling items whose values differ in spread by more than this adds next to nothing. */
const SPREAD_RATIO_MAX = 5;
/** Each pattern of winners has a boost to fit, and with fewer auctions the boosts would fit noise. */
const AUCTIONS_PER_PATTERN_MIN = 20;

/** Entries that are auctioned together. */
export interface Group {
  entries: number[];
  /** By place in `entries`, in micros. */
  spreads: number[];
  tallies: number[];
  trellis: Trellis;
}

/** Additive items of like spread go together, as many as can be searched quickly. Other valuations cannot be split. */
export function groupsOf(population: Population): Group[] {
  const { language } = population;
  const spreads = language.entries.map((_, entry) => spreadOf(population, entry));
  const all = spreads.map((_, entry) => entry);
  const runs: number[][] = [];
  for (const entry of all.toSorted((left, right) => spreads[right] - spreads[left])) {
    const run = runs.at(-1);
    if (run && spreads[run[0]] <= SPREAD_RATIO_MAX * spreads[entry]) run.push(entry);
    else runs.push([entry]);
  }
  let size = 1;
  while (size < GROUP_ITEMS_MAX && additiveEdges(language.bidders, [size + 1]) <= GROUP_EDGES_MAX) size++;
  return (language.additive ? runs.flatMap((run) => evenParts(run, size)) : [all]).map((entries) => ({
    entries,
    spreads: entries.map((entry) => spreads[entry]),
    ...finestTrellis(population, entries),
  }));
}

function evenParts(entries: number[], sizeMax: number): number[][] {
  const count = Math.ceil(entries.length / sizeMax);
  const edge = (part: number): number => Math.round((part * entries.length) / count);
  return Array.from({ length: count }, (_, part) => entries.slice(edge(part), edge(part + 1)));
}

/** Boosts tell unlike items apart if the search stays small and there are samples enough for each pattern. */
function finestTrellis(population: Population, entries: number[]): Pick<Group, 'tallies' | 'trellis'> {
  const { language, classes, profiles } = population;
  const itemClasses = language.shape.items.map((item) => {
    const entry = language.entryByName.get(item);
    return entry !== undefined && entries.includes(entry) ? classes[entry] : undefined;
  });
  const distinct = [...new Set(itemClasses.filter((found) => found !== undefined))];
  const counts = distinct.map((one) => itemClasses.filter((other) => other === one).length);
  const isSmall = language.additive
    ? additiveEdges(language.bidders, counts) <= GROUP_EDGES_MAX
    : distinct.length <= GROUP_ITEMS_MAX;
  if (distinct.length > 1 && isSmall) {
    const tallies = itemClasses.map((found) => (found === undefined ? 0 : distinct.indexOf(found)));
    const trellis = buildTrellis(language, entries, tallies);
    if (trellis.patterns.length * AUCTIONS_PER_PATTERN_MIN <= profiles.count) return { tallies, trellis };
  }
  const tallies = itemClasses.map(() => 0);
  return { tallies, trellis: buildTrellis(language, entries, tallies) };
}

/** The size of the trellis for this many items under each tally, taken one tally after another. */
function additiveEdges(bidders: number, counts: number[]): number {
  let [edges, states] = [0, 1];
  for (const count of counts) {
    for (let placed = 1; placed <= count; placed++) {
      edges += states * (bidders + 1);
      states *= (bidders + placed) / placed;
    }
  }
  return edges;
}
