// Each publisher has ids of its own. An auction keeps the id that it was sent with, unless another publisher has used it.
import { hmac } from '../../core/base/hmac.js';
import type { MarketRow } from '../markets/market.js';

/** These leave room for the suffix within the longest id, even if each takes two UTF-16 units. */
const KEPT_CHARACTERS = 120;
const SUFFIX_LENGTH = 12;

/** What a publisher's auction is stored as if its id is another's. Nobody can work it out, and so take it first. */
export function ownIdOf(
  { secret }: Pick<MarketRow, 'secret'>,
  publisher: string | undefined,
  id: string,
): string {
  const suffix = hmac(secret, `own id ${JSON.stringify([publisher, id])}`).slice(0, SUFFIX_LENGTH);
  return `${Array.from(id).slice(0, KEPT_CHARACTERS).join('')}~${suffix}`;
}

/** The ids under which any of these publishers may have an auction that it knows by this id, best first. */
export function idsKnownAs(
  market: Pick<MarketRow, 'secret'>,
  id: string,
  publishers: Iterable<string> = [],
): string[] {
  return [id, ...Array.from(publishers, (publisher) => ownIdOf(market, publisher, id))];
}
