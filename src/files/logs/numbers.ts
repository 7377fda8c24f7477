import { Convention } from './convention.js';

export type DecimalMark = 'point' | 'comma';

/** A number as someone wrote it. */
interface Spelling {
  /** Its value under each decimal mark; NaN where it cannot be read so. */
  point: number;
  comma: number;
  /** A currency, a percent sign or a word beside it. */
  unit: string;
}

const POWERS_OF_TEN = Array.from({ length: 16 }, (_, power) => Number(`1e${power}`));
const SPELLED =
  /^([+-]?) ?([A-Z]{0,2}\p{Sc}|[A-Z]{3}|kr\.?|Fr\.)? ?([+-]?)([.,]?\d(?:[\d.,' ]*[\d.])?)(e[+-]?\d+)?(-?) ?(\D*)$/iu;
const WITH_POINT = /^(\d*|[1-9]\d{0,2}([,' ])(\d{3}\2|\d\d,)*\d{3})(\.\d*)?$/;
const WITH_COMMA = /^(\d*|[1-9]\d{0,2}([.' ])(\d{3}\2)*\d{3})(,\d+)?$/;
const SPELLING_LENGTH_MAX = 400;
const DOUBT = 'could have a decimal mark or a thousands separator';

/** Reads the numbers of one file, and learns its decimal mark from them. */
export class NumberReader {
  /** What stood beside the number last read. */
  unit = '';
  private readonly mark: Convention<DecimalMark>;
  /** The decimal mark that feature columns suggest. It is weaker evidence, since "1,2" may be a list and "1.2" a version. */
  private hint: DecimalMark | undefined;

  constructor(
    given: DecimalMark | undefined,
    private readonly isCommaSeparated: boolean,
  ) {
    this.mark = new Convention('decimal', ['point', 'comma'], given);
  }

  /** NaN for text that is no number. */
  read(text: string): number {
    this.unit = '';
    const plain = this.readPlain(text);
    if (plain !== undefined) return plain;
    const spelling = spell(text);
    if (!spelling) return NaN;
    this.unit = spelling.unit;
    const only = onlyMark(spelling);
    if (only) this.mark.observe(only);
    return spelling[only ?? (spelling.point === spelling.comma ? 'point' : this.settle(text))];
  }

  /** NaN for a feature that is text. A feature is never refused for disagreeing with the file's mark. */
  readFeature(text: string): number {
    const spelling = spell(text);
    if (!spelling || (spelling.unit !== '' && !/^(%|\p{Sc})$/u.test(spelling.unit))) return NaN;
    // Brackets and a closing dash are as likely to be part of a code.
    if (/[(]|-$/.test(text)) return NaN;
    const only = onlyMark(spelling);
    if (only === 'comma' && (this.mark.current ?? (this.isCommaSeparated ? 'point' : only)) !== only)
      return NaN;
    const value = spelling[only ?? (spelling.point === spelling.comma ? 'point' : this.settle(text))];
    return spelling.unit === '%' ? value / 100 : value;
  }

  /** Learns from a cell without reading it. */
  survey(text: string, isFeature: boolean): void {
    if (isFeature && this.hint) return;
    const spelling = /[.,]/.test(text) ? spell(text) : undefined;
    const only = spelling && onlyMark(spelling);
    if (only && !isFeature) this.mark.observe(only);
    else if (only && spelling.unit === '' && (only === 'point' || !this.isCommaSeparated)) this.hint = only;
  }

  get knownMark(): DecimalMark | undefined {
    return this.mark.current ?? this.hint;
  }

  /** Whether `1.234` means here what it means in JSON. */
  get readsPoints(): boolean {
    return (this.mark.current ?? (this.isCommaSeparated ? 'point' : undefined)) === 'point';
  }

  private settle(text: string): DecimalMark {
    // Whoever separates cells with commas and writes £5,100 or $5,100 means thousands.
    const showsPoint = this.isCommaSeparated && /\.|^[£$]/.test(text);
    return this.mark.settle(DOUBT, showsPoint ? 'point' : this.hint);
  }

  /** Digits with at most one mark: nearly every cell. With up to 15 digits, one division rounds correctly. */
  private readPlain(text: string): number | undefined {
    const { length } = text;
    if (length > 15 || length === 0) return undefined;
    let digits = 0;
    let markAt = -1;
    for (let at = 0; at < length; at++) {
      const code = text.charCodeAt(at);
      if (code >= 48 && code <= 57) digits = digits * 10 + (code - 48);
      else if ((code === 46 || code === 44) && markAt < 0 && at > 0 && at < length - 1) markAt = at;
      else return undefined;
    }
    if (markAt < 0) return digits;
    const mark = text[markAt] === '.' ? 'point' : 'comma';
    const decimals = length - 1 - markAt;
    if (decimals !== 3 || markAt > 3 || text[0] === '0') this.mark.observe(mark);
    else if (this.settle(text) !== mark) return digits;
    return digits / POWERS_OF_TEN[decimals];
  }
}

function onlyMark({ point, comma }: Spelling): DecimalMark | undefined {
  if (Number.isNaN(comma)) return 'point';
  return Number.isNaN(point) ? 'comma' : undefined;
}

export function spell(written: string): Spelling | undefined {
  if (written.length > SPELLING_LENGTH_MAX) return undefined;
  const text = written
    .normalize('NFKC')
    .replace(/[−–]/g, '-')
    .replaceAll('’', "'")
    .replace(/\s+/g, ' ')
    .replace(/(\d)[.,]--?(?= |$)/, '$1')
    .replace(/^(\p{Sc}?) ?\((.*)\)$/u, '-$1$2');
  const match = SPELLED.exec(text);
  if (!match) return undefined;
  const [, signBefore, prefix = '', signAfter, digits, exponent = '', trailingSign, suffix] = match;
  const sign = signBefore + signAfter + trailingSign;
  if (sign.length > 1 || (prefix && !isCurrency(prefix))) return undefined;
  const point = WITH_POINT.test(digits) ? Number(sign + digits.replace(/[,' ]/g, '') + exponent) : NaN;
  const comma = WITH_COMMA.test(digits)
    ? Number(sign + digits.replace(/[.' ]/g, '').replace(',', '.') + exponent)
    : NaN;
  if (Number.isNaN(point) && Number.isNaN(comma)) return undefined;
  // No one writes thousands beside an exponent.
  const [readsPoint, readsComma] = [!exponent || !digits.includes(','), !exponent || !digits.includes('.')];
  if (!readsPoint && !readsComma) return undefined;
  return {
    point: readsPoint ? point + 0 : NaN,
    comma: readsComma ? comma + 0 : NaN,
    unit: `${prefix} ${suffix}`.trim(),
  };
}

const CURRENCY_CODES = new Set(Intl.supportedValuesOf('currency'));

export function isCurrency(unit: string): boolean {
  return /^([A-Z]{0,2}\p{Sc}|kr\.?|Fr\.|zł|Kč|Ft)$/u.test(unit)
    ? unit !== '¢'
    : CURRENCY_CODES.has(unit.toUpperCase());
}

/** Whether a code or sign can stand for a currency: `$` does for both USD and CAD. */
export function meansCurrency(unit: string, currency: string): boolean {
  if (CURRENCY_CODES.has(unit.toUpperCase())) return unit.toUpperCase() === currency;
  const signs = (['symbol', 'narrowSymbol'] as const).map(
    (currencyDisplay) =>
      new Intl.NumberFormat('en', { style: 'currency', currency, currencyDisplay })
        .formatToParts(1)
        .find(({ type }) => type === 'currency')!.value,
  );
  const local = currency === 'CHF' ? 'Fr' : currency.slice(0, 2) + signs[1];
  return [...signs, local, currency[0] + signs[1]].includes(unit.replace(/\.$/, ''));
}

const NO_VALUE = /^(|-+|–|—|n\/?a|#n\/a|nan|null|none|\\N)$/i;
const NO_BID =
  /^(no[ -]?(bids?|quote|offer|response)|declined?|did not (bid|quote)|not (bid|bidding|quoted|offered)|n\/?[bq]|dnb|pass(ed)?|withdrawn|cancell?ed)\.?$/i;

/** Whether a cell is empty, or says in words that there is nothing. */
export function holdsNoBid(text: string): boolean {
  return NO_VALUE.test(text) || NO_BID.test(text);
}
