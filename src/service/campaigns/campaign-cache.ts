import { Injectable, type OnModuleInit } from '@nestjs/common';
import { getOrCreate } from '../../core/base/groups.js';
import type { Traffic } from '../../core/campaigns/click-forecast.js';
import { textArray } from '../../platform/database/binary-arrays.js';
import { Database } from '../../platform/database/database.js';
import { Background, coalesced } from '../../platform/runtime/background.js';
import { inTurns, mapInTurns } from '../../platform/runtime/turns.js';
import { MarketCache } from '../markets/market-cache.js';
import type { Market } from '../markets/market.js';
import {
  type AccountKey,
  findBudgets,
  HAVING_KEYS,
  keyArrays,
  MARKET_ACCOUNT,
  readBudgets,
  type StoredBudget,
} from './budget-rows.js';
import { type CampaignRow, MarketCampaigns } from './market-campaigns.js';

const POLL_INTERVAL_MS = 250;
const PAGE = { campaigns: 1_000, ads: 5_000 };
/** A round shares the traffic of every account that is near its end, and of this many others. */
const SHARED_PER_ROUND = 50;

const STATE = `
  SELECT txid_snapshot_xmin(txid_current_snapshot())::text AS oldest, (
    SELECT json_agg(json_build_array(m.name, c.revision)) FROM markets m,
      LATERAL (SELECT revision FROM campaigns WHERE market_id = m.id ORDER BY revision DESC LIMIT 1) c) AS revisions`;

const CHANGED_CAMPAIGNS = `
  SELECT name, bidder, number, revision, settings, ads FROM (
    SELECT *, sum(ad_count) OVER (ORDER BY revision) - ad_count AS ahead
    FROM (SELECT * FROM campaigns WHERE market_id = $1 AND revision > $2 AND revision <= $3
      ORDER BY revision LIMIT ${PAGE.campaigns}) c
  ) sized WHERE ahead < ${PAGE.ads} ORDER BY revision`;

/** The upper bound passes over rows from an archive, whose transactions were another server's. */
const WRITTEN_SINCE = `WHERE $1::bigint IS NULL
  OR (written_in >= $1 AND written_in < (SELECT txid_snapshot_xmax(txid_current_snapshot())))`;

const TRAFFIC = 'SELECT market_id AS "marketId", account, to_json(counts) AS counts FROM account_traffic';
type TrafficRow = AccountKey & { counts: Traffic };

const SHARE_TRAFFIC = `
  INSERT INTO account_traffic AS t (market_id, account, counts)
  SELECT m, a, c::float8[] FROM unnest($1::int[], $2::text[], $3::text[]) n (m, a, c) ORDER BY m, a
  ON CONFLICT (market_id, account) DO UPDATE SET written_in = excluded.written_in,
    counts = ARRAY(SELECT one + other FROM unnest(t.counts, excluded.counts) c (one, other))`;

/** Every campaign and budget, in memory. Polling carries changes, spend and wins to every replica. */
@Injectable()
export class CampaignCache implements OnModuleInit {
  private readonly byMarketId = new Map<number, MarketCampaigns>();
  /** The oldest transaction whose writes may not have been read. */
  private unreadFrom: string | null = null;
  /** Resolves once every change committed before the call is being served here. */
  readonly refresh = coalesced(() => this.load());

  constructor(
    private readonly database: Database,
    private readonly markets: MarketCache,
    private readonly background: Background,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.markets.refresh();
    await this.refresh();
    this.background.repeat('reading campaigns', POLL_INTERVAL_MS, this.refresh);
  }

  of(marketId: number): MarketCampaigns {
    return getOrCreate(this.byMarketId, marketId, () => new MarketCampaigns());
  }

  takeBudgets(budgets: readonly StoredBudget[]): void {
    for (const budget of budgets)
      this.of(budget.marketId).account(budget.account).update(budget, budget.version);
  }

  private async load(): Promise<void> {
    await this.shareTraffic();
    const [{ oldest, revisions }] = await this.database.query<{
      oldest: string;
      revisions: [market: string, revision: number][] | null;
    }>(STATE);
    if (!revisions && this.unreadFrom !== null) return;
    // Budgets come first, so that no campaign runs here without its own.
    const budgets = await readBudgets(this.database, WRITTEN_SINCE, [this.unreadFrom]);
    await mapInTurns(budgets, (budget) => this.takeBudgets([budget]));
    const markets = new Map<number, Market>();
    for (const [name, revision] of revisions ?? []) {
      const market = await this.markets.get(name);
      markets.set(market.id, market);
      const own = this.of(market.id);
      while (own.revision < revision) {
        const rows = await this.database.query<CampaignRow>(CHANGED_CAMPAIGNS, [
          market.id,
          own.revision,
          revision,
        ]);
        if (this.unreadFrom !== null) await this.recall(market.id, own.forgottenAmong(rows));
        await inTurns(own.apply(rows, market));
        // A campaign that has changed again since is left for the next round.
        own.revision = rows.at(-1)?.revision ?? revision;
      }
    }
    // A market's own row comes first, since its accounts' forecasts rest on it.
    const traffic = await this.database.query<TrafficRow>(
      `${TRAFFIC} ${WRITTEN_SINCE} ORDER BY account <> $2`,
      [this.unreadFrom, MARKET_ACCOUNT],
    );
    for (const { marketId, account, counts } of traffic) {
      const own = this.of(marketId);
      const market = this.unreadFrom === null ? undefined : markets.get(marketId);
      own.takeTraffic(account, counts, market && own.momentOf(market));
    }
    for (const market of markets.values())
      this.of(market.id).forgetDeleted(market.nowMs(), this.unreadFrom === null);
    this.unreadFrom = oldest;
  }

  /** Reads accounts afresh, and takes their traffic to be that of long ago. */
  private async recall(marketId: number, accounts: string[]): Promise<void> {
    if (accounts.length === 0) return;
    const keys = accounts.map((account) => ({ marketId, account }));
    this.takeBudgets(await findBudgets(this.database, keys));
    const traffic = await this.database.query<TrafficRow>(`${TRAFFIC} ${HAVING_KEYS}`, keyArrays(keys));
    for (const { account, counts } of traffic) this.of(marketId).takeTraffic(account, counts, undefined);
  }

  /** What a failed round held is lost to the other replicas, which only makes their forecasts a little worse. */
  private async shareTraffic(): Promise<void> {
    const rows: (AccountKey & { traffic: Traffic })[] = [];
    for (const market of this.markets.all()) {
      const own = this.byMarketId.get(market.id);
      if (!own?.unshared.size) continue;
      const moment = own.momentOf(market);
      let others = 0;
      for (const [account, traffic] of own.unshared)
        if (account.isMovedBy(traffic, moment) || others++ < SHARED_PER_ROUND)
          rows.push({ marketId: market.id, account: account.name, traffic: own.share(account) });
    }
    if (rows.length === 0) return;
    await this.database.query(SHARE_TRAFFIC, [
      ...keyArrays(rows),
      textArray(rows, ({ traffic }) => `{${traffic.join()}}`),
    ]);
  }
}
