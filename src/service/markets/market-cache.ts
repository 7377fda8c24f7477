import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Problem } from '../../core/base/problem.js';
import { sum } from '../../core/base/statistics.js';
import { FORMAT_NAMES, formatNamed } from '../../core/formats/registry.js';
import { Database } from '../../platform/database/database.js';
import { Background, coalesced } from '../../platform/runtime/background.js';
import { log } from '../../platform/runtime/log.js';
import { type ExperimentState, Market, type MarketRow } from './market.js';
import { type LoadedModel, loadModel } from './model-store.js';
import { type MarketSettings, withNewerDefaults } from './settings.js';

const POLL_INTERVAL_MS = 500;
const RETRY_INTERVAL_MS = 10_000;

/** Every market with its active model, in memory. Polling carries a change to every replica. */
@Injectable()
export class MarketCache implements OnModuleInit {
  private readonly markets = new Map<string, Market>();
  /** By market id. One that this replica could not load is here too, until it is due another try. */
  private readonly revisions = new Map<number, number>();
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
    const [{ total }] = await this.database.query<{ total: string | null }>(
      'SELECT sum(revision) AS total FROM markets',
    );
    if (Number(total) === sum([...this.revisions.values()])) return;
    const changed = await this.database.query<
      MarketRow & { settings: MarketSettings; experiment: ExperimentState | null }
    >(
      `SELECT m.id, m.name, m.revision, m.secret, m.clock, m.experiment, m.settings_version AS "settingsVersion",
         m.active_model AS "activeModel", s.settings,
         (SELECT json_object_agg(publisher, floors) FROM imported_floors WHERE market_id = m.id) AS "importedFloors"
       FROM markets m JOIN settings_versions s ON s.market_id = m.id AND s.version = m.settings_version
       WHERE NOT EXISTS (SELECT FROM unnest($1::int[], $2::int[]) k(id, revision) WHERE (k.id, k.revision) = (m.id, m.revision))`,
      [[...this.revisions.keys()], [...this.revisions.values()]],
    );
    for (const { settings: stored, experiment, ...row } of changed) {
      const settings = withNewerDefaults(stored);
      this.keepUnchangedImports(row);
      // A newer release may know a format that this one does not.
      if (FORMAT_NAMES.includes(settings.format)) {
        this.markets.set(
          row.name,
          new Market(row, settings, await this.activeModelOf(row, settings), experiment),
        );
      }
      this.revisions.set(row.id, row.revision);
    }
  }

  /** Auctions index imported floors once for each object, so an import that has not changed stays the same object. */
  private keepUnchangedImports({ name, importedFloors }: MarketRow): void {
    const known = new Map(Object.entries(this.markets.get(name)?.importedFloors ?? {}));
    for (const [publisher, { version, importedAt }] of Object.entries(importedFloors ?? {})) {
      const before = known.get(publisher);
      if (before?.version === version && before.importedAt === importedAt)
        importedFloors![publisher] = before;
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
        setTimeout(() => this.revisions.delete(row.id), RETRY_INTERVAL_MS).unref();
        return err;
      },
    );
  }
}
