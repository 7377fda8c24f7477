import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { sum } from '../../core/base/statistics.js';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { Background, coalesced } from '../../platform/runtime/background.js';
import { ThreadPool } from '../../platform/runtime/thread-pool.js';
import { KIND } from '../journal/blocks.js';
import { MarketCache } from '../markets/market-cache.js';
import { Market } from '../markets/market.js';
import { saveTotals } from './party-totals.js';
import { addUp, type Unposted } from './posting.worker.js';

/** Each round rewrites a row for every bidder that it met, so rounds are few. A report does not wait for the next. */
const INTERVAL_MS = 5_000;
const READ = { commits: 1_000, bytes: 2 * 1024 * 1024 };
const READS_PER_SAVE = 4;
/** Adding up more than this would hold up auctions, and goes to another thread. */
const INLINE_BYTES_MAX = 64 * 1024;
const POSTING_LOCK = 0x706f7374;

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

/** Posts commits to the totals by party: in the background, and before anything reads those totals. */
@Injectable()
export class Posting implements OnModuleInit, OnApplicationShutdown {
  private readonly threads = new ThreadPool(new URL('posting.worker.js', import.meta.url));
  private readonly rounds = new Map<number, () => Promise<void>>();

  constructor(
    private readonly database: Database,
    private readonly config: Config,
    private readonly markets: MarketCache,
    private readonly background: Background,
  ) {}

  onModuleInit(): void {
    if (this.config.hasRole('refits'))
      this.background.repeat('posting totals', INTERVAL_MS, () => this.postEveryMarket());
  }

  async onApplicationShutdown(): Promise<void> {
    await this.threads.close();
  }

  /** Resolves once all that was committed before the call is in `party_totals`. */
  catchUp({ id, name }: Market): Promise<void> {
    const round = this.rounds.get(id) ?? coalesced(() => this.post(id, name));
    this.rounds.set(id, round);
    return round();
  }

  /** Resolves once every charge that is dated before the call is committed, on any replica, and posted. */
  async close(market: Market): Promise<void> {
    await this.database.query('SELECT await_commits()');
    await this.catchUp(market);
  }

  private async postEveryMarket(): Promise<void> {
    const rows = await this.database.query<{ id: number }>(
      'SELECT DISTINCT market_id AS id FROM unposted_commits',
    );
    const ids = new Set(rows.map(({ id }) => id));
    for (const market of this.markets.all()) if (ids.has(market.id)) await this.catchUp(market);
  }

  private async post(id: number, name: string): Promise<void> {
    const [{ newest }] = await this.database.query<{ newest: number | null }>(
      'SELECT max(number)::float8 AS newest FROM unposted_commits WHERE market_id = $1',
      [id],
    );
    if (newest === null) return;
    // The time zone may have changed up to the first of these commits.
    const market = await this.markets.getFresh(name);
    while (await this.postSome(market, newest));
  }

  /** It adds up with no transaction open, and saves only if no other replica has posted any of the same commits. */
  private async postSome(market: Market, newest: number): Promise<boolean> {
    const commits: Unposted[] = [];
    let hasMore = true;
    for (let reads = 0; hasMore && reads < READS_PER_SAVE; reads++) {
      const rows = await this.database.query<Unposted>(NEXT_UNPOSTED, [
        market.id,
        commits.at(-1)?.commit ?? 0,
        newest,
      ]);
      commits.push(...rows);
      hasMore = rows.length > 0 && rows[rows.length - 1].commit !== newest;
    }
    if (commits.length === 0) return false;
    const task = { marketId: market.id, timeZone: market.settings.timeZone, commits };
    const bytes = sum(
      commits.map(({ bidders, auctions, charges }) =>
        sum([bidders, auctions, charges].map((text) => text?.length ?? 0)),
      ),
    );
    const statements =
      bytes > INLINE_BYTES_MAX ? await this.threads.run<unknown[][]>('addUp', task) : addUp(task);
    const isSaved = await this.database.attempt(async (transaction) => {
      await transaction.query('SELECT pg_advisory_xact_lock($1, $2)', [POSTING_LOCK, market.id]);
      const taken = await transaction.query(
        'DELETE FROM unposted_commits WHERE market_id = $1 AND number = ANY ($2) RETURNING 1',
        [market.id, commits.map(({ commit }) => commit)],
      );
      if (taken.length < commits.length) return false;
      await saveTotals(transaction, statements);
      return true;
    });
    return hasMore || !isSaved;
  }
}
