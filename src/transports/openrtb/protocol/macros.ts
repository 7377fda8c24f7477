import { LIMITS } from '../../../core/base/limits.js';

const NAMES = [
  'ID',
  'BID_ID',
  'IMP_ID',
  'SEAT_ID',
  'AD_ID',
  'PRICE',
  'CURRENCY',
  'MBR',
  'LOSS',
  'MIN_TO_WIN',
  'MULTIPLIER',
  'IMP_TS',
  'DISCOUNT_PCT',
  'DISCOUNT_CPM',
] as const;

/** By name, less the prefix `AUCTION_`. */
export type MacroValues = Partial<Record<(typeof NAMES)[number], string | number>>;

/** Bidders that build their URLs with a library send the braces percent-encoded. */
const MACRO = new RegExp(
  `(?:\\$|%24)(?:\\{|%7[Bb])AUCTION_(${NAMES.join('|')})((?::|%3[Aa])B64)?(?:\\}|%7[Dd])`,
  'g',
);

/** Fills the standard macros in a URL or in markup. One without a value becomes empty. */
export function fillMacros(
  text: string,
  values: MacroValues,
  room: { characters: number } = { characters: LIMITS.macroCharactersMax },
): string {
  return text.replace(MACRO, (_macro, name: keyof MacroValues, base64?: string) => {
    const value = String(values[name] ?? '');
    room.characters -= value.length;
    if (room.characters < 0) return '';
    return base64
      ? escapeText(Buffer.from(value).toString('base64')).replaceAll('%3D', '=')
      : escapeText(value);
  });
}

/** Fills them in every text of markup that is JSON, such as `adm_native`. */
export function fillMacrosWithin(
  markup: unknown,
  values: MacroValues,
  room: { characters: number } = { characters: LIMITS.macroCharactersMax },
): unknown {
  if (typeof markup === 'string') return fillMacros(markup, values, room);
  if (typeof markup !== 'object' || markup === null) return markup;
  const fill = (inner: unknown): unknown => fillMacrosWithin(inner, values, room);
  return Array.isArray(markup)
    ? markup.map(fill)
    : Object.fromEntries(Object.entries(markup).map(([name, inner]) => [name, fill(inner)]));
}

/** Keeps an id from ending the query, attribute or script that it stands in. */
function escapeText(value: string): string {
  if (/^[\d.]*$/.test(value)) return value;
  return value.replace(/[^\w.~:-]+/g, (run) =>
    Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}
