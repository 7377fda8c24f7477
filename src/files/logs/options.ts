import { type Static, Type } from '@sinclair/typebox';
import { Problem } from '../../core/base/problem.js';
import { checkerFor, Closed, OneOf } from '../../core/base/schema.js';

const Repeatable = (description: string): ReturnType<typeof Type.Unsafe<string | string[]>> =>
  Type.Unsafe<string | string[]>({ type: ['string', 'array'], items: { type: 'string' }, description });

/** How to read a file that cannot say so itself. The same names serve as query parameters and as flags. */
export const READ_OPTION_FIELDS = {
  column: Type.Optional(Repeatable('NAME=HEADER reads the column headed HEADER as NAME. Can be repeated.')),
  ignore: Type.Optional(Repeatable('The header of a column to leave out. Can be repeated.')),
  decimal: Type.Optional(
    OneOf(['point', 'comma'], { description: 'The decimal mark, if 1.234 or 1,234 leaves it in doubt.' }),
  ),
  dates: Type.Optional(
    OneOf(['dmy', 'mdy'], { description: 'Day or month first, if 01/02/2024 leaves it in doubt.' }),
  ),
  encoding: Type.Optional(
    Type.String({ description: 'Such as windows-1251, if it is not UTF-8, UTF-16 or Windows-1252.' }),
  ),
};

const ReadOptionsSchema = Closed(READ_OPTION_FIELDS);

export type ReadOptions = Static<typeof ReadOptionsSchema> & {
  /** The ISO 4217 code that amounts must be in, if they name one. */
  currency?: string;
};

/** Types the query of a route that takes CSV. */
export const checkReadOptions = checkerFor(ReadOptionsSchema);

export function problemAt(line: number, detail: string): Problem {
  return new Problem('invalid-file', `line ${line}: ${detail}`);
}

/** Shows a piece of a user's file in a message: short, and with control characters escaped. */
export function shown(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}
