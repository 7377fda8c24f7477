// Reads floors from a spreadsheet with a row for each rule.
import { LIMITS } from '../../core/base/limits.js';
import { fromMicros } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import { tableOf } from '../../core/formats/single-price/first-price/imported-floors.js';
import {
  forServer,
  OUTSTREAM,
  withoutWww,
  withTwins,
} from '../../core/formats/single-price/first-price/prebid-readers.js';
import { ANY, valuesOf } from '../../core/formats/single-price/first-price/rule-table.js';
import type { LogLayout } from '../../core/samples/layout.js';
import { labelAt, normalName } from '../../core/samples/table.js';
import type { ByteSource } from '../../files/logs/bytes.js';
import { isCurrency, meansCurrency } from '../../files/logs/numbers.js';
import { problemAt, type ReadOptions, shown } from '../../files/logs/options.js';
import { streamLog } from '../../files/logs/reader.js';
import type { Reading } from '../../files/logs/report.js';
import { nextTurn } from '../../platform/runtime/turns.js';
import { alpha3Of } from '../openrtb/protocol/countries.js';
import { isStorable, type Money, type ReadFloors } from './floors-json.js';

/** Prebid's fields, and what else people call them. */
const HEADINGS: Record<string, string[]> = {
  domain: ['site', 'website', 'host', 'hostname', 'url'],
  siteDomain: [],
  pubDomain: ['publisher domain'],
  bundle: ['app', 'app bundle', 'bundle id'],
  channel: [],
  adUnitCode: ['ad unit', 'unit', 'placement', 'tag id', 'gpid', 'div id'],
  gptSlot: ['slot', 'ad slot', 'ad unit path', 'gam ad unit'],
  mediaType: ['media', 'format', 'ad format', 'ad type', 'type'],
  size: ['sizes', 'ad size', 'creative size'],
  country: ['geo', 'countries', 'country code'],
  deviceType: ['device', 'devices', 'device category'],
};
const FLOOR_HEADINGS = [
  'floor price',
  'price floor',
  'floor cpm',
  'cpm floor',
  'bid floor',
  'cpm',
  'price',
  'min cpm',
  'minimum cpm',
  'minimum price',
  'value',
];

const LAYOUT: LogLayout = {
  columns: [
    { name: 'floor', kind: 'amount', required: true, aliases: FLOOR_HEADINGS },
    { name: 'currency', kind: 'label', aliases: ['cur', 'floor currency'] },
    ...Object.entries(HEADINGS).map(
      ([name, aliases]) => ({ name, aliases, kind: 'label', refusesSpoiled: true }) as const,
    ),
  ],
  otherColumns: 'ignored',
};

/** Columns that say nothing of where a rule holds. */
const REMARK =
  /note|comment|remark|descr|owner|updated|changed|modified|created|date|^(rule|rulename|name|ruleid|id|no\.?|#|row|index|unnamed.*|\d*)$/;
const EVERY =
  /^(\*|-|–|—|\(?(all|any|default)( \w+){0,2}\)?|(all )?others?|everything else|run of (network|site))$/;
const LISTED_FIELDS = [
  'domain',
  'siteDomain',
  'pubDomain',
  'bundle',
  'mediaType',
  'size',
  'country',
  'deviceType',
];
const SYNONYMS = new Map([
  ['mediaType display', 'banner'],
  ['mediaType instream', 'video'],
  ['mediaType video-instream', 'video'],
  ['mediaType outstream', OUTSTREAM],
  ['deviceType mobile', 'phone'],
  ['deviceType smartphone', 'phone'],
]);
/** A value of another form would never match, and its floor would be lost. */
const FORMS: Record<string, [RegExp, string]> = {
  mediaType: [/^(banner|video|video-outstream|native|audio)$/, 'banner, video, outstream, native or audio'],
  size: [/^\d+x\d+$/, 'a width and a height, such as 300x250'],
  country: [/^[a-z]{3}$/, 'a code, such as US or USA'],
  deviceType: [/^(desktop|phone|tablet)$/, 'desktop, phone or tablet'],
};

interface Row {
  line: number;
  floor: number;
  unit: string | undefined;
  cells: Map<string, string | undefined>;
}

export async function readFloorSheet(
  bytes: ByteSource,
  options: ReadOptions,
  money: Money,
): Promise<ReadFloors> {
  const rows: Row[] = [];
  const currency = options.currency?.toUpperCase();
  if (currency !== undefined && money.rateOf(currency) === undefined) currencyOf(currency, money, 0);
  const { reading } = await streamLog(bytes, LAYOUT, { ...options, currency, auctions: 'row' }, (chunk) => {
    if (rows.length + chunk.rowCount > LIMITS.importedFloorRulesMax) throw tooMany();
    for (const [row, line] of chunk.lines.entries()) {
      const cells = new Map([...chunk.labels].map(([name, column]) => [name, labelAt(column, row)]));
      rows.push({
        line,
        floor: fromMicros(chunk.numbers.get('floor')![row]),
        unit: cells.get('currency'),
        cells,
      });
    }
  });
  await nextTurn();
  checkColumns(reading, options);
  const named = reading.columns.map(({ readAs }) => readAs).filter((name) => Object.hasOwn(HEADINGS, name));
  const fields = named.length > 0 ? named : ['mediaType'];
  const { unit } = reading.columns.find(({ readAs }) => readAs === 'floor')!;
  const usual = currency ?? (unit && isCurrency(unit) ? unit : money.currency);
  const currencies = rows.map((row) => currencyOf(row.unit ?? usual, money, row.line));
  const isMixed = new Set(currencies).size > 1;
  let ruleCount = 0;
  const rules = rows.flatMap((row, at) => {
    const floor = isMixed ? row.floor * money.rateOf(currencies[at])! : row.floor;
    const lists = fields.map((field) => valuesIn(field, row));
    if ((ruleCount += lists.reduce((count, list) => count * list.length, 1)) > LIMITS.importedFloorRulesMax)
      throw tooMany();
    return lists
      .reduce<string[][]>((keys, list) => keys.flatMap((key) => list.map((value) => [...key, value])), [[]])
      .map((values) => ({ values, floor }));
  });
  await nextTurn();
  // A table keeps the first of two like rules. People mean a site with and without `www.`, and every kind of video.
  const written = tableOf({ fields, rules: rules.toSorted((one, other) => other.floor - one.floor) });
  const table = withTwins(forServer(written), 'domain', (host) => `www.${withoutWww(host)}`);
  const repeats = rules.length - new Set(rules.map(({ values }) => values.join('\n'))).size;
  return {
    groups: [
      {
        currency: isMixed ? money.currency : currencies[0],
        fields,
        rules: table.rules.map(({ pattern, value }) => ({ values: valuesOf(fields, pattern), floor: value })),
      },
    ],
    notes: repeats > 0 ? [`${repeats} of the rules repeat another, and the higher floor holds.`] : [],
    columns: reading.columns,
  };
}

function tooMany(): Problem {
  return new Problem(
    'too-large',
    `the file has more than ${LIMITS.importedFloorRulesMax} rules: join some with *`,
  );
}

/** Without one of its conditions, a low rule would hold where a higher one should. */
function checkColumns({ columns }: Reading, { ignore = [] }: ReadOptions): void {
  const ignored = new Set([ignore].flat().map(normalName));
  const unknown = columns.find(({ header, readAs }, at) => {
    const name = normalName(header);
    const isRead = readAs === 'floor' || readAs === 'currency' || Object.hasOwn(HEADINGS, readAs);
    return !isRead && !REMARK.test(name) && !ignored.has(name) && !ignored.has(String(at + 1));
  });
  if (!unknown) return;
  throw problemAt(
    0,
    `the column ${shown(unknown.header)} is none of ${Object.keys(HEADINGS).join(', ')}. Name its field with the column option, or leave it out with the ignore option`,
  );
}

function valuesIn(field: string, { cells, line }: Row): string[] {
  const cell = (cells.get(field) ?? '').toLowerCase();
  if (cell === '' || EVERY.test(cell)) return [ANY];
  const parts = cell.split(LISTED_FIELDS.includes(field) ? /[,;|\n]/ : '\n').filter((part) => part.trim());
  return (parts.length > 0 ? parts : [cell]).map((part) => {
    let value = part.trim();
    if (field === 'size') value = value.replace(/\s*[x×*]\s*/, 'x');
    if (/domain$/i.test(field)) value = value.replace(/^https?:\/\/|\/$/g, '');
    if (field === 'country') value = alpha3Of(value)?.toLowerCase() ?? value;
    value = SYNONYMS.get(`${field} ${value}`) ?? value;
    const [form, rule] =
      FORMS[field] ??
      (/domain$/i.test(field)
        ? [/^[^\s/*]+$/, 'a whole host name']
        : [/^[^*]+$/, 'a whole value with no control character, or * alone']);
    if (!form.test(value) || !isStorable(value))
      throw problemAt(line, `${field} ${shown(part.trim())} must be ${rule}`);
    return value;
  });
}

/** A sign is the market's currency if it can be, and otherwise the only one with a rate that it can stand for. */
function currencyOf(unit: string, { currency, known, rateOf }: Money, line: number): string {
  if (rateOf(unit.toUpperCase()) !== undefined) return unit.toUpperCase();
  if (meansCurrency(unit, currency)) return currency;
  const meant = known.filter((code) => rateOf(code) !== undefined && meansCurrency(unit, code));
  if (meant.length === 1) return meant[0];
  const fix =
    meant.length > 1
      ? `could be ${meant.join(' or ')}. Set the currency option`
      : `has no rate to the market's ${currency}. Set one with PUT /v1/currency-rates`;
  throw problemAt(line, `the currency ${shown(unit)} ${fix}`);
}
