import { Injectable, type OnModuleInit } from '@nestjs/common';
import { formatNamed } from '../core/formats.js';
import { Problem } from '../core/problem.js';
import { Database } from '../database/database.js';
import { type LoadedModel, loadModel } from '../models/model-store.js';
import { Background, coalesced } from '../runtime/background.js';
import { log } from '../runtime/log.js';
import { Market, type MarketRow } from './market.js';
import type { MarketSettings } from './settings.js';

const POLL_INTERVAL_MS = 500;

/** Every market with its active model, in memory. Polling carries a change to every replica. */
@Injectable()
export class MarketCache implements OnModuleInit {
  private readonly markets = new Map<string, Market>();
  /** Resolves once every change committed before the call is being served here. */
  readonly refresh = coalesced(() => this.load());

  constructor(
    private readonly database: Database,
    private readonly background: Background,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.refresh();
    this.background.repeat('reading markets', POLL_INTERVAL_MS, this.refresh);
  }

  all(): Market[] {
    return [...this.markets.values()];
  }

  /** For the bid path, which cannot spare an await. */
  peek(name: string): Market | undefined {
    return this.markets.get(name);
  }

  /** Asks the database only about a name that it does not know, which another replica may have just made. */
  async get(name: string): Promise<Market> {
    return this.markets.get(name) ?? this.getFresh(name);
  }

  async getFresh(name: string): Promise<Market> {
    await this.refresh();
    return this.known(name);
  }

  known(name: string): Market {
    const market = this.markets.get(name);
    if (!market) throw new Problem('not-found', `there is no market ${name.slice(0, 100)}`);
    return market;
  }

  private async load(): Promise<void> {
    // Revisions only rise, so an equal sum means that nothing changed.
    const known = this.all();
    const [{ total }] = await this.database.query<{ total: string | null }>(
      'SELECT sum(revision) AS total FROM markets',
    );
    if (Number(total) === known.reduce((sum, market) => sum + market.revision, 0)) return;
    const changed = await this.database.query<MarketRow & { settings: MarketSettings }>(
      `SELECT m.id, m.name, m.revision, m.secret, m.settings_version AS "settingsVersion",
         m.active_model AS "activeModel", s.settings
       FROM markets m JOIN settings_versions s ON s.market_id = m.id AND s.version = m.settings_version
       WHERE NOT EXISTS (SELECT FROM unnest($1::int[], $2::int[]) k(id, revision) WHERE (k.id, k.revision) = (m.id, m.revision))`,
      [known.map(({ id }) => id), known.map(({ revision }) => revision)],
    );
    for (const { settings, ...row } of changed) {
      this.markets.set(row.name, new Market(row, settings, await this.activeModelOf(row, settings)));
    }
  }

  private async activeModelOf(
    row: MarketRow,
    settings: MarketSettings,
  ): Promise<LoadedModel | Problem | null> {
    if (row.activeModel === null) return null;
    const before = this.markets.get(row.name);
    if (before?.activeModel === row.activeModel && !(before.loaded instanceof Problem)) return before.loaded;
    return loadModel(this.database, row.id, row.activeModel, formatNamed(settings.format)).catch(
      (err: unknown) => {
        if (!(err instanceof Problem && err.code === 'model-unavailable')) throw err;
        log.error({ err, market: row.name }, 'a market refuses auctions until another model is activated');
        return err;
      },
    );
  }
}
