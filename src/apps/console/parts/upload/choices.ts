/** What a person can say about how to read a file, and how that is put to the service. */
import type { ReadOptions } from '../../../../files/logs/options.js';
import { sentence } from '../../shared/text.js';

/** A read option: its label, and the words for each value. One without values is typed in. */
export interface ReadChoice {
  label: string;
  values?: Record<string, string>;
}

/** What can be chosen for one kind of file. */
export interface Vocabulary {
  /** The words for each column that it may have, by the column's name in the API. */
  columns: Record<string, string>;
  /** By the option's name in the API. */
  options: Record<string, ReadChoice>;
}

export interface Choices {
  /** By the column's place in the file: a name, or `LEFT_OUT`. */
  columns: Record<number, string>;
  options: Record<string, string>;
}

export type ReadQuery = Pick<ReadOptions, 'column' | 'ignore' | 'decimal' | 'dates' | 'encoding' | 'sheet'>;

export const LEFT_OUT = 'ignored';
export const NO_CHOICES: Choices = { columns: {}, options: {} };

export const COMMON_OPTIONS: Vocabulary['options'] = {
  decimal: { label: 'Numbers', values: { point: '1,234.50', comma: '1.234,50' } },
  dates: { label: 'Dates', values: { dmy: 'Day first', mdy: 'Month first' } },
  case: { label: 'Acme and ACME are', values: { keep: 'Two names', ignore: 'One name' } },
  encoding: { label: 'Text encoding' },
  sheet: { label: 'Sheet of a workbook' },
};

/** Only an auction's id can be made of several columns, so any other name leaves the column that had it. */
export function withColumn(choices: Choices, place: number, name: string): Choices {
  const mayRepeat = name === LEFT_OUT || name === 'auction_id';
  const others = Object.entries(choices.columns).filter(([, other]) => mayRepeat || other !== name);
  return { ...choices, columns: { ...Object.fromEntries(others), [place]: name } };
}

export function withOption({ columns, options }: Choices, name: string, value: string): Choices {
  return { columns: name === 'sheet' ? {} : columns, options: { ...options, [name]: value } };
}

export function queryOf({ columns, options }: Choices, headers: string[]): ReadQuery {
  // A first row with amounts in it is no header, and a heading that is empty or repeated names no one column.
  const hasNoHeader = headers.some((header) => /^\W?\d[\d.,]*$/.test(header));
  const nameOf = (place: number): string =>
    hasNoHeader || !headers[place] || headers.filter((header) => header === headers[place]).length > 1
      ? String(place + 1)
      : headers[place];
  const chosen = Object.entries(columns).filter(([, name]) => name);
  return {
    ...Object.fromEntries(Object.entries(options).filter(([, value]) => value)),
    column: chosen.flatMap(([place, name]) => (name === LEFT_OUT ? [] : `${name}=${nameOf(Number(place))}`)),
    ignore: chosen.flatMap(([place, name]) => (name === LEFT_OUT ? nameOf(Number(place)) : [])),
  };
}

/** The service's advice names its options. This names the page's fields in their place. */
export function inPageWords(advice: string, { columns, options }: Vocabulary): string {
  const column = (name: string): string => `“${columns[name] ?? name}”`;
  const option = (whole: string, name: string, rest = ''): string => {
    const { label, values = {} } = options[name] ?? {};
    if (!label) return whole;
    const words = rest.replace(/[\w-]+/g, (word) =>
      Object.hasOwn(values, word) ? `“${values[word]}”` : word,
    );
    return `“${label}”${words}`;
  };
  return sentence(
    advice
      .replace(
        /(?:Head one so, or|If the file has no header,) set the column option to (.+)=(HEADER$|NUMBER.*)/,
        (_, name) => `Choose ${column(name)} for one of the columns below`,
      )
      .replace(
        /the column option to both (\w+)=(.+?) and \w+=(.+?)(?=\. )/,
        (_, name, one, other) => `both ${one} and ${other} to ${column(name)}`,
      )
      .replace(
        /the column option to (\w+)=(.+?)(?=; or| and the \w+ option|$)/g,
        (_, name, header) => `${header === 'HEADER' ? 'their column' : header} to ${column(name)}`,
      )
      .replace(/the ignore option to (.+?)(?=; or|$)/, '$1 to “Leave out”')
      .replace(/ with the (column|ignore) option/, ' below')
      .replace(/the (\w+) option((?: to [\w-]+(?:[^.;]*? or (?:to )?[\w-]+)?)?)/g, option)
      .replace(/\b(no|second) (\w+_\w+)/g, (_, word, name) => `${word} ${column(name)}`),
  );
}
