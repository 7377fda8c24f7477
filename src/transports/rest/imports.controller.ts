import { Controller, Delete, Get, Param, Post, Req } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import { Problem } from '../../core/base/problem.js';
import { checkerFor } from '../../core/base/schema.js';
import { Caller } from '../../platform/auth/caller.js';
import { csvBody, TakesCsv } from '../../platform/http/csv-body.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { RefitsService } from '../../service/learning/refits.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { ImportQuery, ImportView, viewOf } from '../../service/samples/imports.dto.js';
import { ImportsService } from '../../service/samples/imports.service.js';

const checkQuery = checkerFor(ImportQuery);

@Controller('v1/markets/:market')
export class ImportsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly imports: ImportsService,
    private readonly refits: RefitsService,
  ) {}

  @Post('samples')
  @Endpoint({ right: 'admin', summary: 'Import a bid log', takesFile: true, answer: ImportView })
  @TakesCsv(ImportQuery)
  async import(@Param('market') name: string, @Req() http: FastifyRequest): Promise<ImportView> {
    const market = await this.markets.getFresh(name);
    const view = viewOf(
      await this.imports.import(market, csvBody(http), checkQuery(http.query), http.caller.actor),
    );
    // A corrected file withdraws its first reading.
    if (view.id && view.replaced > 0)
      await this.refits.relearnIfTainted(await this.markets.getFresh(name), http.caller.actor);
    return view;
  }

  @Get('imports')
  @Endpoint({
    right: 'read',
    summary: 'List imports, newest first',
    answer: Type.Object({ imports: Type.Array(ImportView) }),
  })
  async list(@Param('market') name: string): Promise<{ imports: ImportView[] }> {
    return { imports: (await this.imports.find(await this.markets.get(name))).map(viewOf) };
  }

  @Get('imports/:id')
  @Endpoint({ right: 'read', summary: 'Read an import', answer: ImportView })
  async read(@Param('market') name: string, @Param('id') id: string): Promise<ImportView> {
    const [found] = await this.imports.find(await this.markets.get(name), id);
    if (!found) throw new Problem('not-found', `there is no import ${id}`);
    return viewOf(found);
  }

  @Delete('imports/:id')
  @Endpoint({ right: 'admin', summary: "Withdraw an import's samples", status: 204 })
  async withdraw(
    @Param('market') name: string,
    @Param('id') id: string,
    @WhoCalls() caller: Caller,
  ): Promise<void> {
    await this.imports.withdraw(await this.markets.get(name), id, caller.actor);
    await this.refits.relearnIfTainted(await this.markets.getFresh(name), caller.actor);
  }
}
