import { randomUUID } from 'node:crypto';

// Ids in `ext` are often 64-bit numbers, which `JSON.parse` would round. They are carried as bigints.
// Node 20 shows a reviver no source text and has no `JSON.rawJSON`, so they pass through JSON as marked strings.

/** Written out, since V8 then skips ahead through a text that has none. */
const SIXTEEN_DIGITS = new RegExp('\\d'.repeat(16));
const MAY_HOLD_ONE = /[:,[]\s*-?\d{16}/;
/** A pattern for a whole string would overflow the stack on one with many escapes. */
const ESCAPE_QUOTE_OR_NUMBER = /\\["\\]|"|-?\d[\d.eE+-]*/g;
/** Up to 128 bits. */
const LONG_INTEGER = /^-?\d{16,39}$/;
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');

/** `parsed` is what `JSON.parse` made of the text. It is returned as it is, unless that lost digits. */
export function withLongIntegers<Value>(parsed: Value, text: string): Value {
  if (!SIXTEEN_DIGITS.test(text) || !MAY_HOLD_ONE.test(text)) return parsed;
  let isInString = false;
  const marked = text.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') isInString = !isInString;
    const isRounded = !isInString && LONG_INTEGER.test(token) && !Number.isSafeInteger(Number(token));
    return isRounded ? `"${MARK}${token}"` : token;
  });
  if (marked.length === text.length) return parsed;
  return JSON.parse(marked, (_key, value) =>
    typeof value === 'string' && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

export function readJson(text: string): unknown {
  return withLongIntegers(JSON.parse(text), text);
}

export function writeJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    // It holds a bigint. That is rare, and a replacer would slow every other message.
    const marked = JSON.stringify(value, (_key, inner) => (typeof inner === 'bigint' ? MARK + inner : inner));
    return marked.replace(MARKED, '$1');
  }
}
