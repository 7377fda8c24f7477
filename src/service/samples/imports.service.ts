import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { streamLog } from '../../files/logs/reader.js';
import type { ByteSource } from '../../files/logs/text.js';
import { Database } from '../../platform/database/database.js';
import type { Import } from '../../platform/database/generated/client.js';
import type { Queries } from '../../platform/database/sql.js';
import { Background, type Loop } from '../../platform/runtime/background.js';
import { AuctionFinder } from '../journal/auction-finder.js';
import type { Market } from '../markets/market.js';
import { fixedSettingsOf, type MarketSettings } from '../markets/settings.js';
import { ImportWriter } from './import-writer.js';
import type { ImportQuery } from './imports.dto.js';

const SWEEP_INTERVAL_MS = 60_000;
const SWEPT_CHUNKS_PER_ROUND = 8;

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

  async import(market: Market, file: ByteSource, query: ImportQuery, actor: string): Promise<Import> {
    const { format, settings } = market;
    const { pricing = settings.format, name, ...options } = query;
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
        'INSERT INTO imports (id, market_id, name, pricing, imported_by, created_at) VALUES ($1, $2, $3, $4, $5, market_time($2))',
        [id, market.id, name, pricing, actor],
      );
      const findLiveIds = async (ids: string[]): Promise<string[]> =>
        [...(await this.finder.findHeads(market, ids)).values()].flatMap((auction) =>
          auction.isTest ? [] : [auction.id],
        );
      const writer = new ImportWriter(this.database, market.id, findLiveIds, id);
      const readOptions = { ...options, currency: settings.currency };
      const report = await streamLog(file, format.logLayout(settings), readOptions, (chunk) =>
        writer.add(chunk),
      );
      await writer.commit(report, (transaction) => lockUnchanged(transaction, market));
      return await this.database.prisma.import.findUniqueOrThrow({ where: { id } });
    } catch (error) {
      // Should this fail too, the sweep finds the import by its age.
      await this.database.prisma.import
        .updateMany({ where: { id, state: 'arriving' }, data: { state: 'withdrawn' } })
        .catch(() => {});
      this.sweeper.wake();
      throw error;
    } finally {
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
    const withdrawn = await this.database.query(
      `WITH hidden AS (
         UPDATE imports SET state = 'withdrawn', touched_at = now()
         WHERE market_id = $1 AND id = $2 AND state = 'visible' RETURNING accepted
       ), counted AS (INSERT INTO tally_deltas (at, market_id, samples) SELECT to_timestamp(0), $1, -accepted FROM hidden)
       INSERT INTO market_changes (market_id, actor, action, detail, created_at)
       SELECT $1, $3, 'import-withdrawn', json_build_object('import', $2::text, 'samples', accepted), market_time($1) FROM hidden
       RETURNING id`,
      [market.id, id, actor],
    );
    if (withdrawn.length === 0) throw new Problem('not-found', `there is no import ${id}`);
    this.sweeper.wake();
  }

  /** Deletes a little at a time, and says whether more is left. */
  private async sweep(): Promise<boolean> {
    await this.database.query(
      `UPDATE imports SET state = 'withdrawn' WHERE state = 'arriving' AND touched_at < now() - interval '1 hour'`,
    );
    // An import that began before the withdrawal may still be comparing its auctions with these.
    const [gone] = await this.database.query<{ id: string }>(
      `SELECT id FROM imports gone WHERE state = 'withdrawn' AND (accepted = 0 OR NOT EXISTS (
         SELECT FROM imports WHERE state = 'arriving' AND market_id = gone.market_id AND started_at <= gone.touched_at
       )) LIMIT 1`,
    );
    if (!gone) return false;
    const deleted = await this.database.query(
      'DELETE FROM sample_chunks WHERE id IN (SELECT id FROM sample_chunks WHERE import_id = $1 LIMIT $2) RETURNING id',
      [gone.id, SWEPT_CHUNKS_PER_ROUND],
    );
    if (deleted.length === 0) await this.database.query('DELETE FROM imports WHERE id = $1', [gone.id]);
    return true;
  }
}

/** A market without data may change its format or currency, even while a file is being read under the old ones. */
async function lockUnchanged(transaction: Queries, market: Market): Promise<void> {
  const [{ version }] = await transaction.query<{ version: number }>(
    'SELECT settings_version AS version FROM markets WHERE id = $1 FOR NO KEY UPDATE',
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
