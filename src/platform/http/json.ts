import { isUtf8 } from 'node:buffer';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import type { Awaitable } from '../runtime/awaitable.js';
import { tooDeep } from './json-outline.js';
import { type JsonSize, tooManyBytes } from './json-sizes.js';
import { parseInTurns } from './large-json.js';

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/** V8 quotes the text around a fault. It may hold a user's id, and a reason can be logged or published. */
const EXCERPT = /(^|, )(\.\.\.)?".*is not valid JSON$/s;

/** Up to here a body is parsed in one go, which is quicker. */
export const SMALL_JSON_BYTES = 256 * 1024;

export const JSON_TYPE = 'application/json; charset=utf-8';

export interface JsonSource {
  /** As it arrived. An auction is stored as these bytes, which saves writing it out again. */
  bytes: Buffer;
  /** In `{"name": [a, b]}`, the offsets of the bracket or comma on each side of every entry. */
  entryBounds: number[];
}

export interface ParsedJson extends JsonSource {
  value: unknown;
}

/** Reads a body or a Kafka message, within the limits on size and nesting. A large one is read in turns. */
export function parseJson(bytes: Buffer, size: JsonSize): Awaitable<ParsedJson> {
  if (bytes.length > size.bytes) throw tooManyBytes(size);
  // A value takes two bytes or more, so those of a small body need no counting.
  if (bytes.length <= Math.min(SMALL_JSON_BYTES, 2 * size.values)) return parseSmallJson(bytes);
  checkUtf8(bytes);
  return parseInTurns(bytes, size).then((parsed) => ({ ...parsed, bytes }));
}

export function parseSmallJson(bytes: Buffer): ParsedJson {
  checkUtf8(bytes);
  const entryBounds = scan(bytes);
  try {
    return { value: JSON.parse(bytes.toString()), bytes, entryBounds };
  } catch (error) {
    const fault = (error as Error).message.replace(EXCERPT, '');
    throw new Problem('invalid-input', `the body is not JSON${fault && `: ${fault}`}`);
  }
}

function checkUtf8(bytes: Buffer): void {
  if (!isUtf8(bytes)) throw new Problem('invalid-input', 'the body is not UTF-8');
}

/** Checks the nesting, and finds the entries of the last list just below the top. */
function scan(bytes: Buffer): number[] {
  let bounds: number[] = [];
  let depth = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === COMMA) {
      if (depth === 2) bounds.push(at);
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if (++depth === 2) bounds = [at];
      if (depth > LIMITS.jsonDepthMax) throw tooDeep();
    } else if ((byte === CLOSE_LIST || byte === CLOSE_OBJECT) && depth-- === 2) {
      bounds.push(at);
    }
  }
  return bounds;
}
