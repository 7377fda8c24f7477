import { isUtf8 } from 'node:buffer';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/** V8 quotes the text around a fault. It may hold a user's id, and a reason can be logged or published. */
const EXCERPT = /(^|, )(\.\.\.)?".*is not valid JSON$/s;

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

/** Reads a body or a Kafka message, within the limits on size and nesting. */
export function parseJson(bytes: Buffer): ParsedJson {
  if (bytes.length > LIMITS.jsonBodyBytesMax) throw tooLargeJson();
  if (!isUtf8(bytes)) throw new Problem('invalid-input', 'the body is not UTF-8');
  const entryBounds = scan(bytes);
  try {
    return { value: JSON.parse(bytes.toString()), bytes, entryBounds };
  } catch (error) {
    const fault = (error as Error).message.replace(EXCERPT, '');
    throw new Problem('invalid-input', `the body is not JSON${fault && `: ${fault}`}`);
  }
}

export function tooLargeJson(): Problem {
  return new Problem('too-large', `the body is over ${LIMITS.jsonBodyBytesMax} bytes`);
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
      if (depth > LIMITS.jsonDepthMax) {
        throw new Problem('too-large', `the body is nested more than ${LIMITS.jsonDepthMax} deep`);
      }
    } else if ((byte === CLOSE_LIST || byte === CLOSE_OBJECT) && depth-- === 2) {
      bounds.push(at);
    }
  }
  return bounds;
}
