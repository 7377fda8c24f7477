import { LIMITS } from '../../../core/base/limits.js';

/** The header with which a request creates something, and never replaces it. */
export const ONLY_NEW = { 'if-none-match': '*' };

/** What is wrong with the name of a partner, a sale or an autobidder. */
export function nameProblem(name: string): string | false {
  if (name.trim().length > LIMITS.nameLengthMax)
    return `Can have at most ${LIMITS.nameLengthMax} characters.`;
  return (
    !/^[A-Za-z0-9][\w.-]*$/.test(name.trim()) &&
    'Use letters, digits, dots and dashes, with no spaces, and begin with a letter or a digit.'
  );
}

/** What is wrong with a name that may be any text, but goes into a route's path. */
export function idProblem(id: string): string | false {
  if (id.trim().length > LIMITS.idLengthMax) return `Can have at most ${LIMITS.idLengthMax} characters.`;
  return /^\.\.?$/.test(id.trim()) && 'Cannot be only dots.';
}

export function matches(search: string, ...texts: (string | undefined)[]): boolean {
  return texts.some((text) => text?.toLowerCase().includes(search.trim().toLowerCase()));
}
