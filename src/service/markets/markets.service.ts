import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { alreadyThere, Problem } from '../../core/base/problem.js';
import { NAME_PATTERN, NAME_RULE } from '../../core/base/schema.js';
import { formatNamed } from '../../core/formats/registry.js';
import { type AdminTransaction, Database } from '../../platform/database/database.js';
import type { Prisma } from '../../platform/database/generated/client.js';
import { parseTimeMs, TIME_RULE } from '../../platform/runtime/time.js';
import { Calendar } from './calendar.js';
import { MarketCache } from './market-cache.js';
import { type Market, type MarketRow, timeOf } from './market.js';
import {
  checkedSettings,
  fixedSettingsOf,
  type MarketSettings,
  patched,
  withNewerDefaults,
} from './settings.js';

/** A market whose row the transaction has locked. */
export interface LockedMarket extends MarketRow {
  settings: MarketSettings;
  createdAt: Date;
}

interface SettingsChange {
  mode: 'replace' | 'patch';
  input: Record<string, unknown>;
  /** Where the clock of a new market stands. Null asks for none. */
  clock?: unknown;
  actor: string;
  ifMatch?: string;
  /** `If-None-Match: *` asks for a new market only. */
  mustBeNew?: boolean;
}

@Injectable()
export class MarketsService {
  constructor(
    private readonly database: Database,
    private readonly cache: MarketCache,
  ) {}

  async changeSettings(
    name: string,
    { mode, input, clock, actor, ifMatch, mustBeNew }: SettingsChange,
  ): Promise<Market> {
    if (!NAME_PATTERN.test(name)) throw new Problem('invalid-input', `the market's name ${NAME_RULE}`);
    await this.database.adminTransaction(async (transaction) => {
      if (mode === 'replace') {
        const secret = randomBytes(32).toString('hex');
        const start = clockOf(clock, checkedSettings(input));
        const data = {
          name,
          settingsVersion: 0,
          revision: 0,
          secret,
          clock: start,
          createdAt: start ?? undefined,
        };
        await transaction.market.createMany({ data, skipDuplicates: true });
      }
      const market = await this.lock(transaction, name);
      checkVersion(ifMatch, market.settingsVersion);
      if (mustBeNew && market.settingsVersion > 0) throw alreadyThere(`a market ${name}`);

      const settings = checkedSettings(mode === 'patch' ? patched(market.settings, input) : input);
      checkClockStays(market, clockOf(clock, settings));
      if (market.settingsVersion > 0) await this.checkFixedSettings(transaction, market, settings);
      const obstacle = await this.obstacleToServing(transaction, { ...market, settings }, market.activeModel);
      if (obstacle) throw new Problem('wrong-state', `${obstacle}. Activate another model, or none, first`);
      await this.writeSettings(transaction, market, settings, actor);
    });
    return this.cache.getFresh(name);
  }

  /** Changes to one market take turns on its row. */
  async lock(transaction: AdminTransaction, name: string): Promise<LockedMarket> {
    await transaction.$queryRaw`SELECT id FROM markets WHERE name = ${name} FOR NO KEY UPDATE`;
    const row = await transaction.market.findUnique({ where: { name } });
    if (!row) throw new Problem('not-found', `there is no market ${name}`);
    const current = await transaction.settingsVersion.findUnique({
      where: { marketId_version: { marketId: row.id, version: row.settingsVersion } },
    });
    return {
      ...row,
      settings: (current ? withNewerDefaults(current.settings as MarketSettings) : {}) as MarketSettings,
    };
  }

  /** Why a version may not be in service under the market's settings, if it may not. */
  async obstacleToServing(
    transaction: AdminTransaction,
    { id: marketId, settings }: LockedMarket,
    version: number | null,
  ): Promise<string | undefined> {
    const obstacle = formatNamed(settings.format).obstacleToNetworks?.(settings);
    if (!obstacle || version === null) return undefined;
    const networks = await transaction.model.count({ where: { marketId, version, network: { not: null } } });
    return networks > 0 ? `model ${version} cannot serve: ${obstacle}` : undefined;
  }

  async writeSettings(
    transaction: AdminTransaction,
    market: LockedMarket,
    settings: MarketSettings,
    actor: string,
  ): Promise<void> {
    const changes = Object.keys({ ...market.settings, ...settings })
      .filter((name) => !isDeepStrictEqual(market.settings[name], settings[name]))
      .map((name) => [name, settings[name] ?? null]);
    if (changes.length === 0) return;
    const [marketId, version] = [market.id, market.settingsVersion + 1];
    await transaction.settingsVersion.create({
      data: { marketId, version, settings: settings as unknown as Prisma.JsonObject },
    });
    await transaction.market.update({
      where: { id: marketId },
      data: { settingsVersion: version, revision: { increment: 1 } },
    });
    await transaction.marketChange.create({
      data: {
        marketId,
        actor,
        action: version === 1 ? 'created' : 'settings-changed',
        detail: Object.fromEntries(changes),
        createdAt: timeOf(market),
      },
    });
  }

  /** Every version of a market's settings, by version. */
  async settingsHistory(marketId: number, versions: number[]): Promise<Map<number, MarketSettings>> {
    const rows = await this.database.prisma.settingsVersion.findMany({
      where: { marketId, version: { in: versions } },
    });
    return new Map(rows.map((row) => [row.version, row.settings as unknown as MarketSettings]));
  }

  /** How many samples each market has stored, from the running totals. */
  async sampleCounts(marketIds: number[]): Promise<Map<number, number>> {
    const rows = await this.database.query<{ id: number; samples: string }>(
      'SELECT market_id AS id, sum(samples) AS samples FROM all_tallies WHERE market_id = ANY($1) GROUP BY 1',
      [marketIds],
    );
    return new Map([
      ...marketIds.map((id) => [id, 0] as const),
      ...rows.map(({ id, samples }) => [id, Number(samples)] as const),
    ]);
  }

  async sampleCount(marketId: number): Promise<number> {
    return (await this.sampleCounts([marketId])).get(marketId)!;
  }

  private async checkFixedSettings(
    transaction: AdminTransaction,
    market: LockedMarket,
    settings: MarketSettings,
  ): Promise<void> {
    const moved = fixedSettingsOf(formatNamed(market.settings.format)).find(
      (name) => !isDeepStrictEqual(market.settings[name], settings[name]),
    );
    if (!moved) return;
    // An auction that is being committed counts too.
    await transaction.$executeRaw`SELECT await_commits()`;
    const [{ hasData }] = await transaction.$queryRaw<{ hasData: boolean }[]>`
      SELECT EXISTS (SELECT FROM recent_blocks WHERE market_id = ${market.id})
        OR EXISTS (SELECT FROM packed_blocks WHERE market_id = ${market.id})
        OR EXISTS (SELECT FROM sales WHERE market_id = ${market.id} AND status <> 'cancelled')
        OR EXISTS (SELECT FROM budgets WHERE market_id = ${market.id})
        OR EXISTS (SELECT FROM models WHERE market_id = ${market.id})
        OR (SELECT coalesce(sum(samples + auctions), 0) > 0 FROM all_tallies WHERE market_id = ${market.id}) AS "hasData"`;
    if (hasData)
      throw new Problem('wrong-state', `${moved} cannot change once a market has data: make a new market`);
  }
}

function clockOf(clock: unknown, { timeZone }: MarketSettings): Date | null | undefined {
  if (clock === null || clock === undefined) return clock;
  if (typeof clock === 'string' && !Number.isNaN(parseTimeMs(clock)))
    return new Calendar(timeZone).read(clock);
  throw new Problem('invalid-input', `clock ${TIME_RULE}`);
}

/** The request that made the market may be repeated, and what was read may be sent back. */
function checkClockStays(market: LockedMarket, clock: Date | null | undefined): void {
  const shown = market.clock ? [market.clock, market.createdAt] : [null];
  if (clock === undefined || shown.some((time) => time?.getTime() === clock?.getTime())) return;
  throw new Problem(
    'wrong-state',
    'clock can be set only when a market is created. POST …/clock moves it forward',
  );
}

export function entityTag(settingsVersion: number): string {
  return `"${settingsVersion}"`;
}

function checkVersion(ifMatch: string | undefined, settingsVersion: number): void {
  if (ifMatch === undefined) return;
  const tags = ifMatch.split(',').map((tag) => tag.trim());
  if (settingsVersion > 0 && (tags.includes('*') || tags.includes(entityTag(settingsVersion)))) return;
  throw new Problem('version-mismatch', 'If-Match is not the ETag of the current settings: read them again');
}
