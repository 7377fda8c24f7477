import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Endpoint } from '../../platform/http/endpoint.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import { toCsv } from '../../files/output/csv.js';
import type { Cell, Table } from '../../files/output/table.js';
import { type Figures, Report, ReportQuery } from '../../service/reports/report.dto.js';
import { ReportsService } from '../../service/reports/reports.service.js';

const FIGURE_COLUMNS: Record<string, (figures: Figures) => Cell | undefined> = {
  auctions: ({ auctions }) => auctions,
  sold: ({ sold }) => sold,
  sell_through: ({ sellThrough }) => sellThrough,
  holdout_auctions: ({ holdoutAuctions }) => holdoutAuctions,
  cleared_revenue: ({ clearedRevenue }) => clearedRevenue,
  billed_revenue: ({ billedRevenue }) => billedRevenue,
  lift_per_auction: ({ lift }) => lift?.perAuction.estimate,
  lift_per_auction_low: ({ lift }) => lift?.perAuction.low,
  lift_per_auction_high: ({ lift }) => lift?.perAuction.high,
  lift_share: ({ lift }) => lift?.share.estimate,
  lift_share_low: ({ lift }) => lift?.share.low,
  lift_share_high: ({ lift }) => lift?.share.high,
  lift_note: ({ lift, liftNote }) => liftNote ?? `measured by ${lift!.measuredBy}`,
};

function tableOf(report: Report): Table {
  const row = (by: string, from: Cell, to: Cell, figures: Figures): Cell[] => [
    by,
    from,
    to,
    report.currency,
    ...Object.values(FIGURE_COLUMNS).map((read) => read(figures) ?? null),
  ];
  return {
    columns: ['by', 'value', 'up_to', 'currency', ...Object.keys(FIGURE_COLUMNS)],
    rows: [
      row('total', null, null, report.total),
      ...report.byTime.map((figures) => row(report.interval, figures.from, null, figures)),
      ...report.byModel.map((figures) => row('model', figures.model, null, figures)),
      ...report.bySignal.map((figures) => row('signal', figures.signalFrom, figures.signalTo, figures)),
    ],
  };
}

@Controller('v1/markets/:market')
export class ReportsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly reports: ReportsService,
  ) {}

  @Get('report')
  @Endpoint({
    right: 'read',
    summary: 'Revenue, sell-through and lift, by time, model and signal',
    answer: Report,
  })
  async report(
    @Param('market') name: string,
    @Query() query: ReportQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Report | string> {
    const report = await this.reports.report(await this.markets.get(name), query);
    const format = query.format ?? (reply.request.headers.accept?.startsWith('text/csv') ? 'csv' : 'json');
    if (format === 'json') return report;
    reply
      .type('text/csv; charset=utf-8')
      .header('content-disposition', `attachment; filename="${name}-report.csv"`);
    return toCsv(tableOf(report));
  }
}
