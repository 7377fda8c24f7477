/** A bidder whose name was typed in two ways would set its own price, and count twice against a limit. */
import { getOrCreate } from '../../../core/base/groups.js';
import type { LabelColumn } from '../../../core/samples/table.js';
import { shown } from '../../../files/logs/options.js';

const LEGAL_FORM = / (ltd|plc|llp|llc|inc|corp|co|gmbh|ag|sa|bv)$/;

/** Case, spacing and punctuation are ignored, except within a number such as 1.2. */
export function bidderKey(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/['’]/g, '')
    .replace(/[.,](?!\d)/g, ' ')
    .replaceAll('&', ' and ')
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/ limited$/, ' ltd');
}

/** Gives each bidder its first spelling. Adds a note of those that were joined, and of those that perhaps should be. */
export function oneSpellingEach(column: LabelColumn | undefined, notes: string[]): LabelColumn | undefined {
  if (!column) return undefined;
  const firsts = new Map<string, string>();
  const values = column.values.map((name) => {
    const first = getOrCreate(firsts, bidderKey(name), () => name);
    if (first !== name) notes.push(`${shown(name)} is read as ${shown(first)}.`);
    return first;
  });
  for (const [key, name] of firsts) {
    const bare = LEGAL_FORM.test(key) && firsts.get(key.replace(LEGAL_FORM, ''));
    if (bare)
      notes.push(`${shown(bare)} and ${shown(name)} count as two. If they are one, spell them alike.`);
  }
  return { codes: column.codes, values };
}
