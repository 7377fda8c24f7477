import type { ProblemDocument } from '../../client/index.js';
import { codeOf } from './api.js';
import { sentence } from './text.js';

/** A refusal that the console itself makes of one field of a form. */
export class FieldError extends Error {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super(message);
  }
}

const PLAIN_WORDS: [RegExp, string][] = [
  [/must (be >=|not be less than)/, 'must be at least'],
  [/must (be <=|not be greater than)/, 'must be at most'],
  [/must be >/, 'must be more than'],
  [/must be </, 'must be less than'],
  [/must be an integer number/, 'must be a whole number'],
  [/must NOT have fewer than 1 \w+|should not be empty/, 'cannot be empty'],
  [/must NOT have duplicate items.*/, 'has the same entry twice'],
  [/must be shorter than or equal to/, 'can have at most'],
  [/must NOT have more than/, 'can have at most'],
  [/must NOT have fewer than/, 'must have at least'],
  [/must match (pattern|format) .*/, 'is not written in the right form'],
];

/** Rewords what the service's validators say. */
function inPlainWords(detail: string): string {
  return PLAIN_WORDS.reduce((text, [jargon, plain]) => text.replace(jargon, plain), detail);
}

export function detailOf(error: unknown): string {
  return inPlainWords((error as Partial<ProblemDocument>).detail ?? (error as Error).message);
}

/** Whether a write may have been made, though it was not confirmed. */
export function isUnanswered(error: unknown): boolean {
  if (!error || error instanceof FieldError) return false;
  return [undefined, 'internal', 'database-unavailable'].includes(codeOf(error));
}

export function messageOf(error: unknown): string {
  if (codeOf(error) || error instanceof FieldError) return sentence(detailOf(error));
  return 'Outcry cannot be reached. Check that it is running, and your connection.';
}
