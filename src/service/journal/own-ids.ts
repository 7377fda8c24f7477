// Each publisher has ids of its own. An auction keeps the id that it was sent with, unless another publisher has used it.
import { hmac } from '../../core/base/hmac.js';
import type { Queries } from '../../platform/database/sql.js';
import type { MarketRow } from '../markets/market.js';
import type { Position } from './blocks.js';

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

/** An auction that is stored under `ownId`, because the one at this position had its id. */
export interface Namesake extends Position {
  ownId: string;
}

export async function storeNamesakes(sql: Queries, namesakes: Namesake[]): Promise<void> {
  if (namesakes.length === 0) return;
  await sql.query(
    `INSERT INTO namesakes SELECT * FROM unnest($1::bigint[], $2::int[], $3::text[]) ORDER BY 1, 2, 3 ON CONFLICT DO NOTHING`,
    [
      namesakes.map(({ commit }) => commit),
      namesakes.map(({ place }) => place),
      namesakes.map(({ ownId }) => JSON.stringify(ownId)),
    ],
  );
}

/** The ids of each auction's namesakes. */
export async function namesakesOf(sql: Queries, auctions: Position[]): Promise<string[][]> {
  if (auctions.length === 0) return [];
  const rows = await sql.query<{ ids: string[] }>(
    `SELECT ARRAY(SELECT own_id FROM namesakes WHERE (commit, place) = (c, p)) AS ids
     FROM unnest($1::bigint[], $2::int[]) WITH ORDINALITY a (c, p, at) ORDER BY at`,
    [auctions.map(({ commit }) => commit), auctions.map(({ place }) => place)],
  );
  return rows.map(({ ids }) => ids.map((id) => JSON.parse(id)));
}
