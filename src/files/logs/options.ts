import { type Static, Type } from '@sinclair/typebox';
import { Problem } from '../../core/base/problem.js';
import { checkerFor, Closed, OneOf } from '../../core/base/schema.js';

export const Repeatable = (description: string): ReturnType<typeof Type.Unsafe<string | string[]>> =>
  Type.Unsafe<string | string[]>({ type: ['string', 'array'], items: { type: 'string' }, description });

/** For the query of a route that takes a file. */
export const DryRun = Type.Optional(
  OneOf(['true', 'false'], { description: 'Answer as an upload would, and change nothing.' }),
);

/** How to read a file that cannot say so itself. The same names serve as query parameters and as flags. */
export const READ_OPTION_FIELDS = {
  column: Type.Optional(
    Repeatable('NAME=HEADER reads the column with that header, or that number, as NAME. Can be repeated.'),
  ),
  ignore: Type.Optional(Repeatable('The header or number of a column to leave out. Can be repeated.')),
  decimal: Type.Optional(
    OneOf(['point', 'comma'], { description: 'The decimal mark, if 1.234 or 1,234 leaves it in doubt.' }),
  ),
  dates: Type.Optional(
    OneOf(['dmy', 'mdy'], { description: 'Day or month first, if 01/02/2024 leaves it in doubt.' }),
  ),
  encoding: Type.Optional(
    Type.String({ description: 'Such as windows-1251, if it is not UTF-8, UTF-16 or Windows-1252.' }),
  ),
  sheet: Type.Optional(Type.String({ description: "The name or number of a workbook's sheet." })),
  auctions: Type.Optional(
    OneOf(['id', 'id-and-date', 'row'], {
      description: 'What makes one auction, if the rows leave it in doubt.',
    }),
  ),
  prices: Type.Optional(
    OneOf(['bids', 'paid'], {
      description: 'Whether prices are bids, or what was paid for each lot of an ascending sale.',
    }),
  ),
  case: Type.Optional(
    OneOf(['keep', 'ignore'], { description: 'Whether Acme and ACME are two names, the default, or one.' }),
  ),
};

const ReadOptionsSchema = Closed(READ_OPTION_FIELDS);

export type ReadOptions = Static<typeof ReadOptionsSchema> & {
  /** The ISO 4217 code that amounts must be in, if they name one. */
  currency?: string;
  /** No row may be dated much later than this. */
  nowMs?: number;
  /** For a sender who is not trusted with the memory that other formats take. */
  takesOnlyCsv?: boolean;
};

/** Types the query of a route that takes a file. */
export const checkReadOptions = checkerFor(ReadOptionsSchema);

/** Line 0 is the header of a format that has none among its rows. */
export function problemAt(line: number, detail: string): Problem {
  return new Problem('invalid-file', line > 0 ? `line ${line}: ${detail}` : detail);
}

/** Shows a piece of a user's file in a message: short, and with control characters escaped. */
export function shown(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}
