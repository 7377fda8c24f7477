import { LIMITS } from '../../../base/limits.js';
import { invalid, Problem } from '../../../base/problem.js';
import { COLUMN, normalName } from '../../../samples/table.js';
import type { MarketShape } from './settings.js';

/** One number in a bid: the value of an item, or of a bundle. */
export interface BidEntry {
  name: string;
  /** Ascending indexes into the market's items. */
  items: number[];
}

/** The bidding language: what may be bid for. An additive bidder wins any number of entries, and any other bidder at most one. */
export interface Language {
  shape: MarketShape;
  /** Equal for two languages exactly when a model of one can serve the other. */
  signature: string;
  bidders: number;
  additive: boolean;
  entries: BidEntry[];
  entryByName: Map<string, number>;
}

const LANGUAGES_KEPT = 256;
/** Ruling out this many bundles takes as long as following one. */
const CLASHES_PER_STEP = 32;
const RESERVED_NAMES = new Set(Object.values(COLUMN).map(normalName));
const bySettings = new WeakMap<MarketShape, Language>();
/** Settings are read again and again, and the caches that are keyed by a language are costly to fill. */
const bySignature = new Map<string, Language>();

/** Throws a problem for settings that contradict each other or pass a limit. */
export function languageOf(settings: MarketShape): Language {
  let language = bySettings.get(settings);
  if (language) return language;
  const { items, bidders, valuation, bundles } = settings;
  const shape = { items, bidders, valuation, ...(bundles && { bundles }) };
  const signature = JSON.stringify(shape);
  language = bySignature.get(signature) ?? buildLanguage(shape, signature);
  if (bySignature.size >= LANGUAGES_KEPT) bySignature.clear();
  bySignature.set(signature, language);
  bySettings.set(settings, language);
  return language;
}

/** The entry that a name stands for, in whatever order it lists a bundle's items. */
export function entryNamed({ entryByName, shape }: Language, name: string): number | undefined {
  const exact = entryByName.get(name);
  if (exact !== undefined) return exact;
  const items = itemsNamed(shape, name);
  return items && entryByName.get(entryOf(shape, items).name);
}

/** For a name that has already been checked, such as one in a stored auction. */
export function knownEntry(language: Language, name: string): number {
  const entry = entryNamed(language, name);
  if (entry === undefined) throw new Error(`${name} is not sold in this market`);
  return entry;
}

/** A bit for each item. Only for markets small enough to search by sets of items. */
export function maskOf(items: number[]): number {
  return items.reduce((mask, item) => mask | (1 << item), 0);
}

function buildLanguage(shape: MarketShape, signature: string): Language {
  checkItems(shape.items);
  if (shape.bundles && shape.valuation !== 'combinatorial') {
    throw invalid('bundles is only for the combinatorial valuation');
  }
  const entries = entriesOf(shape);
  const entryByName = new Map(entries.map(({ name }, entry) => [name, entry]));
  if (entryByName.size < entries.length) throw invalid('bundles names a bundle twice');
  if (searchSteps(shape, entries) > LIMITS.bundleSearchStepsMax) {
    throw new Problem(
      'too-large',
      `${shape.bidders} bidders on ${shape.items.length} items with ${shape.valuation} values need more than ` +
        `${LIMITS.bundleSearchStepsMax} steps to clear exactly: lower bidders, items or bundles`,
    );
  }
  const additive = shape.valuation === 'additive';
  return { shape, signature, bidders: shape.bidders, additive, entries, entryByName };
}

function checkItems(items: string[]): void {
  const seen = new Set<string>();
  for (const [at, item] of items.entries()) {
    const refusal = (why: string): Problem => invalid(`items[${at}] ${why}`);
    const header = normalName(item);
    if (header === '' || item !== item.trim())
      throw refusal('must not be blank, or start or end with a space');
    if (item.includes('+')) throw refusal('must not hold "+", which joins the items of a bundle');
    if (RESERVED_NAMES.has(header)) throw refusal('is the name of another column in a bid log');
    if (seen.has(header)) throw refusal('repeats an item (case, spaces and underscores are ignored)');
    seen.add(header);
  }
}

function entriesOf(shape: MarketShape): BidEntry[] {
  const all = shape.items.map((_, item) => item);
  if (shape.valuation !== 'combinatorial') return all.map((item) => entryOf(shape, [item]));
  if (all.length > LIMITS.combinatorialItemsMax) {
    throw new Problem(
      'too-large',
      `items has more than ${LIMITS.combinatorialItemsMax} entries, the most for combinatorial values`,
    );
  }
  if (shape.bundles) {
    return shape.bundles.map((name, at) => {
      const items = itemsNamed(shape, name);
      if (items) return entryOf(shape, items);
      throw invalid(`bundles[${at}] must be items of this market joined by "+", each once`);
    });
  }
  const count = 2 ** all.length - 1;
  if (count > LIMITS.bundlesMax) {
    throw new Problem(
      'too-large',
      `${all.length} items make more than ${LIMITS.bundlesMax} bundles: list the ones on offer in bundles`,
    );
  }
  return Array.from({ length: count }, (_, at) => all.filter((item) => ((at + 1) >> item) & 1))
    .sort((left, right) => left.length - right.length)
    .map((items) => entryOf(shape, items));
}

function entryOf(shape: MarketShape, items: number[]): BidEntry {
  return { name: items.map((item) => shape.items[item]).join('+'), items };
}

function itemsNamed(shape: MarketShape, name: string): number[] | undefined {
  const items = name.split('+', shape.items.length + 1).map((part) => shape.items.indexOf(part.trim()));
  if (items.includes(-1) || new Set(items).size < items.length) return undefined;
  return items.sort((left, right) => left - right);
}

/** An upper bound on the edges of the market's trellis. */
function searchSteps({ valuation, bidders, items }: MarketShape, entries: BidEntry[]): number {
  if (valuation === 'additive') return 0;
  if (valuation === 'unit-demand') {
    const [fewer, more] = [Math.min(bidders, items.length), Math.max(bidders, items.length)];
    return more * 2 ** fewer * (1 + fewer / 2);
  }
  const masks = entries.map((entry) => maskOf(entry.items));
  const taken = new Set([0]);
  let steps = 0;
  for (let seat = 0; seat < bidders; seat++) {
    for (const before of Array.from(taken)) {
      const free = masks.filter((mask) => (before & mask) === 0);
      for (const mask of free) taken.add(before | mask);
      steps += 1 + Math.max(free.length, masks.length / CLASHES_PER_STEP);
      if (steps > LIMITS.bundleSearchStepsMax) return steps;
    }
  }
  return steps;
}
