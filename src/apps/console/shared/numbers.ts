export type Unit = 'money' | 'percent' | 'whole' | 'number';

/** A percent's bounds are shares, as its value is. */
export interface NumberRules {
  unit?: Unit;
  currency?: string;
  /** Such as "days". It may be typed after the number. */
  suffix?: string;
  min?: number;
  above?: number;
  max?: number;
}

/** The value is null for an empty field, and NaN beside a problem. */
export interface Reading {
  value: number | null;
  problem?: string;
}

/** Money is stored in millionths. */
const MONEY_DECIMALS_MAX = 6;

/** Ways to write a number, each with its whole part and its decimals. The first that fits is taken. */
const SPELLINGS = [
  /^(\d*)(?:\.(\d*))?$/,
  /^([1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?$/,
  /^(\d*),(\d*)$/,
  /^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d*))?$/,
  /^([1-9]\d{0,2}(?:[\s'’]\d{3})+)(?:[.,](\d*))?$/,
];

/** The console writes English, so a reader whose own decimal mark is a comma could mean these either way. */
const TWO_MEANINGS = /^([1-9]\d{0,2})(?:,(\d{3})|\.(\d\d0))$/;

function currencySymbol(currency: string): string {
  const style = new Intl.NumberFormat('en', { style: 'currency', currency, currencyDisplay: 'narrowSymbol' });
  return style.formatToParts(0).find(({ type }) => type === 'currency')!.value;
}

/** What is written beside the number. */
export function markOf({ unit, currency, suffix }: NumberRules): string | undefined {
  return unit === 'percent' ? '%' : (suffix ?? (unit === 'money' ? currency : undefined));
}

/** A value as a field shows it. It has no separators, so that it reads the same to everybody. */
export function writeNumber(value: number, unit?: Unit): string {
  const digits = { useGrouping: false, maximumSignificantDigits: 17 };
  const style = unit === 'percent' ? 'percent' : 'decimal';
  return value.toLocaleString('en', { ...digits, style }).replace('%', '');
}

export function readNumber(typed: string, rules: NumberRules, locale: string): Reading {
  if (typed.trim() === '') return { value: null };
  const [, sign, digits] = /^([-−+]?)\s*(.*)$/s.exec(withoutMarks(typed, rules))!;
  const unclear = (1.5).toLocaleString(locale).includes(',') && TWO_MEANINGS.exec(digits);
  if (unclear) {
    const [whole, rest] = [unclear[1], unclear[2] ?? unclear[3]];
    return refused(`Write ${whole}${rest} or ${Number(`${whole}.${rest}`)}, whichever you mean.`);
  }
  const parts = /\d/.test(digits) && SPELLINGS.map((spelling) => spelling.exec(digits)).find(Boolean);
  if (!parts) return refused(`Type a number, such as ${rules.unit === 'whole' ? '12' : '12.5'}.`);
  const decimals = (parts[2] ?? '').replace(/0+$/, '');
  // Moving the decimal point in text keeps 7% from becoming 0.07000000000000001.
  const size = Number(`0${parts[1].replace(/\D/g, '')}.${decimals}e${rules.unit === 'percent' ? -2 : 0}`);
  const value = size > 0 && /[-−]/.test(sign) ? -size : size;
  const problem = problemOf(value, decimals.length, rules);
  return problem ? refused(problem) : { value };
}

function refused(problem: string): Reading {
  return { value: NaN, problem };
}

function withoutMarks(typed: string, rules: NumberRules): string {
  const marks = [markOf(rules), rules.unit === 'money' && rules.currency && currencySymbol(rules.currency)];
  let text = typed.normalize('NFKC').trim().toLowerCase();
  for (const mark of marks.filter((word) => typeof word === 'string').map((word) => word.toLowerCase())) {
    if (text.endsWith(mark)) text = text.slice(0, -mark.length).trim();
    else if (text.replace(/^[-−+]/, '').startsWith(mark)) text = text.replace(mark, '').trim();
  }
  return text;
}

function problemOf(value: number, decimals: number, rules: NumberRules): string | undefined {
  const { unit, above, min = above ?? 0, max = Infinity } = rules;
  const shown = (bound: number): string => withMark(bound, rules);
  if (unit === 'whole' && decimals > 0) return 'Must be a whole number.';
  if (above !== undefined && value <= above) return `Must be more than ${shown(above)}.`;
  if (value < min) return min === 0 ? 'Cannot be negative.' : `Must be at least ${shown(min)}.`;
  if (value > max) return `Must be at most ${shown(max)}.`;
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) return 'That number is too large.';
  if (unit === 'money' && decimals > MONEY_DECIMALS_MAX)
    return `Can have at most ${MONEY_DECIMALS_MAX} decimal places.`;
  return undefined;
}

/** A value in a sentence, such as "100%" or "3,650 days". */
export function withMark(value: number, rules: NumberRules): string {
  const style = rules.unit === 'percent' ? 'percent' : 'decimal';
  const number = value.toLocaleString('en', { style, maximumSignificantDigits: 17 });
  const mark = value === 1 ? markOf(rules)?.replace(/(?<=\w{3})s$/, '') : markOf(rules);
  return style === 'percent' ? number : [number, mark].join(' ').trim();
}
