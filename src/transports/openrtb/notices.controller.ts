import type { Readable } from 'node:stream';
import { Body, Controller, Get, Param, Post, Query, Res } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import type { FastifyReply } from 'fastify';
import { type Access, Caller } from '../../platform/auth/caller.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import {
  FailedNoticesQuery,
  NoticePage,
  NoticesQuery,
  NoticeView,
  Reconciliation,
} from '../../service/books/notices.dto.js';
import { NoticesService } from '../../service/books/notices.service.js';
import { ReconciliationService } from '../../service/books/reconciliation.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { csvAnswer, markAsCsv, tableOfFields, wantsCsv } from '../rest/csv-answers.js';
import { BillingNotifier } from './billing-notifier.js';

const READING: Access = { right: 'read', checksParties: ['bidders'] };

const NOTICE_FIELDS = Object.keys(NoticeView.properties) as (keyof NoticeView)[];
const ROW_FIELDS = Object.keys(
  Reconciliation.properties.rows.items.properties,
) as (keyof Reconciliation['rows'][number])[];

@Controller('v1/markets/:market')
export class NoticesController {
  constructor(
    private readonly markets: MarketCache,
    private readonly notices: NoticesService,
    private readonly reconciliation: ReconciliationService,
    private readonly notifier: BillingNotifier,
  ) {}

  @Get('reconciliation')
  @Endpoint({
    ...READING,
    summary: 'What each bidder was billed beside what it acknowledged, by day',
    answer: Reconciliation,
  })
  async reconcile(
    @Param('market') name: string,
    @Query() query: NoticesQuery,
    @WhoCalls() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Reconciliation | Readable> {
    const report = await this.reconciliation.report(await this.markets.getFresh(name), query, caller);
    if (!wantsCsv(query, reply)) return report;
    markAsCsv(reply, `${name}-reconciliation`);
    const { rows, currency, timeZone } = report;
    return csvAnswer(tableOfFields([...ROW_FIELDS, 'currency', 'timeZone'], rows, { currency, timeZone }));
  }

  @Get('failed-notices')
  @Endpoint({ ...READING, summary: 'List the billing notices that were given up on', answer: NoticePage })
  async failed(
    @Param('market') name: string,
    @Query() query: FailedNoticesQuery,
    @WhoCalls() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<NoticePage | Readable> {
    const page = await this.notices.failed(await this.markets.get(name), query, caller);
    if (!wantsCsv(query, reply)) return page;
    if (page.next !== null) reply.header('outcry-next', page.next);
    markAsCsv(reply, `${name}-failed-notices`);
    return csvAnswer(tableOfFields(NOTICE_FIELDS, page.notices, {}));
  }

  @Post('failed-notices/resend')
  @Endpoint({
    right: 'admin',
    summary: 'Send failed billing notices again',
    answer: Type.Object({ queued: Type.Integer() }),
  })
  async resend(
    @Param('market') name: string,
    @Body() which: NoticesQuery,
    @WhoCalls() caller: Caller,
  ): Promise<{ queued: number }> {
    const queued = await this.notices.resend(await this.markets.get(name), which, caller);
    this.notifier.wake();
    return { queued };
  }
}
