// Markup and notice URLs may echo personal data. They are stored with their auction, but outside the journal and for a time.
import { hexInt8Array, int4Array, int8Array, textArray } from '../../platform/database/binary-arrays.js';
import type { FunctionCall } from '../../platform/database/sql.js';

/** The `part` of the answer that a retry gets. */
export const ANSWER_PART = -1;

export interface KeptPart {
  /** `ANSWER_PART`, or the place of the winner whose billing notice it is. */
  part: number;
  /** On the market's clock. */
  expiresAtMs: number;
  content: string;
}

export interface PlacedPart {
  marketId: number;
  /** Its auction's key, and that one's place in the commit. */
  key: string;
  place: number;
  kept: KeptPart;
}

export function keepingOf(parts: PlacedPart[]): FunctionCall | undefined {
  if (parts.length === 0) return undefined;
  const values = {
    market_ids: int4Array(parts, ({ marketId }) => marketId),
    keys: hexInt8Array(parts.map(({ key }) => key)),
    places: int4Array(parts, ({ place }) => place),
    parts: int4Array(parts, ({ kept }) => kept.part),
    expiries_ms: int8Array(parts, ({ kept }) => BigInt(kept.expiresAtMs)),
    contents: textArray(parts, ({ kept }) => kept.content),
  };
  return { name: 'keep_parts', values };
}
