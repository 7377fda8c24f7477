import type { DecimalMark } from './numbers.js';

/** A file whose cells have types, with its header among the rows. */
export interface TypedTable {
  sheet?: string;
  batches: AsyncIterable<Iterable<unknown[]>> | Iterable<Iterable<unknown[]>>;
}

/** A row as one line of CSV, so that a line's number is the row's. */
export function csvLine(row: unknown[], mark: DecimalMark | undefined): string {
  return row
    .map((value) => {
      const text = typeof value === 'number' ? numberText(value, mark) : textOf(value);
      return /[",;|\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""').replace(/[\r\n]+/g, ' ')}"` : text;
    })
    .join(',');
}

/** Spelled so that it has one reading, whatever way the file's text cells write their numbers. */
function numberText(value: number, mark: DecimalMark | undefined): string {
  if (Number.isNaN(value)) return '';
  if (Number.isSafeInteger(value)) return String(value);
  // Digits were lost, and this is how a rounded id is recognised.
  const text = Number.isInteger(value) ? value.toExponential().replace('e', 'E') : String(value);
  const clear = /^-?[1-9]\d{0,2}\.\d{3}$/.test(text) ? `${text}0` : text;
  return mark === 'comma' ? clear.replace('.', ',') : clear;
}

function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  if (value === null || value === undefined) return '';
  if (value instanceof Date) return value.toJSON()?.replace('T00:00:00.000Z', '') ?? 'invalid date';
  if (typeof value === 'bigint') return String(value);
  return JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? String(part) : part));
}

/** Calls back with each field, and those of nested objects as `device.os`. `features` is opened, as the API has it. */
export function eachField(record: object, visit: (name: string, value: unknown) => void, prefix = ''): void {
  for (const name in record) {
    const value: unknown = record[name as keyof object];
    if (isRecord(value)) eachField(value, visit, fieldPrefix(prefix, name));
    else visit(prefix + name, value);
  }
}

export function fieldPrefix(outer: string, name: string): string {
  return outer === '' && name === 'features' ? '' : `${outer}${name}.`;
}

export function isRecord(value: unknown): value is object {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}
