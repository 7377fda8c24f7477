import type { Readable } from 'node:stream';
import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Problem } from '../../core/base/problem.js';
import { SKIPS } from '../../core/bidding/partners/outcomes.js';
import { Caller } from '../../platform/auth/caller.js';
import { Endpoint, WhoCalls } from '../../platform/http/endpoint.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import {
  csvAnswer,
  type LazyTable,
  mapLazily,
  markAsCsv,
  tableOfFields,
  wantsCsv,
} from '../rest/csv-answers.js';
import { Directory, noBidder } from './bidders/directory.js';
import { BidderReport, BidderReportQuery } from './bidders/report.dto.js';
import { BidderReports } from './bidders/reports.js';
import { LOSS } from './protocol/loss-codes.js';

const LOSS_CODES = Object.values(LOSS).filter((code) => code !== LOSS.won);

/** Every reason for a skip and every loss code has a column, so that files of different days line up. */
function tableOf({ bidder, timeZone, by, total, rows }: BidderReport): LazyTable {
  const { skipped: _, losses: __, ...figures } = total;
  const skips = total.skipped ? SKIPS : [];
  const fields = Object.keys(figures).filter((field) => total.skipped || field !== 'skips');
  const records = mapLazily(rows, ({ skipped, losses, ...row }) => ({
    ...row,
    ...Object.fromEntries(skips.map((skip) => [`skipped_${skip}`, skipped?.[skip] ?? 0])),
    ...Object.fromEntries(LOSS_CODES.map((code) => [`loss_${code}`, losses[code] ?? 0])),
  }));
  const counts = [...skips.map((skip) => `skipped_${skip}`), ...LOSS_CODES.map((code) => `loss_${code}`)];
  return tableOfFields(['bidder', ...by, ...fields, ...counts, 'timeZone'], records, {
    bidder,
    timeZone,
  });
}

@Controller('v1/markets/:market/bidders/:bidder')
export class BidderReportsController {
  constructor(
    private readonly markets: MarketCache,
    private readonly directory: Directory,
    private readonly reports: BidderReports,
  ) {}

  @Get('report')
  @Endpoint({
    right: 'read',
    checksParties: ['bidders'],
    summary: "An OpenRTB bidder's requests, bids, wins, failures and latency, by time, country and publisher",
    answer: BidderReport,
  })
  async report(
    @Param('market') marketName: string,
    @Param('bidder') name: string,
    @Query() query: BidderReportQuery,
    @WhoCalls() caller: Caller,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<BidderReport | Readable> {
    if (!caller.reachesBidder(name))
      throw new Problem('forbidden', `this key is limited to ${caller.bidders.join(', ')}`);
    const market = await this.markets.get(marketName);
    const report = await this.reports.report(market, name, query, !caller.party);
    // A bidder that was removed keeps its past.
    if (report.rows.length === 0) {
      await this.directory.refresh();
      if (!this.directory.biddersOf(market).has(name)) throw noBidder(name);
    }
    if (!wantsCsv(query, reply)) return report;
    markAsCsv(reply, `${marketName}-${name}-report`);
    return csvAnswer(tableOf(report));
  }
}
