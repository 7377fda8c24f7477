// The columns of a file of campaigns, and which of the others are too risky to pass over.
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import type { ColumnSpec, LogLayout } from '../../core/samples/layout.js';
import { COLUMN, normalName } from '../../core/samples/table.js';
import { type ReadOptions, shown } from '../../files/logs/options.js';
import type { Reading } from '../../files/logs/report.js';

const LIST = { kind: 'label', maximum: LIMITS.featureLengthMax } as const;

/** By the field that each fills. */
export const COLUMNS = {
  name: { name: 'campaign', kind: 'label', required: true, aliases: ['campaign name', 'campaign id'] },
  bidder: {
    name: COLUMN.bidder,
    kind: 'label',
    aliases: ['bidder', 'seller', 'seller id', 'advertiser', 'vendor'],
  },
  item: { name: 'item', kind: 'label', required: true, aliases: ['item id', 'product', 'product id', 'sku'] },
  price: { name: 'price', kind: 'amount', aliases: ['max bid', 'max cpc', 'cpc'] },
  categories: { name: 'categories', ...LIST, aliases: ['category'] },
  keywords: { name: 'keywords', ...LIST, aliases: ['keyword'] },
  dailyBudget: { name: 'daily_budget', kind: 'amount', aliases: ['budget per day'] },
  budget: { name: 'budget', kind: 'amount', aliases: ['total budget', 'lifetime budget'] },
  targetReturn: {
    name: 'target_return',
    kind: 'number',
    share: true,
    aliases: ['target roas', 'roas target'],
  },
  startsAt: {
    name: 'starts_at',
    kind: 'label',
    aliases: ['start', 'starts', 'start date', 'start time', 'campaign start date'],
  },
  endsAt: {
    name: 'ends_at',
    kind: 'label',
    aliases: ['end', 'ends', 'end date', 'end time', 'campaign end date', 'expires', 'expiry date'],
  },
  paused: { name: 'paused', kind: 'number', minimum: 0, maximum: 1 },
  status: { name: 'status', kind: 'label', aliases: ['campaign status', 'active', 'enabled'] },
  matchType: { name: 'match_type', kind: 'label' },
  currency: { name: 'currency', kind: 'label' },
} satisfies Record<string, ColumnSpec>;
export type Field = keyof typeof COLUMNS;

/** An empty cell removes a setting, so a failed look-up must not count as one. */
export const LAYOUT: LogLayout = {
  columns: Object.values(COLUMNS).map((column) => ({ ...column, refusesSpoiled: true })),
  otherColumns: 'ignored',
};

const BID_HEADING = /\b(bids?|cpc|cpm|per click)\b/i;

/** Passing over a column with such a header could spend money in a way that the seller did not mean. */
const DOUBTS: [heading: RegExp, fields: Field[]][] = [
  [/budget|limit|\bcaps?\b|\b(max(imum)?|daily) spend/i, ['dailyBudget', 'budget']],
  [/paus/i, ['paused']],
  [/status|state|active|enabled/i, ['status']],
  [/\b(ends?|stop|finish|until|expir\w+)\b/i, ['endsAt']],
  [/\bstarts?\b/i, ['startsAt']],
  [/negative|exclu/i, []],
];

/** Refuses a file whose ignored columns seem to hold its bids or a restraint, unless the caller has said which is which. */
export function checkIgnored(reading: Reading, { ignore = [], column = [] }: ReadOptions): void {
  const price = reading.columns.find(({ readAs }) => readAs === COLUMNS.price.name);
  const isPriceChosen = [column].flat().some((pair) => normalName(pair.split('=')[0]) === COLUMNS.price.name);
  // A column that is headed just "Price" may be what the product sells for.
  const isPriceSure = isPriceChosen || (price !== undefined && BID_HEADING.test(wordsIn(price.header)));
  const doubts: typeof DOUBTS = isPriceSure ? DOUBTS : [...DOUBTS, [BID_HEADING, ['price']]];
  const chosen = [ignore].flat().map(normalName);
  for (const [at, { header, readAs }] of reading.columns.entries()) {
    if (readAs !== 'ignored' || chosen.includes(normalName(header)) || chosen.includes(`${at + 1}`)) continue;
    const [, fields] = doubts.find(([heading]) => heading.test(wordsIn(header))) ?? [];
    if (!fields) continue;
    const choices = fields.map((field) => `${COLUMNS[field].name}=${header}`).join(' or ');
    throw new Problem(
      'invalid-file',
      `the column ${shown(header)} would be passed over. Set ${choices && `the column option to ${choices}, or `}the ignore option to ${header}`,
    );
  }
}

/** Ads without their targeting bid less often than was meant, which costs no money. */
export function notesOnIgnored({ columns }: Reading): string[] {
  return columns
    .filter(
      ({ header, readAs }) => readAs === 'ignored' && /categor|keyword|search term|roas|return/i.test(header),
    )
    .map(
      ({ header }) =>
        `The column ${shown(header)} is passed over. To use it, name it with the column option.`,
    );
}

function wordsIn(header: string): string {
  return header.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').replace(/[-_.]+/g, ' ');
}
