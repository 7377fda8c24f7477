import { Body, Controller, Get, Param, Patch, Post, Put, Res } from '@nestjs/common';
import { ApiProperty } from '@nestjs/swagger';
import { Type } from '@sinclair/typebox';
import type { FastifyReply } from 'fastify';
import { LIMITS } from '../../core/base/limits.js';
import { Described, Nullable, Time } from '../../core/base/schema.js';
import { FORMATS } from '../../core/formats/registry.js';
import { Caller, PARTIES } from '../../platform/auth/caller.js';
import { Database } from '../../platform/database/database.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { asObject, IsTime } from '../../platform/runtime/validated.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { MarketSchedule } from '../../service/markets/market-schedule.js';
import type { Market } from '../../service/markets/market.js';
import { entityTag, MarketsService } from '../../service/markets/markets.service.js';

const Settings = Type.Intersect([
  Type.Unsafe({ $ref: '#/components/schemas/CommonSettings' }),
  Type.Object({
    clock: Type.Optional(
      Described(
        Time,
        'Given when a market is created, it stops its time there. A market that has one shows where it stands.',
      ),
    ),
  }),
  Type.Partial(Type.Object(Object.assign({}, ...FORMATS.map((format) => format.settingsSchema.properties)))),
]);

const MarketView = Type.Intersect([
  Settings,
  Type.Object({ name: Type.String(), samples: Type.Integer(), activeModel: Nullable(Type.Integer()) }),
]);

const ChangeList = Type.Object({
  changes: Type.Array(
    Type.Object({
      actor: Type.String(),
      action: Type.String(),
      detail: Type.Record(Type.String(), Type.Unknown()),
      createdAt: Time,
    }),
  ),
});

class ClockMove {
  @ApiProperty({ description: 'An RFC 3339 time, at or after the present one.' })
  @IsTime()
  to!: string;
}

function viewOf({ name, settings, activeModel, clock }: Market, samples: number): object {
  return Object.assign({ name }, settings, { clock: clock ?? undefined, samples, activeModel });
}

/** All that a bidder or a publisher needs to read its own figures. Reserves and rules stay the operator's. */
function outlineOf({ name, settings: { format, currency, priceUnit, timeZone }, clock }: Market): object {
  return { name, format, currency, priceUnit, timeZone, clock: clock ?? undefined };
}

@Controller('v1/markets')
export class MarketsController {
  constructor(
    private readonly markets: MarketsService,
    private readonly cache: MarketCache,
    private readonly database: Database,
    private readonly schedule: MarketSchedule,
  ) {}

  @Get()
  @Endpoint({
    right: 'read',
    checksMarkets: true,
    checksParties: PARTIES,
    summary:
      'List the markets that the token reaches. A key that lists bidders or publishers gets only name, format, currency, priceUnit, timeZone and clock',
    answer: Type.Object({ markets: Type.Array(MarketView) }),
  })
  async list(@WhoCalls() caller: Caller): Promise<object> {
    await this.cache.refresh();
    const markets = this.cache.all().filter(({ name }) => caller.reaches(name));
    markets.sort((a, b) => a.name.localeCompare(b.name));
    if (caller.party) return { markets: markets.map(outlineOf) };
    const samples = await this.markets.sampleCounts(markets.map(({ id }) => id));
    return { markets: markets.map((market) => viewOf(market, samples.get(market.id)!)) };
  }

  @Get(':market')
  @Endpoint({ right: 'read', summary: "Read a market's settings", answer: MarketView })
  async read(
    @Param('market') name: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<object> {
    return this.answer(await this.cache.getFresh(name), reply);
  }

  @Put(':market')
  @Endpoint({
    right: 'admin',
    summary: 'Create a market, or replace its settings',
    body: Settings,
    answer: MarketView,
  })
  replace(@Param('market') name: string, @Res({ passthrough: true }) reply: FastifyReply): Promise<object> {
    return this.change('replace', name, reply);
  }

  @Patch(':market')
  @Endpoint({
    right: 'admin',
    summary: 'Change some settings; null restores a default',
    body: Settings,
    answer: MarketView,
  })
  patch(@Param('market') name: string, @Res({ passthrough: true }) reply: FastifyReply): Promise<object> {
    return this.change('patch', name, reply);
  }

  @Post(':market/clock')
  @Endpoint({
    right: 'admin',
    summary: "Move a market's own clock forward, and wait for the work that falls due",
    answer: Type.Object({ clock: Time, activeModel: Nullable(Type.Integer()) }),
  })
  async moveClock(@Param('market') name: string, @Body() { to }: ClockMove): Promise<object> {
    const market = await this.cache.get(name);
    const { clock, activeModel } = await this.schedule.moveClock(market, market.calendar.read(to));
    return { clock, activeModel };
  }

  @Get(':market/changes')
  @Endpoint({
    right: 'read',
    summary: 'Who changed the settings and the active model, newest first',
    answer: ChangeList,
  })
  async changes(@Param('market') name: string): Promise<object> {
    const changes = await this.database.prisma.marketChange.findMany({
      where: { marketId: (await this.cache.get(name)).id },
      omit: { id: true, marketId: true },
      orderBy: { id: 'desc' },
      take: LIMITS.listLengthMax,
    });
    return { changes };
  }

  private async change(mode: 'replace' | 'patch', name: string, reply: FastifyReply): Promise<object> {
    const { body, caller, headers } = reply.request;
    // What a GET adds to the settings may be sent back.
    const { name: _name, samples: _samples, activeModel: _activeModel, clock, ...input } = asObject(body);
    const change = {
      mode,
      input,
      clock,
      actor: caller.actor,
      ifMatch: headers['if-match'],
      mustBeNew: headers['if-none-match'] === '*',
    };
    return this.answer(await this.markets.changeSettings(name, change), reply);
  }

  private async answer(market: Market, reply: FastifyReply): Promise<object> {
    reply.header('etag', entityTag(market.settingsVersion));
    return viewOf(market, await this.markets.sampleCount(market.id));
  }
}
