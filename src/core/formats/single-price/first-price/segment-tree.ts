/** A regression tree (CART) over signals and features, grown best first, with a chi-square test for each split. */
import { FEATURE_PREFIX, labelAt, type Samples } from '../../../samples/table.js';
import { BID_COLUMN } from '../terms/columns.js';
import { clamp, quantile } from '../../../base/statistics.js';
import { soldPricesOf } from './evidence.js';
import { keyOf, type Split } from './segments.js';
import type { Trial } from './trials.js';

/** Every segment runs its own experiment, so more of them each learn more slowly. */
const SEGMENTS_MAX = 64;
/** A segment needs this many sales without a learned floor, which give it its scale. */
const SEGMENT_SOLD_MIN = 50;
/** Splits are chosen on an even sample of a node's trials, which bounds the time of a refit. */
const TRIALS_PER_SPLIT_MAX = 30_000;
/** Keeps the hours of a day apart. More bins would cut more finely, and raise the bar that a split must pass. */
const NUMBER_BINS = 24;
/** A rarer value has too noisy a mean to be sorted by, and goes with the missing ones. */
const VALUE_TRIALS_MIN = 10;
/** 4², as many splits are tried. Sorting k values by their means explains about 0.64 k by chance, so k is added. */
const CHI_SQUARE_MIN = 16;

/** A column with a code for each trial. Code 0 is a missing value, and code k is `keys[k - 1]`. */
interface Question {
  column: string;
  cuts?: number[];
  keys: (string | number)[];
  codes: Uint32Array;
}

interface Cut {
  evidence: number;
  question: Question;
  inside: Set<number>;
}

interface Leaf {
  members: number[];
  cut?: Cut;
  attach: (node: number) => void;
}

/** Groups auctions that differ in price, in competition or in how they take a floor. */
export function learnSegments(samples: Samples, trials: Trial[]): { splits: Split[]; segments: Trial[][] } {
  const questions = questionsOf(samples, trials);
  const targets = targetsOf(trials);
  const leafOf = (members: number[], attach: Leaf['attach']): Leaf => {
    const stride = Math.ceil(members.length / TRIALS_PER_SPLIT_MAX);
    const sample = members.filter((_, at) => at % stride === 0);
    const sold = members.filter((member) => trials[member].floor === 0 && trials[member].revenue > 0);
    const cuts = questions.flatMap((question) => cutsOf(question, targets, sample, sold));
    return { members, attach, cut: cuts.sort((one, other) => other.evidence - one.evidence)[0] };
  };
  const splits: Split[] = [];
  const leaves = [leafOf([...trials.keys()], () => {})];
  while (leaves.length < SEGMENTS_MAX) {
    leaves.sort((one, other) => (other.cut?.evidence ?? 0) - (one.cut?.evidence ?? 0));
    const { members, cut, attach } = leaves[0];
    if (!cut) break;
    const { column, cuts, keys, codes } = cut.question;
    const split = {
      column,
      ...(cuts && { cuts }),
      keys: [...cut.inside].map((code) => keys[code - 1]),
      inside: 0,
      outside: 0,
    };
    attach(splits.push(split) - 1);
    const side = (name: 'inside' | 'outside'): Leaf =>
      leafOf(
        members.filter((member) => cut.inside.has(codes[member]) === (name === 'inside')),
        (node) => (split[name] = node),
      );
    leaves.splice(0, 1, side('inside'), side('outside'));
  }
  leaves.forEach((leaf, segment) => leaf.attach(-1 - segment));
  return { splits, segments: leaves.map(({ members }) => members.map((member) => trials[member])) };
}

function questionsOf({ numbers, labels }: Samples, trials: Trial[]): Question[] {
  const columns = [...new Set([...numbers.keys(), ...labels.keys()])].sort();
  return columns
    .filter((column) => column === BID_COLUMN.signal || column.startsWith(FEATURE_PREFIX))
    .map((column) => {
      const [numeric, text] = [numbers.get(column), labels.get(column)];
      const cuts = numeric && cutsFor(Float64Array.from(trials, ({ row }) => numeric[row]));
      const codeOf = new Map<string | number, number>();
      const codes = Uint32Array.from(trials, ({ row }) => {
        const value = labelAt(text, row) ?? numeric?.[row] ?? NaN;
        if (Number.isNaN(value)) return 0;
        const key = keyOf(value, cuts);
        return codeOf.get(key) ?? codeOf.set(key, codeOf.size + 1).size;
      });
      return { column, cuts, keys: [...codeOf.keys()], codes };
    });
}

/** Numbers that often repeat, such as hours or placement ids, are names and need no cuts. */
function cutsFor(values: Float64Array): number[] | undefined {
  const sorted = values.filter((value) => !Number.isNaN(value)).sort();
  const distinct = sorted.filter((value, at) => value !== sorted[at - 1]);
  if (distinct.length <= NUMBER_BINS) return undefined;
  if (distinct.length <= sorted.length / SEGMENT_SOLD_MIN && distinct.every(Number.isInteger))
    return undefined;
  return Array.from(
    { length: NUMBER_BINS - 1 },
    (_, bin) => sorted[Math.floor(((bin + 1) * sorted.length) / NUMBER_BINS)],
  );
}

/** What segments should agree in, with NaN where a trial says nothing. */
function targetsOf(trials: Trial[]): Float64Array[] {
  const prices = soldPricesOf(trials);
  const [low, high] = [0.005, 0.995].map((share) => quantile(prices, share));
  const rates = new Map<string, { sold: number; count: number }>();
  const arms = trials.map(({ lottery, floor, revenue }) => {
    if (floor === 0) return undefined;
    const key = `${lottery} ${floor}`;
    const arm = rates.get(key) ?? { sold: 0, count: 0 };
    rates.set(key, arm);
    arm.count++;
    arm.sold += Math.sign(revenue);
    return arm;
  });
  return [
    Float64Array.from(trials, ({ revenue }) => (revenue > 0 ? Math.log(clamp(revenue, low, high)) : NaN)),
    Float64Array.from(trials, ({ floor, bidCount }) => (floor === 0 ? Math.log1p(bidCount) : NaN)),
    Float64Array.from(arms, (arm, at) => (arm ? Math.sign(trials[at].revenue) - arm.sold / arm.count : NaN)),
  ];
}

/** For each target, the best way to part a column's values that leaves enough sales on both sides. */
function cutsOf(question: Question, targets: Float64Array[], sample: number[], sold: number[]): Cut[] {
  const { codes, keys } = question;
  if (sold.length < 2 * SEGMENT_SOLD_MIN) return [];
  const soldCounts = new Float64Array(keys.length + 1);
  for (const member of sold) soldCounts[codes[member]]++;
  return targets.flatMap((target) => {
    const { groups, count, total, variance } = groupsOf(question, target, sample, soldCounts);
    const left = { count: 0, total: 0, sold: 0 };
    let best = { evidence: 0, size: 0 };
    groups.forEach((group, at) => {
      left.count += group.count;
      left.total += group.total;
      left.sold += group.sold;
      if (Math.min(left.sold, sold.length - left.sold) < SEGMENT_SOLD_MIN) return;
      const explained =
        (left.total - (total * left.count) / count) ** 2 / (left.count * (1 - left.count / count));
      const evidence = explained / variance - CHI_SQUARE_MIN - groups.length;
      if (left.count < count && evidence > best.evidence) best = { evidence, size: at + 1 };
    });
    if (best.size === 0) return [];
    // Unseen values go with the rare ones or, if there are none, with the lower side.
    const rareAreHigh = groups.slice(best.size).some(({ code }) => code === 0);
    const inside = rareAreHigh ? groups.slice(0, best.size) : groups.slice(best.size);
    return [{ evidence: best.evidence, question, inside: new Set(inside.map(({ code }) => code)) }];
  });
}

interface Group {
  code: number;
  count: number;
  total: number;
  sold: number;
}

/** A target's totals by value, lowest mean first. */
function groupsOf(
  { codes }: Question,
  target: Float64Array,
  sample: number[],
  soldCounts: Float64Array,
): { groups: Group[]; count: number; total: number; variance: number } {
  const [counts, totals] = [new Float64Array(soldCounts.length), new Float64Array(soldCounts.length)];
  let [count, total, squares] = [0, 0, 0];
  for (const member of sample) {
    const value = target[member];
    if (Number.isNaN(value)) continue;
    counts[codes[member]]++;
    totals[codes[member]] += value;
    count++;
    total += value;
    squares += value * value;
  }
  const rare = { code: 0, count: 0, total: 0, sold: 0 };
  const groups: Group[] = [];
  counts.forEach((trialCount, code) => {
    const group = code > 0 && trialCount >= VALUE_TRIALS_MIN ? { code, count: 0, total: 0, sold: 0 } : rare;
    if (group !== rare) groups.push(group);
    group.count += trialCount;
    group.total += totals[code];
    group.sold += soldCounts[code];
  });
  // Without a mean of their own, the rare values sort first.
  const meanOf = (group: Group): number => (group.count === 0 ? -Infinity : group.total / group.count);
  groups.push(rare);
  groups.sort((one, other) => meanOf(one) - meanOf(other));
  return { groups, count, total, variance: Math.max(squares / count - (total / count) ** 2, 1e-6) };
}
