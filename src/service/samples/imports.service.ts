import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { streamLog } from '../../files/logs/reader.js';
import type { ByteSource } from '../../files/logs/bytes.js';
import { Database } from '../../platform/database/database.js';
import type { Import } from '../../platform/database/generated/client.js';
import type { Queries } from '../../platform/database/sql.js';
import { Background, type Loop } from '../../platform/runtime/background.js';
import { AuctionFinder } from '../journal/auction-finder.js';
import type { Market } from '../markets/market.js';
import { fixedSettingsOf, type MarketSettings } from '../markets/settings.js';
import { ImportWriter } from './import-writer.js';
import type { ImportFacts, ImportQuery } from './imports.dto.js';
import { LiveAuctions } from './live-auctions.js';
import { commitRecount } from './recount.js';

const SWEEP_INTERVAL_MS = 60_000;
const SWEPT_CHUNKS_PER_ROUND = 8;

class AlreadyImported extends Error {
  constructor(readonly importId: string) {
    super();
  }
}

/** An import is `arriving`, then `visible`, and `withdrawn` from either until it is swept away. */
@Injectable()
export class ImportsService implements OnModuleInit {
  private arrivingCount = 0;
  private sweeper!: Loop;

  constructor(
    private readonly database: Database,
    private readonly background: Background,
    private readonly finder: AuctionFinder,
  ) {}

  onModuleInit(): void {
    this.sweeper = this.background.repeat('sweeping imports', SWEEP_INTERVAL_MS, () => this.sweep());
  }

  async import(market: Market, file: ByteSource, query: ImportQuery, actor: string): Promise<ImportFacts> {
    try {
      return await this.receive(market, file, query, actor);
    } catch (error) {
      if (!(error instanceof AlreadyImported)) throw error;
      return this.database.prisma.import.findUniqueOrThrow({ where: { id: error.importId } });
    }
  }

  private async receive(
    market: Market,
    file: ByteSource,
    query: ImportQuery,
    actor: string,
  ): Promise<ImportFacts> {
    const { format, settings } = market;
    const { pricing = settings.format, name = null, requestId = null, dryRun, ...options } = query;
    if (!format.names.includes(pricing)) {
      throw new Problem('invalid-input', `pricing must be one of ${format.names.join(', ')}`);
    }
    if (this.arrivingCount >= LIMITS.importsAtOnceMax) {
      throw new Problem('overloaded', `${LIMITS.importsAtOnceMax} imports are already arriving`);
    }
    const id = randomUUID();
    this.arrivingCount++;
    try {
      await this.database.query(
        'INSERT INTO imports (id, market_id, name, pricing, imported_by, request_id, created_at) VALUES ($1, $2, $3, $4, $5, $6, market_time($2))',
        [id, market.id, name, pricing, actor, requestId],
      );
      const live = new LiveAuctions(this.database, this.finder, market);
      const writer = new ImportWriter(
        this.database,
        { id, marketId: market.id, actor, pricing, options },
        live,
      );
      const nowMs = market.nowMs();
      const log = await streamLog(
        file,
        format.logLayout(settings),
        { ...options, currency: settings.currency, nowMs, onText: (text) => writer.addText(text) },
        (chunk) => writer.add(chunk),
      );
      if (dryRun === 'true') {
        const { report, ...counts } = await writer.rehearse(log);
        return {
          id: '',
          ...counts,
          report: JSON.stringify(report),
          pricing,
          name,
          importedBy: actor,
          createdAt: new Date(nowMs),
        };
      }
      await writer.commit(log, async (transaction) => {
        await checkIsNew(transaction, market, requestId);
        await checkUnchanged(transaction, market);
      });
      return await this.database.prisma.import.findUniqueOrThrow({ where: { id } });
    } finally {
      // Whatever did not become visible goes. Should this fail, the sweep finds the import by its age.
      await this.database.prisma.import
        .updateMany({ where: { id, state: 'arriving' }, data: { state: 'withdrawn' } })
        .catch(() => {});
      this.sweeper.wake();
      this.arrivingCount--;
    }
  }

  find(market: Market, id?: string): Promise<Import[]> {
    return this.database.prisma.import.findMany({
      where: { marketId: market.id, state: 'visible', id },
      orderBy: { startedAt: 'desc' },
      take: LIMITS.listLengthMax,
    });
  }

  async withdraw(market: Market, id: string, actor: string): Promise<void> {
    await commitRecount(
      this.database,
      { marketId: market.id, actor, leaves: (stored) => stored.id === id },
      async (_, { leaving }) => {
        if (leaving.length === 0) throw new Problem('not-found', `there is no import ${id}`);
      },
    );
    this.sweeper.wake();
  }

  /** Deletes a little at a time, and says whether more is left. */
  private async sweep(): Promise<boolean> {
    await this.database.query(
      `UPDATE imports SET state = 'withdrawn' WHERE state = 'arriving' AND touched_at < now() - interval '1 hour'`,
    );
    const [gone] = await this.database.query<{ id: string }>(
      `SELECT id FROM imports WHERE state = 'withdrawn' LIMIT 1`,
    );
    if (!gone) return false;
    for (const table of ['sample_chunks', 'whole_chunks']) {
      const deleted = await this.database.query(
        `DELETE FROM ${table} WHERE id IN (SELECT id FROM ${table} WHERE import_id = $1 LIMIT $2) AND import_id = $1 RETURNING id`,
        [gone.id, SWEPT_CHUNKS_PER_ROUND],
      );
      if (deleted.length > 0) return true;
    }
    await this.database.query('DELETE FROM imports WHERE id = $1', [gone.id]);
    return true;
  }
}

/** Runs while the market is locked, so that of two copies which arrive together only one is stored. */
async function checkIsNew(transaction: Queries, market: Market, requestId: string | null): Promise<void> {
  const [earlier] = await transaction.query<{ id: string }>(
    `SELECT id FROM imports WHERE state = 'visible' AND market_id = $1 AND request_id = $2`,
    [market.id, requestId],
  );
  if (earlier) throw new AlreadyImported(earlier.id);
}

/** A market without data may change its format or currency, even while a file is being read under the old ones. */
async function checkUnchanged(transaction: Queries, market: Market): Promise<void> {
  const [{ version }] = await transaction.query<{ version: number }>(
    'SELECT settings_version AS version FROM markets WHERE id = $1',
    [market.id],
  );
  if (version === market.settingsVersion) return;
  const [{ settings }] = await transaction.query<{ settings: MarketSettings }>(
    'SELECT settings FROM settings_versions WHERE market_id = $1 AND version = $2',
    [market.id, version],
  );
  const moved = fixedSettingsOf(market.format).find(
    (name) => !isDeepStrictEqual(settings[name], market.settings[name]),
  );
  if (moved)
    throw new Problem('wrong-state', `the market's ${moved} changed during the import; send it again`);
}
