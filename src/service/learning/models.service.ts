import { Injectable } from '@nestjs/common';
import { Problem } from '../../core/base/problem.js';
import type { Fit } from '../../core/contracts/learner.js';
import { Config } from '../../platform/config/config.js';
import { type AdminTransaction, Database } from '../../platform/database/database.js';
import type { Prisma } from '../../platform/database/generated/client.js';
import { MarketCache } from '../markets/market-cache.js';
import { type Market, type MarketRow, timeOf } from '../markets/market.js';
import { type LockedMarket, MarketsService } from '../markets/markets.service.js';
import { loadModel, toStored } from '../markets/model-store.js';

export interface NewModel extends Fit {
  learner: string;
  samples: number;
}

/** Versions of a market's model, and which one is in service. */
@Injectable()
export class ModelsService {
  constructor(
    private readonly database: Database,
    private readonly config: Config,
    private readonly markets: MarketsService,
    private readonly cache: MarketCache,
  ) {}

  /** Stores a model under the next version. */
  async add(transaction: AdminTransaction, market: LockedMarket, model: NewModel): Promise<number> {
    const { _max } = await transaction.model.aggregate({
      where: { marketId: market.id },
      _max: { version: true },
    });
    const version = (_max.version ?? 0) + 1;
    await transaction.model.createMany({
      data: {
        marketId: market.id,
        version,
        learner: model.learner,
        samples: model.samples,
        notes: (model.notes ?? {}) as Prisma.JsonObject,
        verdict: model.verdict && { ...model.verdict },
        createdAt: timeOf(market),
        ...toStored(model.artifact),
      },
    });
    return version;
  }

  /** Rolls forward or back, or to no model. A model that cannot be opened is refused. */
  async activate(market: Market, version: number | null, actor: string): Promise<Market> {
    if (version !== null) {
      await loadModel(this.database, market.id, version, market.format).catch((error: Problem) => {
        throw error.code === 'model-unavailable' ? new Problem('wrong-state', error.message) : error;
      });
    }
    await this.database.adminTransaction(async (transaction) =>
      this.putInService(transaction, await this.markets.lock(transaction, market.name), version, { actor }),
    );
    return this.cache.getFresh(market.name);
  }

  /** A rollback turns `promote` to manual, so that the next refit does not undo it. */
  async putInService(
    transaction: AdminTransaction,
    market: LockedMarket,
    version: number | null,
    { actor, reason, keepPromoting = false }: { actor: string; reason?: string; keepPromoting?: boolean },
  ): Promise<void> {
    if (version === market.activeModel) return;
    // The lock keeps a model that never served from being cleared away just as it enters service.
    const held = await transaction.$queryRaw<
      unknown[]
    >`SELECT 1 FROM models WHERE market_id = ${market.id} AND version = ${version} FOR SHARE`;
    if (version !== null && held.length === 0) throw new Problem('not-found', `there is no model ${version}`);
    const obstacle = await this.markets.obstacleToServing(transaction, market, version);
    if (obstacle) throw new Problem('wrong-state', obstacle);
    const action = (version ?? 0) < (market.activeModel ?? 0) ? 'rollback' : 'promotion';
    const detail = { model: version, previous: market.activeModel, reason };
    await transaction.market.update({
      where: { id: market.id },
      data: { activeModel: version, revision: { increment: 1 } },
    });
    await transaction.marketChange.create({
      data: { marketId: market.id, actor, action, detail, createdAt: timeOf(market) },
    });
    if (action === 'rollback' && !keepPromoting) {
      await this.markets.writeSettings(transaction, market, { ...market.settings, promote: 'manual' }, actor);
    }
    await this.announce(transaction, market, { type: action, actor, ...detail });
  }

  /** Publishes a model event when the transaction commits. */
  async announce(
    transaction: AdminTransaction,
    market: MarketRow,
    event: { type: string } & Record<string, unknown>,
  ): Promise<void> {
    if (!this.config.KAFKA_BROKERS) return;
    const value = JSON.stringify({ version: 1, market: market.name, ...event, at: timeOf(market) });
    await transaction.outboxEntry.create({
      data: { topic: 'model-events', messages: `${market.name}\t${value}` },
    });
  }
}
