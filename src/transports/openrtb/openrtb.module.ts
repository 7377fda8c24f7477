import { Module } from '@nestjs/common';
import { BidderReportsController } from './bidder-reports.controller.js';
import { BiddersController } from './bidders.controller.js';
import { Activity } from './bidders/activity.js';
import { Directory } from './bidders/directory.js';
import { HealthBoard } from './bidders/health-board.js';
import { RateCaps } from './bidders/rate-caps.js';
import { BidderReports } from './bidders/reports.js';
import { BillingNotifier } from './billing-notifier.js';
import { ExchangeController } from './exchange.controller.js';
import { ExchangeService } from './exchange.service.js';
import { ImpressionsController } from './impressions.controller.js';
import { NoticesController } from './notices.controller.js';
import { Receipts } from './receipts.js';

@Module({
  controllers: [
    ExchangeController,
    BiddersController,
    BidderReportsController,
    ImpressionsController,
    NoticesController,
  ],
  providers: [
    Activity,
    BidderReports,
    HealthBoard,
    RateCaps,
    Directory,
    Receipts,
    ExchangeService,
    BillingNotifier,
  ],
  exports: [Directory],
})
export class OpenRtbModule {}
