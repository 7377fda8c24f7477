import { Controller, Delete, Get, Param, Post } from '@nestjs/common';
import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { Nullable, Time } from '../../core/base/schema.js';
import { Caller } from '../../platform/auth/caller.js';
import { Database } from '../../platform/database/database.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { ModelsService } from '../../service/learning/models.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import type { Market } from '../../service/markets/market.js';
import { readArtifact } from '../../service/markets/model-store.js';

export const VerdictView = Type.Object({
  passed: Type.Boolean(),
  reason: Type.String(),
  heldOutAuctions: Type.Integer(),
  candidateGain: Type.Number(),
  incumbentGain: Type.Number(),
  standardError: Type.Number(),
});

const ModelView = Type.Object({
  version: Type.Integer(),
  active: Type.Boolean(),
  learner: Type.String(),
  samples: Type.Integer(),
  checksum: Type.String({ description: 'SHA-256 of the parameters and the network.' }),
  notes: Type.Record(Type.String(), Type.Unknown()),
  verdict: Nullable(VerdictView),
  createdAt: Time,
});

const InService = Type.Object({ activeModel: Nullable(Type.Integer()), promote: Type.String() });

function inService({ activeModel, settings }: Market): Static<typeof InService> {
  return { activeModel, promote: settings.promote };
}

@Controller('v1/markets/:market')
export class ModelsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly models: ModelsService,
    private readonly database: Database,
  ) {}

  @Get('models')
  @Endpoint({
    right: 'read',
    summary: 'List model versions, newest first',
    answer: Type.Object({ models: Type.Array(ModelView) }),
  })
  async list(@Param('market') name: string): Promise<object> {
    return { models: await this.find(await this.markets.getFresh(name)) };
  }

  @Get('models/:version')
  @Endpoint({
    right: 'read',
    summary: 'Read a model with its parameters',
    answer: Type.Object({ ...ModelView.properties, parameters: Type.Unknown(), hasNetwork: Type.Boolean() }),
  })
  async read(@Param('market') name: string, @Param('version') version: number): Promise<object> {
    const market = await this.markets.getFresh(name);
    const [model] = await this.find(market, version);
    if (!model) throw new Problem('not-found', `there is no model ${version}`);
    const { parameters, network } = await readArtifact(this.database, market.id, version);
    return { ...model, parameters, hasNetwork: network !== undefined };
  }

  @Post('models/:version/activate')
  @Endpoint({ right: 'admin', summary: 'Put a model in service, rolling forward or back', answer: InService })
  async activate(
    @Param('market') name: string,
    @Param('version') version: number,
    @WhoCalls() caller: Caller,
  ): Promise<object> {
    return inService(await this.models.activate(await this.markets.get(name), version, caller.actor));
  }

  @Delete('active-model')
  @Endpoint({ right: 'admin', summary: 'Clear auctions with no model', answer: InService })
  async deactivate(@Param('market') name: string, @WhoCalls() caller: Caller): Promise<object> {
    return inService(await this.models.activate(await this.markets.get(name), null, caller.actor));
  }

  private async find(market: Market, version?: number): Promise<object[]> {
    const models = await this.database.prisma.model.findMany({
      where: { marketId: market.id, version },
      omit: { marketId: true, parameters: true, network: true },
      orderBy: { version: 'desc' },
      take: LIMITS.listLengthMax,
    });
    return models.map((model) => ({ ...model, active: model.version === market.activeModel }));
  }
}
