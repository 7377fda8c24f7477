/** Compresses the segments into Prebid's rules, greedily adding the rule that saves the most revenue. */
import { LIMITS } from '../../../base/limits.js';
import { labelAt, type Samples } from '../../../samples/table.js';
import { sum } from '../../../base/statistics.js';
import type { PrebidRules } from './model.js';
import { columnOf, GPID, GROUP_BYTES, PREBID_FIELDS, type Reader, requestOf } from './prebid-readers.js';
import { RULE_BYTES, subsetsOf } from './rule-merge.js';
import { ANY, valuesOf } from './rule-table.js';
import type { Trial } from './trials.js';

export const DELIMITER = '|';
/** Rarer placements are matched by wildcards alone. */
const PLACEMENTS_MAX = 2_000;

/** Traffic that Prebid cannot tell apart. */
interface Placement {
  values: string[];
  /** Auctions by segment. */
  counts: Map<number, number>;
}

/** A placement's standing while rules are added. Choice k is segment k's floors, and the last choice is none. */
interface Standing {
  losses: Float64Array;
  choice: number;
  /** Of the rule that matches it now. The lowest wins. */
  precedence: number;
}

interface Pattern {
  key: string;
  precedence: number;
  matches: Standing[];
  /** What it saved when last computed. */
  saving: number;
}

interface Compression {
  rules: PrebidRules;
  /** For each segment, how many of its auctions get each choice. */
  choices: Float64Array[];
  loss: number;
}

/**
 * Picks the fields and rules that lose least within Prebid's limits. `losses[i][k]` is what an auction of
 * segment i loses under the floors of segment k or, for the last k, under none.
 */
export function compress(
  samples: Samples,
  segments: Trial[][],
  losses: number[][],
  groups: number,
  reader: Reader = 'js',
): Compression {
  const known = PREBID_FIELDS.filter(
    (field) =>
      isUsable(samples, field) || (reader === 'server' && field === 'adUnitCode' && isUsable(samples, GPID)),
  );
  const keyOf = keyReader(samples, known, reader);
  const placements = merged(
    segments.flatMap((trials, segment) => {
      const counts = new Map<string, number>();
      for (const trial of trials) {
        const key = keyOf(trial);
        counts.set(key, (counts.get(key) ?? 0) + 1);
      }
      return [...counts].map(([key, count]) => ({
        values: key.split(DELIMITER),
        counts: new Map([[segment, count]]),
      }));
    }),
  );
  const bytesMax = LIMITS.prebidFileBytesMax / groups - GROUP_BYTES;
  // Prebid.js keeps an ad unit's own floor only if the file tells ad units apart.
  const hasPages = reader === 'js' && segments.some((trials) => trials.some(({ trusted }) => !trusted));
  const unitAt = hasPages ? known.indexOf('adUnitCode') : -1;
  return subsetsOf([...known.keys()], Math.min(LIMITS.prebidFieldsMax, known.length))
    .filter((kept) => unitAt < 0 || kept.includes(unitAt))
    .map((kept) => {
      const seen = merged(
        placements.map(({ values, counts }) => ({ values: kept.map((at) => values[at]), counts })),
      );
      const fields = kept.map((at) => known[at]);
      return chooseRules(fields, withoutTail(seen), losses, bytesMax);
    })
    .reduce((best, next) => (next.loss < best.loss ? next : best));
}

/**
 * An ad unit with several sizes or media types reports `*`. Prebid would tell its bidders one rule and hold their
 * bids to another, so such a field is not used.
 */
function isUsable({ labels, numbers }: Samples, field: string): boolean {
  const text = labels.get(columnOf(field));
  if (field === 'size' || field === 'mediaType') return text !== undefined && !text.values.includes(ANY);
  return text !== undefined || numbers.has(columnOf(field));
}

/** Whether Prebid Server may know some placement by other values than Prebid.js does. */
export function differsOnServer(samples: Samples): boolean {
  const domains = samples.labels.get(columnOf('domain'))?.values ?? [];
  return (
    isUsable(samples, 'adUnitCode') ||
    isUsable(samples, GPID) ||
    domains.some((domain) => /^www\./i.test(domain))
  );
}

function keyReader({ labels, numbers }: Samples, fields: string[], reader: Reader): (trial: Trial) => string {
  return ({ row, trusted }) => {
    const featureOf = (column: string): string | number | undefined => {
      const value = labelAt(labels.get(column), row) ?? numbers.get(column)?.[row];
      return Number.isNaN(value) || /[|*\p{Cc}]/u.test(String(value)) ? undefined : value;
    };
    return valuesOf(fields, requestOf(featureOf, reader, !trusted)).join(DELIMITER);
  };
}

function merged(placements: Placement[]): Placement[] {
  const byKey = new Map<string, Placement>();
  for (const { values, counts } of placements) {
    const key = values.join(DELIMITER);
    const into = byKey.get(key)?.counts ?? new Map<number, number>();
    byKey.set(key, { values, counts: into });
    for (const [segment, count] of counts) into.set(segment, (into.get(segment) ?? 0) + count);
  }
  return [...byKey.values()];
}

/** Keeps the values of the largest placements, and turns all other values into wildcards. */
function withoutTail(placements: Placement[]): Placement[] {
  if (placements.length <= PLACEMENTS_MAX) return placements;
  const sized = placements.map(({ values, counts }) => ({
    values,
    size: sum([...counts.values()]),
  }));
  const largest = sized.sort((one, other) => other.size - one.size).slice(0, PLACEMENTS_MAX);
  const known = largest[0].values.map((_, field) => new Set(largest.map(({ values }) => values[field])));
  return merged(
    placements.map(({ values, counts }) => ({
      values: values.map((value, field) => (known[field].has(value) ? value : ANY)),
      counts,
    })),
  );
}

function chooseRules(
  fields: string[],
  placements: Placement[],
  losses: number[][],
  bytesMax: number,
): Compression {
  const none = losses.length;
  const standings = placements.map(({ counts }): Standing => {
    const own = new Float64Array(none + 1);
    for (const [segment, count] of counts)
      losses[segment].forEach((loss, choice) => (own[choice] += count * loss));
    return { losses: own, choice: none, precedence: Infinity };
  });
  const patterns = patternsOf(placements, standings);
  const segmentOf = (choice: number): number => (choice === none ? -1 : choice);
  const rules = new Map<string, number>();
  let bytesLeft = bytesMax;
  // Prebid.js keeps the default as one more rule.
  for (let next; rules.size < LIMITS.prebidRulesMax - 1 && (next = takeBest(patterns, bytesLeft));) {
    if (!rules.has(next.key)) bytesLeft -= bytesOf(next.key);
    rules.set(next.key, segmentOf(adopt(next)));
  }
  // Unseen placements get no learned floor, unless known traffic that no rule reaches needs a default.
  const fallback = adopt({ key: '', precedence: Infinity, matches: standings, saving: 0 });
  const choices = losses.map(() => new Float64Array(none + 1));
  placements.forEach(({ counts }, at) =>
    counts.forEach((count, own) => (choices[own][standings[at].choice] += count)),
  );
  return {
    rules: {
      fields,
      rules: [...rules].map(([key, segment]) => ({ key, segment })),
      default: segmentOf(fallback),
    },
    choices,
    loss: standings.reduce((total, standing) => total + standing.losses[standing.choice], 0),
  };
}

function bytesOf(key: string): number {
  return Buffer.byteLength(JSON.stringify(key)) + RULE_BYTES;
}

/** Every rule that would match a placement. Fewer wildcards win, and then those further right. */
function patternsOf(placements: Placement[], standings: Standing[]): Pattern[] {
  const patterns = new Map<string, Pattern>();
  placements.forEach(({ values }, at) => {
    const all = 2 ** values.length;
    for (let mask = 0; mask < all - 1; mask++) {
      const isWild = (field: number): boolean => (mask & (all >> (field + 1))) !== 0;
      if (values.some((value, field) => value === ANY && !isWild(field))) continue;
      const key = values.map((value, field) => (isWild(field) ? ANY : value)).join(DELIMITER);
      const precedence = values.filter((_, field) => isWild(field)).length * all + mask;
      const pattern = patterns.get(key) ?? { key, precedence, matches: [], saving: 0 };
      pattern.matches.push(standings[at]);
      patterns.set(key, pattern);
    }
  });
  return [...patterns.values()];
}

function evaluate({ matches, precedence }: Pattern): { saving: number; choice: number } {
  const savings = new Float64Array(matches[0].losses.length);
  for (const { losses, choice, precedence: current } of matches) {
    if (precedence > current) continue;
    for (let other = 0; other < savings.length; other++) savings[other] += losses[choice] - losses[other];
  }
  const saving = Math.max(...savings);
  return { saving, choice: savings.lastIndexOf(saving) };
}

/** Savings mostly shrink as rules are added, so all are computed again only when none seems to be left. */
function takeBest(patterns: Pattern[], bytesLeft: number): Pattern | undefined {
  for (const isFresh of [false, true]) {
    if (isFresh) for (const pattern of patterns) pattern.saving = evaluate(pattern).saving;
    patterns.sort((one, other) => other.saving - one.saving || one.precedence - other.precedence);
    let best: Pattern | undefined;
    for (const pattern of patterns) {
      if (pattern.saving <= (best?.saving ?? 0)) break;
      pattern.saving = bytesOf(pattern.key) > bytesLeft ? 0 : evaluate(pattern).saving;
      if (pattern.saving > (best?.saving ?? 0)) best = pattern;
    }
    if (best) return best;
  }
  return undefined;
}

function adopt(pattern: Pattern): number {
  const { choice } = evaluate(pattern);
  for (const standing of pattern.matches) {
    if (pattern.precedence <= standing.precedence)
      Object.assign(standing, { choice, precedence: pattern.precedence });
  }
  return choice;
}
