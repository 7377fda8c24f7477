// Reads campaigns from a file with a row for each ad.
import { DateTime } from 'luxon';
import { getOrCreate } from '../../core/base/groups.js';
import { LIMITS } from '../../core/base/limits.js';
import { fromMicros } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import type { AdSettings, CampaignSettings } from '../../core/campaigns/campaign.js';
import { labelAt } from '../../core/samples/table.js';
import type { ByteSource } from '../../files/logs/bytes.js';
import { BadCell } from '../../files/logs/convention.js';
import { meansCurrency } from '../../files/logs/numbers.js';
import { problemAt, type ReadOptions, shown } from '../../files/logs/options.js';
import { streamLog } from '../../files/logs/reader.js';
import type { Reading } from '../../files/logs/report.js';
import type { LogChunk } from '../../files/logs/rows.js';
import { TimeReader } from '../../files/logs/times.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
import type { Market } from '../markets/market.js';
import { checkIgnored, COLUMNS, type Field, LAYOUT, notesOnIgnored } from './campaign-columns.js';

const SETTINGS = ['bidder', 'dailyBudget', 'budget', 'targetReturn', 'startsAt', 'endsAt', 'paused'] as const;
const DATES = ['startsAt', 'endsAt'] as const;
const RUNNING = /^(active|enabled|running|live|on|yes|y|true|1)$/i;
const NOT_RUNNING = /^(paused|inactive|disabled|stopped|archived|removed|ended|draft|off|no|n|false|0)$/i;
const HAS_ZONE = /:\d\d.*(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)$|^\d{10,}$/i;

/** A field is undefined where its column is empty, and absent where the file has no such column. */
export interface CampaignRows {
  /** Of its first row. */
  line: number;
  settings: Partial<CampaignSettings>;
  ads: Map<string, AdSettings>;
}

export async function readCampaignFile(
  bytes: ByteSource,
  { settings: { currency, timeZone } }: Market,
  options: ReadOptions,
): Promise<{ campaigns: Map<string, CampaignRows>; reading: Reading }> {
  const campaigns = new Map<string, CampaignRows>();
  let [rowCount, termCount] = [0, 0];
  // With `auctions`, the reader does not look for auctions among the rows.
  const { reading } = await streamLog(
    bytes,
    LAYOUT,
    { ...options, currency, auctions: 'row' },
    async (chunk) => {
      if ((rowCount += chunk.rowCount) > LIMITS.campaignFileRowsMax)
        throw new Problem('too-large', `the file has more than ${LIMITS.campaignFileRowsMax} rows: split it`);
      await mapInTurns(chunk.lines, (_, row) => {
        if ((termCount += addRow(campaigns, chunk, row, currency)) > LIMITS.campaignFileTermsMax)
          throw new Problem(
            'too-large',
            `the file has more than ${LIMITS.campaignFileTermsMax} categories and keywords: split it`,
          );
      });
    },
  );
  checkIgnored(reading, options);
  reading.notes.push(...notesOnIgnored(reading));
  const has = (field: Field): boolean => reading.columns.some(({ readAs }) => readAs === COLUMNS[field].name);
  const [settingFields, adFields] = [
    SETTINGS.filter((field) => has(field) || (field === 'paused' && has('status'))),
    (['price', 'categories', 'keywords'] as const).filter(has),
  ];
  await mapInTurns(campaigns.values(), ({ settings, ads }) => {
    for (const field of settingFields) settings[field] ??= undefined;
    for (const ad of ads.values()) for (const field of adFields) ad[field] ??= undefined;
  });
  await readDates([...campaigns.values()], reading, timeZone, options);
  return { campaigns, reading };
}

/**
 * A campaign's settings may be on any of its rows, and an ad may have a row for each keyword. Returns how many
 * categories and keywords the row added.
 */
function addRow(
  campaigns: Map<string, CampaignRows>,
  chunk: LogChunk,
  row: number,
  currency: string,
): number {
  const line = chunk.lines[row];
  const textOf = (field: Field): string | undefined => labelAt(chunk.labels.get(COLUMNS[field].name), row);
  const valueOf = (field: Field): string | number | boolean | undefined => {
    const { name, kind } = COLUMNS[field];
    if (kind === 'label') return textOf(field);
    const value = chunk.numbers.get(name)?.[row] ?? NaN;
    if (Number.isNaN(value)) return undefined;
    return field === 'paused' ? value > 0 : kind === 'amount' ? fromMicros(value) : value;
  };
  const take = (
    fields: Record<string, unknown>,
    field: Field,
    owner: string,
    value = valueOf(field),
  ): void => {
    if (value === undefined || (fields[field] ??= value) === value) return;
    const values = `${JSON.stringify(value)} here and ${JSON.stringify(fields[field])} above`;
    throw problemAt(line, `${shown(owner)} has the ${COLUMNS[field].name} ${values}. Give it one`);
  };
  const [name, item] = [textOf('name')!, textOf('item')!];
  const { settings, ads } = getOrCreate(campaigns, name, () => ({ line, settings: {}, ads: new Map() }));
  for (const field of SETTINGS) take(settings, field, name);
  const status = textOf('status');
  if (status !== undefined) take(settings, 'paused', name, isPausedBy(status, line));
  checkTerms(textOf, currency, line);
  const ad = getOrCreate(ads, item, () => ({ item }));
  if (ads.size > LIMITS.adsPerCampaignMax)
    throw problemAt(line, `${shown(name)} has more than ${LIMITS.adsPerCampaignMax} ads`);
  take(ad, 'price', item);
  let added = 0;
  for (const field of ['categories', 'keywords'] as const) {
    for (const term of termsIn(textOf(field) ?? '', field === 'keywords' ? /[;|,\n]/ : /[;|\n]/)) {
      const terms = (ad[field] ??= []);
      if (terms.includes(term)) continue;
      if (terms.push(term) > LIMITS.termsPerAdMax)
        throw problemAt(line, `${shown(item)} has more than ${LIMITS.termsPerAdMax} ${field}`);
      added++;
    }
  }
  return added;
}

/** A list in JSON Lines or Parquet arrives as JSON. */
function termsIn(cell: string, separator: RegExp): string[] {
  const isJson = /^\[("([^"\\\p{Cc}]|\\["\\/])*",?)*(?<!,)\]$/u.test(cell) && !cell.includes('""');
  const terms: string[] = isJson ? JSON.parse(cell) : cell.split(separator);
  return terms.map((term) => term.trim()).filter(Boolean);
}

/** Whether a status such as Active or Paused stops the campaign. */
function isPausedBy(status: string, line: number): boolean {
  if (RUNNING.test(status) || NOT_RUNNING.test(status)) return NOT_RUNNING.test(status);
  throw problemAt(line, `the status ${shown(status)} is neither active nor paused`);
}

/** Refuses a row that asks for what an ad cannot do, and would otherwise spend more widely or in other money. */
function checkTerms(textOf: (field: Field) => string | undefined, currency: string, line: number): void {
  const [matchType, unit] = [textOf('matchType'), textOf('currency')];
  if (matchType !== undefined && !/^broad( match)?$/i.test(matchType))
    throw problemAt(
      line,
      `the match type ${shown(matchType)} is not offered: a keyword matches any query that has its words. Remove the row, or make it broad`,
    );
  if (unit !== undefined && !meansCurrency(unit, currency))
    throw problemAt(
      line,
      `the currency is ${shown(unit)}, and the market's is ${currency}. Convert the amounts`,
    );
}

/** Turns dates as they were written into those of the API. A time without a zone is the market's, as a workbook's is. */
async function readDates(
  campaigns: CampaignRows[],
  reading: Reading,
  timeZone: string,
  { dates }: ReadOptions,
): Promise<void> {
  const times = new TimeReader(dates);
  const eachDate = (visit: (text: string) => string): Promise<unknown> =>
    mapInTurns(campaigns, ({ line, settings }) => {
      for (const field of DATES) {
        const text = settings[field];
        try {
          if (text !== undefined) settings[field] = visit(text);
        } catch (error) {
          if (!(error instanceof BadCell)) throw error;
          throw problemAt(line, `${COLUMNS[field].name} ${shown(text!)} ${error.message}`);
        }
      }
    });
  await eachDate((text) => (times.survey(text), text));
  await eachDate((text) => {
    const time = DateTime.fromMillis(times.read(text), { zone: 'utc' });
    const isLocal = reading.format === 'workbook' || !HAS_ZONE.test(text);
    if (isLocal && time.equals(time.startOf('day'))) return time.toISODate()!;
    return time
      .setZone(isLocal ? timeZone : 'utc', { keepLocalTime: true })
      .toISO({ suppressMilliseconds: true })!;
  });
  for (const column of reading.columns)
    if (DATES.some((field) => COLUMNS[field].name === column.readAs)) column.type = 'time';
}
