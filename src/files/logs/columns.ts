import { addToGroup } from '../../core/base/groups.js';
import { LIMITS } from '../../core/base/limits.js';
import { invalid } from '../../core/base/problem.js';
import type { ColumnSpec, LogLayout } from '../../core/samples/layout.js';
import { COLUMN, FEATURE_PREFIX, normalName } from '../../core/samples/table.js';
import { problemAt, type ReadOptions, shown } from './options.js';

/** What one column of a file is read as. */
export interface Column extends Omit<ColumnSpec, 'kind'> {
  kind: ColumnSpec['kind'] | 'auction' | 'time' | 'feature' | 'ignored';
  header: string;
  /** What the header holds after the name, as in "Price (EUR)". */
  headerUnit?: string;
  /** Whether an option named it, or it has only one of the usual headings. */
  chosenBy?: 'option' | 'custom';
}

type KnownColumn = Omit<Column, 'header'>;

const BRACKETED = /^(.+?)\s*[([]([^()[\]]*)[)\]]$/;
const ENDS_IN_CURRENCY = /^(.+?) (?:in )?(\p{Sc}(?:\/\S+)?|[A-Z]{3}\/\S+)$/u;
const numbered = (...things: string[]): string[] =>
  things.flatMap((thing) =>
    ['id', 'no', 'nr', 'number', '#', 'ref', ''].map((ending) => `${thing} ${ending}`),
  );

export const PRICE = 'price';
export const PAYMENT = 'payment';
export const LOT_HEADINGS = numbered('lot');
/** The date of a whole auction, where other times may be those of its bids. */
export const SALE_DATE_HEADINGS = ['sale date', 'auction date', 'date of sale'];
export const PAID_HEADINGS = [
  'hammer',
  'hammer price',
  'price paid',
  'sold for',
  'sold price',
  'sale price',
  'final price',
  'closing price',
  'clearing price',
  'price realised',
  'price realized',
];
/** As below, in a log of prices paid. */
export const SALE_HEADINGS: Record<string, string[]> = {
  signal: ['estimate', 'low estimate', 'estimate low', 'appraisal', 'valuation', 'guide price'],
  floor_in_force: [
    'reserve',
    'reserve price',
    'minimum bid',
    'starting bid',
    'starting price',
    'opening bid',
  ],
  bid_count: ['bidders', 'number of bidders', 'no of bidders', 'bids', 'number of bids', 'no of bids'],
};
/** What people call the columns, the likeliest first. The first one found is taken, and the others stay features. */
export const USUAL_HEADINGS: Record<string, string[]> = {
  [PRICE]: ['bid amount', 'bid price', 'bid'],
  [PAYMENT]: [...PAID_HEADINGS, PRICE],
  [COLUMN.auction]: [...numbered('auction'), ...LOT_HEADINGS],
  [COLUMN.bidder]: [...numbered('bidder', 'buyer', 'paddle'), 'bidder name', 'buyer name'],
  [COLUMN.time]: [...SALE_DATE_HEADINGS, 'date', 'date time'],
};

export function isKnown({ kind }: Column): boolean {
  return kind !== 'feature' && kind !== 'ignored';
}

export function isNumeric({ kind }: Column): boolean {
  return kind === 'amount' || kind === 'number' || kind === 'integer';
}

export function isHeaded({ header }: Pick<Column, 'header'>, headings: string[]): boolean {
  const name = looseName(nameAndUnitOf(header)[0] ?? header);
  return headings.some((heading) => looseName(heading) === name);
}

/** Splits "Price (EUR)" or "Price €/t". Empty for a header without a unit. */
function nameAndUnitOf(header: string): [name?: string, unit?: string] {
  const match =
    header.length <= LIMITS.idLengthMax && (BRACKETED.exec(header) ?? ENDS_IN_CURRENCY.exec(header));
  return match ? [match[1], match[2]] : [];
}

function looseName(header: string): string {
  return normalName(header.slice(0, LIMITS.idLengthMax).normalize('NFKC')).replace(/^#|[-.]|[:*]$/g, '');
}

/** Says what each header stands for. */
export class ColumnMatcher {
  private readonly required: string[];
  private readonly known: KnownColumn[];
  /** From a column's name to the header that an option gives it. Only the auction's id can have several. */
  private readonly renamed = new Map<string, string[]>();
  private readonly ignored: string[];

  constructor(
    private readonly layout: LogLayout,
    private readonly options: ReadOptions,
  ) {
    const own = (name: string): ColumnSpec | undefined => layout.columns.find((spec) => spec.name === name);
    const common: KnownColumn[] = [
      { aliases: ['auction'], ...own(COLUMN.auction), name: COLUMN.auction, kind: 'auction' },
      { aliases: ['bidder'], ...own(COLUMN.bidder), name: COLUMN.bidder, kind: 'label' },
      { ...own(COLUMN.time), name: COLUMN.time, kind: 'time' },
    ];
    this.known = [
      ...common,
      ...layout.columns.filter(({ name }) => !common.some((spec) => spec.name === name)),
    ];
    this.ignored = [options.ignore ?? []].flat();
    for (const pair of [options.column ?? []].flat()) {
      const [, name = '', header] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
      const wanted = this.isOfSales && normalName(name) === PRICE ? PAYMENT : name;
      const isName = (known: string): boolean => normalName(known) === normalName(wanted);
      const spec =
        this.known.find((column) => isName(column.name)) ??
        this.known.find(({ aliases }) => aliases?.some(isName));
      if (!spec) {
        const names = this.known.map((column) => column.name).join(', ');
        throw invalid(`column ${shown(pair)} must be NAME=HEADER, with NAME one of ${names}`);
      }
      const others = (spec.kind === 'auction' && this.renamed.get(spec.name)) || [];
      this.renamed.set(spec.name, [...others, header]);
    }
    this.required = this.known
      .filter((spec) => spec.required || spec.expected || this.renamed.has(spec.name))
      .map(({ name }) => name);
  }

  private get isOfSales(): boolean {
    return this.layout.columns === this.layout.columnsOfSales;
  }

  get numbersItsColumns(): boolean {
    return (
      [...this.renamed.values()].flat().every((header) => /^[1-9]\d*$/.test(header)) && this.renamed.size > 0
    );
  }

  isComplete(columns: Column[]): boolean {
    return this.required.every((name) => columns.some((column) => column.name === name));
  }

  /** Closer matches go first, so "Price (old)" is the price only in a file that has no "Price". */
  match(headers: string[]): Column[] {
    const columns = headers.map((): Column | undefined => undefined);
    const placesOf = placesAmong(headers);
    const leaveOut = (at: number): void =>
      void (columns[at] ??= { header: headers[at], name: '', kind: 'ignored', chosenBy: 'option' });
    this.ignored.flatMap((name) => placesOf(name)).forEach(leaveOut);
    const unplaced = new Set(this.known.filter(({ name }) => !this.renamed.has(name)));
    const parts = headers.map(nameAndUnitOf);
    const bareNames = headers.map((header, at) => looseName(parts[at][0] ?? header));
    const place = (keys: string[], namesOf: (spec: KnownColumn) => string[], hasUnit = false): void => {
      const specs = new Map([...unplaced].flatMap((spec) => namesOf(spec).map((name) => [name, spec])));
      for (const [at, header] of headers.entries()) {
        const spec = columns[at] ? undefined : specs.get(keys[at]);
        if (!spec) continue;
        columns[at] = { ...spec, header, headerUnit: hasUnit ? parts[at][1] : undefined };
        unplaced.delete(spec);
      }
    };
    const placeByCustom = (name: string, headings = USUAL_HEADINGS[name]): boolean => {
      const spec = [...unplaced].find((known) => known.name === name);
      const at = headings
        .map((heading) => looseName(heading))
        .map((heading) => bareNames.findIndex((bare, place) => bare === heading && !columns[place]))
        .find((place) => place >= 0);
      if (!spec || at === undefined) return false;
      columns[at] = { ...spec, header: headers[at], headerUnit: parts[at][1], chosenBy: 'custom' };
      return true;
    };

    for (const spec of this.known) {
      for (const wanted of this.renamed.get(spec.name) ?? []) {
        for (const at of placesOf(wanted))
          columns[at] ??= { ...spec, header: headers[at], chosenBy: 'option' };
      }
    }
    placesOf('').forEach(leaveOut);
    const spellings = ({ name, aliases = [] }: KnownColumn): string[] => [name, ...aliases].map(looseName);
    place(headers.map(normalName), ({ name }) => [normalName(name)]);
    place(headers.map(looseName), spellings);
    place(bareNames, spellings, true);
    // A catalogue has no bids, so its lots are no auctions. A log that has Outcry's names needs no guesses.
    if (this.layout.columns.some(({ kind }) => kind === 'amount')) {
      const hasOwnWords = placeByCustom(this.isOfSales ? PAYMENT : PRICE);
      if (this.isOfSales) for (const name in SALE_HEADINGS) placeByCustom(name, SALE_HEADINGS[name]);
      const { auctions } = this.options;
      const hasOwnId = auctions !== 'row' && placeByCustom(COLUMN.auction);
      if (hasOwnWords || hasOwnId) placeByCustom(COLUMN.bidder);
      if (hasOwnWords || hasOwnId || auctions === 'id-and-date') placeByCustom(COLUMN.time);
    }
    const kind = this.layout.otherColumns === 'features' ? 'feature' : 'ignored';
    return headers.map((header, at): Column => {
      const column = columns[at] ?? {
        header,
        kind,
        name: kind === 'feature' ? FEATURE_PREFIX + normalName(header) : '',
      };
      return column.kind === 'auction' && this.options.auctions === 'row'
        ? { header, name: '', kind: 'ignored' }
        : column;
    });
  }

  check({ line, columns }: { line: number; columns: Column[] }): void {
    const headers = columns.map(({ header }) => header);
    const placesOf = placesAmong(headers);
    const found = headers.slice(0, 12).map(shown).join(', ');
    const missing = this.required.find((name) => !columns.some((column) => column.name === name));
    const wantedHeader = [...this.renamed.values()].flat().find((name) => placesOf(name).length === 0);
    if (wantedHeader !== undefined) {
      throw problemAt(line, `no column is headed ${shown(wantedHeader)}; there are ${found}`);
    }
    if (missing) {
      const fix = headers.some((header) => /^[\d.,]+$/.test(header))
        ? `If the file has no header, set the column option to ${missing}=NUMBER, counting the columns from 1`
        : `Head one so, or set the column option to ${missing}=HEADER`;
      throw problemAt(line, `there is no ${missing} column among ${found}. ${fix}`);
    }
    const hasAll = [COLUMN.auction, COLUMN.time].every((name) =>
      columns.some((column) => column.name === name),
    );
    if (this.options.auctions === 'id-and-date' && !hasAll) {
      throw problemAt(
        line,
        `auctions=id-and-date needs auction_id and timestamp. Name them with the column option, among ${found}`,
      );
    }
    const { anyOf } = this.layout;
    if (anyOf && !columns.some(({ name }) => anyOf.includes(name))) {
      const wanted = anyOf.slice(0, 12).map(shown).join(', ');
      throw problemAt(line, `there is no column of values, such as ${wanted}, among ${found}`);
    }
    const absent = this.ignored.find((name) => placesOf(name).length === 0);
    if (absent !== undefined)
      throw problemAt(line, `there is no column ${shown(absent)} to ignore; there are ${found}`);
    if (columns.length > LIMITS.csvColumnsMax)
      throw problemAt(line, `there are more than ${LIMITS.csvColumnsMax} columns`);
    if (columns.filter(({ kind }) => kind === 'feature').length > LIMITS.featuresPerBidMax) {
      throw problemAt(
        line,
        `there are more than ${LIMITS.featuresPerBidMax} features. Leave some out with the ignore option`,
      );
    }
    if (this.layout.allowsRepeats) return;
    const headerOf = new Map<string, string>();
    for (const { name, header, kind, chosenBy } of columns.filter((column) => column.kind !== 'ignored')) {
      if (header.length > LIMITS.idLengthMax)
        throw problemAt(line, `the header ${shown(header)} is too long`);
      const earlier = headerOf.get(name);
      if (earlier !== undefined && !(kind === 'auction' && chosenBy === 'option')) {
        throw problemAt(line, `${shown(earlier)} and ${shown(header)} name the same column. Rename one`);
      }
      headerOf.set(name, header);
    }
  }
}

/** Finds the columns that an option means: those with that header, or else the one with that number. */
function placesAmong(headers: string[]): (wanted: string) => number[] {
  const byName = new Map<string, number[]>();
  headers.forEach((header, at) => addToGroup(byName, normalName(header), at));
  return (wanted) => {
    const isNumber = /^[1-9]\d*$/.test(wanted) && Number(wanted) <= headers.length;
    return byName.get(normalName(wanted)) ?? (isNumber ? [Number(wanted) - 1] : []);
  };
}
