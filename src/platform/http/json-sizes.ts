import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';

export interface JsonSize {
  /** Also once decompressed. */
  bytes: number;
  /** Lists, objects and all that they hold. Time and memory grow with these more than with bytes. */
  values: number;
  /** The size of each entry of the body's lists, where those are dealt with one at a time. */
  entry?: JsonSize;
}

const auction = { bytes: LIMITS.auctionBytesMax, values: LIMITS.auctionValuesMax };

/** A route takes the smallest that fits its job. */
export const JSON_SIZES = {
  usual: { bytes: LIMITS.jsonBodyBytesMax, values: LIMITS.jsonValuesMax },
  bidRequest: { bytes: LIMITS.bidRequestBytesMax, values: LIMITS.jsonValuesMax },
  auction,
  bulk: { bytes: LIMITS.bulkBytesMax, values: LIMITS.bulkValuesMax, entry: auction },
} satisfies Record<string, JsonSize>;

export function tooManyBytes({ bytes }: JsonSize, what = 'the body'): Problem {
  return new Problem('too-large', `${what} is over ${bytes} bytes`);
}

export function tooManyValues({ values }: JsonSize, what = 'the body'): Problem {
  return new Problem('too-large', `${what} holds more than ${values} values`);
}
