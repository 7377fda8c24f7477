import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { addToGroup } from '../../../core/base/groups.js';
import { Database } from '../../../platform/database/database.js';
import { Background, coalesced } from '../../../platform/runtime/background.js';
import { log } from '../../../platform/runtime/log.js';
import { MarketCache } from '../../../service/markets/market-cache.js';
import type { Market } from '../../../service/markets/market.js';
import { allHealths, type HealthState } from './health.js';
import { exposeBidderMetrics } from './metrics.js';

const WRITE_INTERVAL_MS = 1_000;

const WRITE = `
  WITH gone AS (DELETE FROM bidder_health WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM bidder_health WHERE replica <> $1 AND written_at < now() - interval '1 hour' FOR UPDATE SKIP LOCKED)))
  INSERT INTO bidder_health SELECT market_id, bidder, $1, now(), state
  FROM json_to_recordset($2) AS sent (market_id int, bidder text, state json)
  ON CONFLICT (market_id, bidder, replica) DO UPDATE SET written_at = now(), state = excluded.state`;

/** Where each replica posts the health that it has seen, so that any of them can answer for all. */
@Injectable()
export class HealthBoard implements OnModuleInit, OnApplicationShutdown {
  private readonly replica = randomUUID();
  private readonly post = coalesced(() => this.write());

  constructor(
    private readonly database: Database,
    private readonly markets: MarketCache,
    private readonly background: Background,
  ) {}

  onModuleInit(): void {
    exposeBidderMetrics();
    this.background.repeat("posting bidders' health", WRITE_INTERVAL_MS, this.post);
  }

  async onApplicationShutdown(): Promise<void> {
    for (const health of allHealths()) health.reportRest(false);
    await this.post().catch((err: unknown) => log.warn({ err }, "bidders' health was not posted"));
  }

  /** Each replica's state, by bidder. */
  async statesIn(market: Market): Promise<Map<string, HealthState[]>> {
    await this.post();
    // A rest is posted again and again, so an old one is that of a replica that has died.
    const rows = await this.database.query<{ bidder: string; state: HealthState; isFresh: boolean }>(
      `SELECT bidder, state, written_at > now() - interval '10 seconds' AS "isFresh" FROM bidder_health WHERE market_id = $1`,
      [market.id],
    );
    const states = new Map<string, HealthState[]>();
    for (const { bidder, state, isFresh } of rows)
      addToGroup(states, bidder, { ...state, isResting: state.isResting && isFresh });
    return states;
  }

  private async write(): Promise<void> {
    const changed = allHealths().filter(({ hasNews, isResting }) => hasNews || isResting);
    const rows = changed.flatMap((health) => {
      const market = this.markets.peek(health.labels.market);
      if (!market) return [];
      const state = health.stateAt(market.nowMs());
      health.hasNews = false;
      return { market_id: market.id, bidder: health.labels.bidder, state };
    });
    if (rows.length === 0) return;
    await this.database.query(WRITE, [this.replica, JSON.stringify(rows)]).catch((error: unknown) => {
      for (const health of changed) health.hasNews = true;
      throw error;
    });
  }
}
