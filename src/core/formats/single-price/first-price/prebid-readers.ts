/** How Prebid.js and Prebid Server differ in what they take from a file, and in what they call a request. */
import { LIMITS } from '../../../base/limits.js';
import { FEATURE_PREFIX, normalName } from '../../../samples/table.js';
import type { Room } from './rule-merge.js';
import { ANY, type FloorRequest, type Pattern, RuleTable } from './rule-table.js';

export const READERS = ['js', 'server'] as const;
export type Reader = (typeof READERS)[number];

/** The fields that both know, which are those that floors are learned by. */
export const PREBID_FIELDS = ['domain', 'gptSlot', 'adUnitCode', 'mediaType', 'size'];
export const FIELDS_OF: Record<Reader, string[]> = {
  js: PREBID_FIELDS,
  server: [...PREBID_FIELDS, 'siteDomain', 'pubDomain', 'bundle', 'channel', 'country', 'deviceType'],
};
/** The feature that holds what Prebid Server takes for `adUnitCode`. */
export const GPID = 'gpid';
export const OUTSTREAM = 'video-outstream';
/** For all of a model group but its rules. */
export const GROUP_BYTES = 1_000;

/** Prebid.js has no limits of its own. */
export function roomOf(reader: Reader, groupCount: number): Room {
  return reader === 'js'
    ? { fields: PREBID_FIELDS.length, rules: LIMITS.prebidJsRulesMax, bytes: Infinity }
    : {
        fields: LIMITS.prebidFieldsMax,
        rules: LIMITS.prebidRulesMax,
        bytes: LIMITS.prebidFileBytesMax / groupCount - GROUP_BYTES,
      };
}

const COLUMNS = new Map(
  [...FIELDS_OF.server, GPID].map((field) => [field, FEATURE_PREFIX + normalName(field)]),
);

/** The sample column of a field that some reader knows. */
export function columnOf(field: string): string {
  return COLUMNS.get(field)!;
}

/** Prebid.js sends a server its host name without `www.`. */
export function withoutWww(host: string): string {
  return host.replace(/^www\./, '');
}

/** A reported auction as a reader saw it. `featureOf` takes a sample column. */
export function requestOf(
  featureOf: (column: string) => string | number | undefined,
  reader: Reader,
  isFromPage: boolean,
): FloorRequest {
  const own = (field: string): string | undefined => {
    const value = String(featureOf(columnOf(field)) ?? '').toLowerCase();
    return value === '' || value === ANY ? undefined : value;
  };
  if (reader === 'js') return { get: own };
  return {
    get(field) {
      const value = own(field);
      // The code of a page's ad unit does not reach the server.
      if (field === 'adUnitCode') return own(GPID) ?? (isFromPage ? undefined : value);
      return field === 'domain' && isFromPage ? value && withoutWww(value) : value;
    },
  };
}

/** Copies each rule under another value of a field, unless the table has that rule already. */
export function withTwins<Value>(
  table: RuleTable<Value>,
  field: string,
  twinOf: (value: string) => string | undefined,
): RuleTable<Value> {
  const twins = table.rules.flatMap(({ pattern, value }) => {
    const twin = pattern.has(field) ? twinOf(pattern.get(field)!) : undefined;
    return twin === undefined ? [] : { pattern: new Map([...pattern, [field, twin]]) as Pattern, value };
  });
  return new RuleTable(table.fields, [...table.rules, ...twins], table.rules[0].value);
}

function namesOutstream({ rules }: RuleTable<unknown>): boolean {
  return rules.some(({ pattern }) => pattern.get('mediaType') === OUTSTREAM);
}

/** Rules that were written for Prebid.js, in Prebid Server's words. */
export function forServer<Value>(table: RuleTable<Value>): RuleTable<Value> {
  const videos = namesOutstream(table)
    ? table
    : withTwins(table, 'mediaType', (type) => (type === 'video' ? OUTSTREAM : undefined));
  return withTwins(videos, 'domain', withoutWww);
}

/** A file does not say which of the two it was written for, so its floors must hold on both readings. */
export function readingsOf(table: RuleTable<number>, reader: Reader): RuleTable<number>[] {
  if (reader === 'server') {
    const translated = forServer(table);
    return translated.rules.length > table.rules.length ? [table, translated] : [table];
  }
  if (!namesOutstream(table)) return [table];
  const others = table.rules.filter(({ pattern }) => pattern.get('mediaType') !== 'video');
  const asVideo = (type: string): string | undefined => (type === OUTSTREAM ? 'video' : undefined);
  return [table, withTwins(new RuleTable(table.fields, others, 0), 'mediaType', asVideo)];
}
