import { Problem, type ProblemBody } from '../../core/base/problem.js';
import { type Totals, TotalsTable } from '../../core/learning/experiments/totals.js';
import { type Connection, Sql } from '../../platform/database/sql.js';
import { placedAuctionOf } from '../journal/auction-records.js';
import { type JournalRecord, KIND, RECORD_SEPARATOR } from '../journal/blocks.js';
import { chargeOf } from '../journal/charge-records.js';
import { Calendar } from '../markets/calendar.js';
import { addExperimentTotals } from './experiment-days.js';
import { type Bidding, PartyTotals } from './party-totals.js';

const READ = { commits: 1_000, bytes: 1024 * 1024 };
/** What is added up in memory grows only with the parties, so this bounds the work that a race can waste. */
const READS_PER_SAVE = 128;

/** A market's commits up to `newest`. */
interface Backlog {
  marketId: number;
  timeZone: string;
  newest: number;
}

/** A commit as it waits to be posted. */
interface Unposted {
  commit: number;
  atMs: number;
  bidders: string | null;
  auctions: string | null;
  charges: string | null;
}

/** A commit stays in `recent_blocks` until it is posted. */
const NEXT_UNPOSTED = `
  SELECT * FROM (
    SELECT u.number::float8 AS commit, (extract(epoch FROM coalesce(a.at, c.at)) * 1000)::float8 AS "atMs", u.bidders,
      a.heads AS auctions, c.heads AS charges,
      sum(coalesce(octet_length(u.bidders), 0) + coalesce(octet_length(a.heads), 0) + coalesce(octet_length(c.heads), 0))
        OVER (ORDER BY u.number ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS ahead
    FROM (SELECT * FROM unposted_commits WHERE market_id = $1 AND number > $2 AND number <= $3 ORDER BY number LIMIT ${READ.commits}) u
    LEFT JOIN LATERAL (SELECT * FROM recent_blocks WHERE (market_id, kind, number) = ($1, ${KIND.auctions}, u.number) LIMIT 1) a ON true
    LEFT JOIN LATERAL (SELECT * FROM recent_blocks WHERE (market_id, kind, number) = ($1, ${KIND.charges}, u.number) LIMIT 1) c ON true
  ) sized WHERE coalesce(ahead, 0) < ${READ.bytes} ORDER BY commit`;

/** A refusal is returned, since a thrown one would reach the other thread as a plain error. */
export async function postOnThread({
  connection,
  ...backlog
}: Backlog & { connection: Connection }): Promise<ProblemBody | void> {
  const sql = new Sql({ ...connection, connections: 1 });
  try {
    await postBacklog(sql, backlog);
  } catch (error) {
    if (error instanceof Problem) return error.toJSON();
    throw error;
  } finally {
    await sql.close();
  }
}

export async function postBacklog(sql: Sql, backlog: Backlog): Promise<void> {
  while (await postSome(sql, backlog));
}

/** It adds up with no transaction open, and saves only if no other replica has posted any of the same commits. */
async function postSome(sql: Sql, { marketId, timeZone, newest }: Backlog): Promise<boolean> {
  const totals = new PartyTotals({ id: marketId, calendar: new Calendar(timeZone) });
  const experiment = new TotalsTable();
  const commits: number[] = [];
  let hasMore = true;
  for (let reads = 0; hasMore && reads < READS_PER_SAVE; reads++) {
    const rows = await sql.query<Unposted>(NEXT_UNPOSTED, [marketId, commits.at(-1) ?? 0, newest]);
    for (const row of rows) {
      add(totals, experiment, row);
      commits.push(row.commit);
    }
    hasMore = rows.length > 0 && commits.at(-1) !== newest;
  }
  if (commits.length === 0) return false;
  const isSaved = await sql.attempt(async (transaction) => {
    await totals.lock(transaction);
    const taken = await transaction.query(
      'DELETE FROM unposted_commits WHERE market_id = $1 AND number = ANY ($2) RETURNING 1',
      [marketId, commits],
    );
    if (taken.length < commits.length) return false;
    await totals.save(transaction);
    await addExperimentTotals(transaction, marketId, experiment.all());
    return true;
  });
  return hasMore || !isSaved;
}

function add(
  totals: PartyTotals,
  experiment: TotalsTable,
  { commit, atMs, bidders, auctions, charges }: Unposted,
): void {
  const recordsIn = (heads: string | null): JournalRecord[] =>
    (heads?.split(RECORD_SEPARATOR) ?? []).map((head, place) => ({
      commit,
      place,
      atMs,
      head,
      body: undefined,
      quotedReserveMicros: null,
    }));
  const entries: (Bidding[] | Totals)[] = JSON.parse(bidders ?? '[]');
  const records = recordsIn(auctions);
  for (const record of records)
    totals.addAuction(placedAuctionOf(record), entries[record.place] as Bidding[]);
  for (const entry of entries.slice(records.length)) experiment.add(entry as Totals);
  for (const record of recordsIn(charges)) totals.addCharge(chargeOf(record));
}
