import type { Readable } from 'node:stream';
import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Caller, PARTIES } from '../../platform/auth/caller.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import type { Cell } from '../../files/output/table.js';
import { type Figures, Report, ReportQuery, type Row } from '../../service/reports/report.dto.js';
import { PartyReportsService } from '../../service/reports/party-reports.service.js';
import { csvAnswer, type LazyTable, mapLazily, markAsCsv, tableOfFields, wantsCsv } from './csv-answers.js';

const FIGURE_COLUMNS: Record<string, (figures: Report['total']) => Cell | undefined> = {
  auctions: ({ auctions }) => auctions,
  sold: ({ sold }) => sold,
  sell_through: ({ sellThrough }) => sellThrough,
  holdout_auctions: ({ holdoutAuctions }) => holdoutAuctions,
  cleared_revenue: ({ clearedRevenue }) => clearedRevenue,
  billed_revenue: ({ billedRevenue }) => billedRevenue,
  gain_per_auction: ({ gainAtUnchangedBids: gain }) => gain?.perAuction.estimate,
  gain_per_auction_low: ({ gainAtUnchangedBids: gain }) => gain?.perAuction.low,
  gain_per_auction_high: ({ gainAtUnchangedBids: gain }) => gain?.perAuction.high,
  gain_share: ({ gainAtUnchangedBids: gain }) => gain?.share.estimate,
  gain_share_low: ({ gainAtUnchangedBids: gain }) => gain?.share.low,
  gain_share_high: ({ gainAtUnchangedBids: gain }) => gain?.share.high,
  gain_note: ({ gainAtUnchangedBids: gain, gainNote }) => gainNote ?? `measured by ${gain!.measuredBy}`,
  added: ({ added }) => added?.estimate,
  added_low: ({ added }) => added?.low,
  added_high: ({ added }) => added?.high,
};

function tableOf(report: Report): LazyTable {
  const row = (by: string, from: Cell, to: Cell, figures: Figures & { label?: string }): Cell[] => [
    by,
    from,
    to,
    report.currency,
    ...Object.values(FIGURE_COLUMNS).map((read) => read(figures) ?? null),
    report.timeZone,
    figures.label ?? null,
  ];
  return {
    columns: ['by', 'value', 'up_to', 'currency', ...Object.keys(FIGURE_COLUMNS), 'time_zone', 'label'],
    rows: [
      row('total', null, null, report.total),
      ...report.byTime.map((figures) => row(report.interval, figures.from, null, figures)),
      ...report.byModel.map((figures) => row('model', figures.model, null, figures)),
      ...report.bySignal.map((figures) => row('signal', figures.signalFrom, figures.signalTo, figures)),
    ],
  };
}

// prettier-ignore
const ROW_FIELDS = [
  'billedRevenue', 'clearedRevenue', 'bids', 'wins', 'winRate', 'meanPrice', 'billedWins', 'charged', 'voided', 'refunded',
  'auctions', 'slots', 'slotsFilled', 'change', 'currency', 'timeZone', 'firstDay', 'lastDay', 'purchases', 'sales', 'returnOnSpend',
  'payout', 'margin',
] as const;

/** A bidder that left has a line even where it has no row. */
async function tableOfRows({
  by = [],
  rows = [],
  bidders,
  days,
  currency,
  timeZone,
}: Report): Promise<LazyTable> {
  const { came = [], left = [] } = bidders ?? {};
  const changes = new Map<unknown, string>();
  await mapInTurns(came, (bidder) => changes.set(bidder, 'came'));
  await mapInTurns(left, (bidder) => changes.set(bidder, 'left'));
  const absent = new Set<Row['bidder']>(left);
  if (absent.size > 0) await mapInTurns(rows, ({ bidder }) => absent.delete(bidder));
  const unlisted = Array.from(absent, (bidder) => ({ bidder }));
  const common = { currency, timeZone, firstDay: days?.first, lastDay: days?.last };
  return tableOfFields(
    [...by, ...ROW_FIELDS],
    mapLazily([...rows, ...unlisted], (row) =>
      changes.has(row.bidder) ? { ...row, change: changes.get(row.bidder) } : row,
    ),
    common,
  );
}

@Controller('v1/markets/:market')
export class ReportsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly reports: PartyReportsService,
  ) {}

  @Get('report')
  @Endpoint({
    right: 'read',
    checksParties: PARTIES,
    summary:
      'Revenue, sell-through and what models added, by time, model and signal, or by bidder, seat, publisher, deal, campaign and item',
    answer: Report,
  })
  async report(
    @Param('market') name: string,
    @Query() query: ReportQuery,
    @WhoCalls() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Report | Readable> {
    const report = await this.reports.report(await this.markets.get(name), query, caller);
    if (!wantsCsv(query, reply)) return report;
    markAsCsv(reply, `${name}-report`);
    return csvAnswer(report.rows ? await tableOfRows(report) : tableOf(report));
  }
}
