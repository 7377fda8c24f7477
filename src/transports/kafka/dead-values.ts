// A user's id is never published, and a message that was refused may hold one in any shape.
import { parseSmallJson, SMALL_JSON_BYTES } from '../../platform/http/json.js';
import { asObject } from '../../platform/runtime/validated.js';

const VALUE_BYTES_MAX = 100_000;
/** After any of these a user may be named: the word itself, an escape that could spell it, or another encoding than text. */
const MAY_NAME_USER = /user|\\u00[4-7]|[^\P{Cc}\t\n\r]/iu;
/** A field for a user, in JSON that was encoded twice. */
const ENCODED_USER = /user\w*\\*["']\s*:/i;

/** What a dead letter repeats of a message. */
export function deadValueOf(message: Buffer): string {
  const start = message.toString('utf8', 0, VALUE_BYTES_MAX);
  const doubtfulFrom = start.search(MAY_NAME_USER);
  if (doubtfulFrom < 0) return start;
  if (message.length > SMALL_JSON_BYTES) return start.slice(0, doubtfulFrom);
  try {
    const json = jsonWithoutUsers(asObject(parseSmallJson(message).value));
    return Buffer.from(json).toString('utf8', 0, VALUE_BYTES_MAX);
  } catch {
    // Nothing says where an id ends in a message that cannot be read.
    return start.slice(0, doubtfulFrom);
  }
}

/** A misspelt field, such as `userId`, is a likely reason for the refusal. Features are stored anyway, and stay. */
function jsonWithoutUsers(body: object): string {
  const features = new Set<unknown>();
  return JSON.stringify(body, function (this: unknown, field: string, value: unknown) {
    if (field === 'features') features.add(value);
    if (features.has(this)) return value;
    return /user/i.test(field) || (typeof value === 'string' && ENCODED_USER.test(value)) ? null : value;
  });
}
