import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Problem, type ProblemBody } from '../../core/base/problem.js';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { Background, coalesced, forEachDespiteFailures } from '../../platform/runtime/background.js';
import { ThreadPool } from '../../platform/runtime/thread-pool.js';
import { MarketCache } from '../markets/market-cache.js';
import { Market } from '../markets/market.js';
import { postBacklog } from './posting.worker.js';

/** Each round rewrites a row for every bidder that it met, so rounds are few. A report does not wait for the next. */
const INTERVAL_MS = 15_000;
/** Posting more than this would hold up auctions, and goes to another thread. It is a few hundred auctions. */
const INLINE = { commits: 200, bytes: 32 * 1024 };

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
    await forEachDespiteFailures(
      this.markets.all().filter(({ id }) => ids.has(id)),
      (market) => this.catchUp(market),
    );
  }

  private async post(marketId: number, name: string): Promise<void> {
    const [{ newest, bytes, count }] = await this.database.query<{
      newest: number | null;
      bytes: number;
      count: number;
    }>(
      `SELECT (SELECT max(number)::float8 FROM unposted_commits WHERE market_id = $1) AS newest, count(*)::int AS count,
         sum(coalesce(octet_length(bidders), ${INLINE.bytes / 8}))::float8 AS bytes
       FROM (SELECT * FROM unposted_commits WHERE market_id = $1 ORDER BY number LIMIT ${INLINE.commits}) oldest`,
      [marketId],
    );
    if (newest === null) return;
    // The time zone may have changed up to the first of these commits.
    const backlog = { marketId, newest, timeZone: (await this.markets.getFresh(name)).settings.timeZone };
    if (count < INLINE.commits && bytes <= INLINE.bytes) return postBacklog(this.database, backlog);
    const failure = await this.threads.run<ProblemBody | undefined>('postOnThread', {
      ...backlog,
      connection: this.database.connection,
    });
    if (failure) throw new Problem(failure.code, failure.detail);
  }
}
