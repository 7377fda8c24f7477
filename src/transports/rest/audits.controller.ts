import { Body, Controller, Delete, Get, Param, Post, Res } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import type { FastifyReply } from 'fastify';
import { Problem } from '../../core/base/problem.js';
import { checkerFor, Closed, Nullable } from '../../core/base/schema.js';
import { AuditOptions } from '../../core/learning/audit/audit.js';
import { Sheet } from '../../core/learning/audit/sheet.js';
import { type AuditResult, sheetBlocks, sheetTitle } from '../../files/output/audit-sheet.js';
import { Caller } from '../../platform/auth/caller.js';
import { Database } from '../../platform/database/database.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { JobsService, JobView } from '../../service/jobs/jobs.service.js';
import { AUDIT } from '../../service/learning/audits.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { readArtifact } from '../../service/markets/model-store.js';

const AuditRequest = Closed({
  model: Type.Optional(
    Type.Unsafe<number | null>({
      type: ['integer', 'null'],
      minimum: 1,
      maximum: 2 ** 31 - 1,
      description: 'A version, or null for no model. By default, what is in service.',
    }),
  ),
  ...AuditOptions.properties,
});
const checkRequest = checkerFor(AuditRequest);

const AuditView = Type.Object({
  ...JobView.properties,
  model: Type.Optional(Nullable(Type.Integer())),
  sheet: Type.Optional(Sheet),
  withdrawn: Type.Optional(
    Type.Boolean({ description: 'Whether this audit took its model out of service.' }),
  ),
});

@Controller('v1/markets/:market/audits')
export class AuditsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly jobs: JobsService,
    private readonly database: Database,
  ) {}

  @Post()
  @Endpoint({
    right: 'admin',
    summary: 'Search recent bids for profitable misreports',
    status: 202,
    body: AuditRequest,
    answer: AuditView,
  })
  async start(
    @Param('market') name: string,
    @Body() body: unknown,
    @WhoCalls() caller: Caller,
  ): Promise<JobView> {
    const options = checkRequest(body ?? {});
    const market = await this.markets.getFresh(name);
    if (options.model) await readArtifact(this.database, market.id, options.model);
    return this.jobs.enqueue(market, AUDIT, options, caller.actor);
  }

  @Get()
  @Endpoint({
    right: 'read',
    summary: 'List recent audits',
    answer: Type.Object({ audits: Type.Array(AuditView) }),
  })
  async list(@Param('market') name: string): Promise<object> {
    return { audits: await this.jobs.list(await this.markets.get(name), AUDIT) };
  }

  @Get(':id')
  @Endpoint({ right: 'read', summary: 'Follow an audit, and read its sheet', answer: AuditView })
  async read(@Param('market') name: string, @Param('id') id: string): Promise<JobView> {
    return this.jobs.read(await this.markets.get(name), AUDIT, id);
  }

  @Get(':id/sheet.html')
  @Endpoint({ right: 'read', summary: "An audit's sheet as a page" })
  async page(
    @Param('market') name: string,
    @Param('id') id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    const audit = (await this.read(name, id)) as JobView & AuditResult;
    if (audit.status !== 'succeeded')
      throw new Problem('wrong-state', `audit ${id} has no sheet: its status is ${audit.status}`);
    const { renderPage } = await import('../../files/output/page.js');
    const { settings } = await this.markets.get(name);
    const page = renderPage(
      sheetTitle(name, audit),
      sheetBlocks(audit.sheet, { ...settings, createdAt: audit.createdAt }),
    );
    reply.type('text/html; charset=utf-8');
    return page;
  }

  @Delete(':id')
  @Endpoint({ right: 'admin', summary: 'Cancel an audit', answer: AuditView })
  async cancel(
    @Param('market') name: string,
    @Param('id') id: string,
    @WhoCalls() caller: Caller,
  ): Promise<JobView> {
    return this.jobs.cancel(await this.markets.get(name), AUDIT, id, caller.actor);
  }
}
