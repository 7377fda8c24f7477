import { Injectable } from '@nestjs/common';
import { Problem } from '../../core/base/problem.js';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { Background, forEachDespiteFailures } from '../../platform/runtime/background.js';
import { MarketCache } from './market-cache.js';
import { Market } from './market.js';

const POLL_INTERVAL_MS = 500;
const RETRY_INTERVAL_MS = 5_000;
/** Sales close first. The model in service is judged before a refit replaces it, and a refit reads history before that is deleted. */
const STAGES = ['closing', 'judging', 'learning', 'storage'] as const;

/** Work that falls due as a market's time passes. It must be safe to run at any moment, on any number of replicas. */
export interface ScheduledTask {
  /** For the log, such as "deleting old history". */
  name: string;
  /** Does some of what is due. Returns how long, in the market's time, until it is worth running again: 0 if more is left. */
  run?(market: Market): Promise<number>;
  /** On a move of the clock, completes what otherwise goes on in the background. */
  finish?(market: Market): Promise<void>;
}

/** Runs each market's scheduled work: in the background as real time passes, or when the market's own clock is moved. */
@Injectable()
export class MarketSchedule {
  private readonly stages = new Map(STAGES.map((stage) => [stage, [] as ScheduledTask[]]));

  constructor(
    private readonly database: Database,
    private readonly config: Config,
    private readonly markets: MarketCache,
    private readonly background: Background,
  ) {}

  /** A move of the clock runs the tasks in the order of `STAGES`. */
  add(stage: (typeof STAGES)[number], task: ScheduledTask): void {
    this.stages.get(stage)!.push(task);
    const run = task.run?.bind(task);
    if (!run || !this.config.hasRole('refits')) return;
    // A market that changes is a new object, and so is looked at afresh.
    const dueAtMs = new WeakMap<Market, number>();
    this.background.repeat(task.name, POLL_INTERVAL_MS, async () => {
      let hasMore = false;
      await forEachDespiteFailures(this.markets.all(), async (market) => {
        if (market.clock || (dueAtMs.get(market) ?? 0) > market.nowMs()) return;
        let waitMs = RETRY_INTERVAL_MS;
        try {
          waitMs = await run(market);
        } finally {
          dueAtMs.set(market, market.nowMs() + waitMs);
        }
        hasMore ||= waitMs === 0;
      });
      return hasMore;
    });
  }

  /** Resolves once all that fell due is done and in service here. After a failure, the same move finishes the work. */
  async moveClock({ id, name, clock }: Market, to: Date): Promise<Market> {
    if (!clock)
      throw new Problem(
        'wrong-state',
        `${name} goes by real time: only a market created with a clock has one to move`,
      );
    const moved = await this.database.transaction(async (transaction) => {
      await transaction.query('SELECT FROM markets WHERE id = $1 FOR NO KEY UPDATE', [id]);
      // Nothing that is dated by the old time may commit after the move.
      await transaction.query('SELECT await_commits()');
      return transaction.query(
        'UPDATE markets SET clock = $2, revision = revision + 1 WHERE id = $1 AND clock <= $2 RETURNING id',
        [id, to],
      );
    });
    let market = await this.markets.getFresh(name);
    if (moved.length === 0)
      throw new Problem(
        'wrong-state',
        `the clock stands at ${market.clock!.toISOString()}, and cannot be moved back`,
      );
    for (const task of [...this.stages.values()].flat()) {
      while ((await task.run?.(market)) === 0);
      await task.finish?.(market);
      market = await this.markets.getFresh(name);
    }
    return market;
  }
}
