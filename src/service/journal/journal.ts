// Reads a market's blocks. One statement always covers both tables, so that packing never hides a record.

import type { Queries } from '../../platform/database/sql.js';
import {
  type BlockRow,
  comparePositions,
  type JournalRecord,
  type Kind,
  partyHash,
  type Position,
  recordsOf,
} from './blocks.js';

/** Commits take their number and their time a moment apart, so the two orders differ by far less than this. */
const CLOCK_SKEW_MS = 60_000;
const PAGE = { blocks: 200, bytes: 2 * 1024 * 1024 };
/** A search by party passes over no more packed blocks than this in one statement. */
const BLOCKS_SIFTED = 2_000;
const PAST_EVERY_PLACE = 2 ** 31;
const COMMITS_PER_READ = 16;

export interface Search {
  marketId: number;
  kind: Kind;
  withBodies?: boolean;
  fromMs?: number;
  /** Up to, and not including. */
  toMs?: number;
  /** Bidders or publishers. It passes over blocks that have none of them, and the caller must still check each record. */
  parties?: readonly string[];
  isNewestFirst?: boolean;
  /** It goes on from the record next to this one. */
  after?: Position;
  /** It passes over later commits. */
  lastCommit?: number;
}

const millisecondsOf = (column: string): string => `(extract(epoch FROM ${column}) * 1000)::float8`;

/** Both tables as one list of `BlockRow`s. `$3` says whether bodies are wanted. */
function blocksWhere(recent: string, packed: string): string {
  return `
    (SELECT false AS "isPacked", number::float8 AS number, number::float8 AS "firstNumber", ${millisecondsOf('at')} AS "atMs", heads,
       CASE WHEN $3 THEN bodies END AS bodies, quoted_reserves::float8[] AS "quotedReserves",
       NULL::bytea AS "packedHeads", NULL::bytea AS "packedBodies",
       octet_length(heads) + CASE WHEN $3 THEN coalesce(octet_length(bodies), 0) ELSE 0 END AS bytes
     FROM recent_blocks b WHERE market_id = $1 AND kind = $2 AND ${recent})
    UNION ALL
    (SELECT true, number, first_number, NULL, NULL, NULL, NULL, heads, CASE WHEN $3 THEN bodies END, unpacked_bytes
     FROM packed_blocks b WHERE market_id = $1 AND kind = $2 AND ${packed})`;
}

/** The packed block that would hold a commit. */
const packedBlockOf = (commit: string): string =>
  `(SELECT min(number) FROM packed_blocks WHERE market_id = $1 AND kind = $2 AND number >= ${commit})`;

function pageQuery(order: 'ASC' | 'DESC'): string {
  // Shown the limit, a planner with stale statistics would sort all of a market's blocks for each page.
  const firstFew = `ORDER BY b.number ${order} LIMIT (SELECT ${PAGE.blocks})`;
  const blocks = blocksWhere(
    `number BETWEEN $4 AND $5 ${firstFew}`,
    `number BETWEEN $4 AND coalesce(${packedBlockOf('$5')}, $5) AND first_number <= $5 AND ($6::int[] IS NULL OR parties && $6) ${firstFew}`,
  );
  return `
    SELECT * FROM (
      SELECT *, sum(bytes) OVER (ORDER BY number ${order}) - bytes AS ahead FROM (${blocks} ORDER BY number ${order} LIMIT ${PAGE.blocks}) page
    ) sized WHERE ahead < ${PAGE.bytes} ORDER BY number ${order}`;
}

const NEXT_PAGE = { ASC: pageQuery('ASC'), DESC: pageQuery('DESC') };

/** The far end of the packed block that is `BLOCKS_SIFTED` into the commits from `$3` to `$4`, if there are so many. */
function siftedEndQuery(order: 'ASC' | 'DESC'): string {
  return `
    SELECT ${order === 'ASC' ? 'number' : 'first_number'}::float8 AS commit FROM packed_blocks b
    WHERE market_id = $1 AND kind = $2 AND number BETWEEN $3 AND $4 ORDER BY b.number ${order} OFFSET (SELECT ${BLOCKS_SIFTED}) LIMIT 1`;
}

/** Each block is looked up alone. Given `number = ANY`, a planner with stale statistics reads all of a market's blocks. */
const BY_COMMIT = `
  SELECT block.* FROM (
    SELECT c, false FROM unnest($4::bigint[]) c UNION SELECT ${packedBlockOf('c')}, true FROM unnest($4::bigint[]) c
  ) wanted (commit, is_packed),
  LATERAL (${blocksWhere('NOT is_packed AND number = commit LIMIT 1', 'is_packed AND number = commit LIMIT 1')}) block
  ORDER BY is_packed, commit`;

/** The last commit that is surely before `$3`, and the first that is surely after `$4`. */
const COMMITS_AROUND = `
  SELECT greatest(
      (SELECT number FROM recent_blocks WHERE 2 * market_id + kind = 2 * $1 + $2 AND at < $3 ORDER BY at DESC, number DESC LIMIT 1),
      (SELECT number FROM packed_blocks WHERE 2 * market_id + kind = 2 * $1 + $2 AND last_at < $3 ORDER BY last_at DESC, number DESC LIMIT 1)
    )::float8 AS before,
    least(
      (SELECT number FROM recent_blocks WHERE 2 * market_id + kind = 2 * $1 + $2 AND at > $4 ORDER BY at, number LIMIT 1),
      (SELECT number FROM packed_blocks WHERE 2 * market_id + kind = 2 * $1 + $2 AND last_at > $4 ORDER BY last_at, number LIMIT 1)
    )::float8 AS after`;

export interface ScannedBlock {
  /** Those that are in the period and past `after`, in the order of the search. There may be none. */
  records: JournalRecord[];
  /** A later search that starts after this goes on with the next block. */
  end: Position;
}

/** Goes through a period one block at a time, in flat memory and with no transaction open. */
export async function* scanJournal(sql: Queries, search: Search): AsyncGenerator<ScannedBlock> {
  const {
    marketId,
    kind,
    withBodies = false,
    fromMs = -Infinity,
    toMs = Infinity,
    isNewestFirst,
    after,
  } = search;
  let [low, high] = await commitRange(sql, search);
  high = Math.min(high, search.lastCommit ?? high);
  if (after && isNewestFirst) high = Math.min(high, after.commit);
  else if (after) low = Math.max(low, after.commit);
  const order = isNewestFirst ? 'DESC' : 'ASC';
  const direction = isNewestFirst ? -1 : 1;
  const isWanted = (record: JournalRecord): boolean =>
    record.atMs >= fromMs &&
    record.atMs < toMs &&
    record.commit >= low &&
    record.commit <= high &&
    (!after || direction * comparePositions(record, after) > 0);

  while (low <= high) {
    const [edge] = search.parties
      ? await sql.query<{ commit: number }>(siftedEndQuery(order), [marketId, kind, low, high])
      : [];
    const range = isNewestFirst ? [Math.max(low, edge?.commit ?? low), high] : [low, edge?.commit ?? high];
    const values = [marketId, kind, withBodies, ...range, search.parties?.map(partyHash)];
    const blocks = await sql.query<BlockRow>(NEXT_PAGE[order], values);
    if (blocks.length === 0) {
      if (!edge) return;
      yield { records: [], end: { commit: edge.commit, place: isNewestFirst ? 0 : PAST_EVERY_PLACE } };
      if (isNewestFirst) high = edge.commit - 1;
      else low = edge.commit + 1;
    }
    for (const block of blocks) {
      const all = await recordsOf(block);
      if (isNewestFirst) all.reverse();
      const { commit, place } = all[all.length - 1];
      yield { records: all.filter(isWanted), end: { commit, place } };
      if (isNewestFirst) high = block.firstNumber - 1;
      else low = block.number + 1;
    }
  }
}

/** The first and the last commit that may be in a search's period. */
export async function commitRange(
  sql: Queries,
  { marketId, kind, fromMs, toMs }: Search,
): Promise<[number, number]> {
  if (fromMs === undefined && toMs === undefined) return [0, Number.MAX_SAFE_INTEGER];
  const [{ before, after }] = await sql.query<{ before: number | null; after: number | null }>(
    COMMITS_AROUND,
    [
      marketId,
      kind,
      fromMs === undefined ? '-infinity' : new Date(fromMs - CLOCK_SKEW_MS),
      toMs === undefined ? 'infinity' : new Date(toMs + CLOCK_SKEW_MS),
    ],
  );
  return [(before ?? 0) + 1, after ?? Number.MAX_SAFE_INTEGER];
}

/** The records of each block that holds any of these commits. A packed block brings other commits with it. */
export async function* readCommits(
  sql: Queries,
  marketId: number,
  kind: Kind,
  commits: number[],
  withBodies: boolean,
): AsyncGenerator<JournalRecord[]> {
  let unread = [...new Set(commits)].sort((one, other) => one - other);
  const perRead = withBodies ? COMMITS_PER_READ : 16 * COMMITS_PER_READ;
  while (unread.length > 0) {
    const asked = unread.slice(0, perRead);
    const blocks = await sql.query<BlockRow>(BY_COMMIT, [marketId, kind, withBodies, asked]);
    const held = blocks.filter(({ firstNumber, number }) =>
      asked.some((commit) => commit >= firstNumber && commit <= number),
    );
    for (const block of held) yield await recordsOf(block);
    const readUpTo = Math.max(asked[asked.length - 1], ...held.map(({ number }) => number));
    unread = unread.filter((commit) => commit > readUpTo);
  }
}
