import { Global, Module } from '@nestjs/common';
import { AuctionStore } from './auctions/auction-store.js';
import { Pipeline } from './auctions/pipeline.js';
import { QuotesService } from './auctions/quotes.service.js';
import { AutobidderStore } from './autobidders/autobidder-store.js';
import { Autobidding } from './autobidders/autobidding.js';
import { HeadStart } from './autobidders/head-start.js';
import { RoundsService } from './autobidders/rounds.service.js';
import { Solver } from './autobidders/solver.js';
import { ChargesService } from './books/charges.service.js';
import { NoticesService } from './books/notices.service.js';
import { Posting } from './books/posting.js';
import { ReconciliationService } from './books/reconciliation.service.js';
import { StatementsService } from './books/statements.service.js';
import { BalancesService } from './campaigns/balances.service.js';
import { Budgets } from './campaigns/budgets.js';
import { CampaignBidding } from './campaigns/campaign-bidding.js';
import { CampaignCache } from './campaigns/campaign-cache.js';
import { CampaignsService } from './campaigns/campaigns.service.js';
import { CampaignUploads } from './campaigns/uploads.service.js';
import { Listings } from './campaigns/listings.js';
import { Shoppers } from './campaigns/shoppers.js';
import { EventsService } from './events/events.service.js';
import { PurchasesService } from './events/purchases.service.js';
import { AuctionSearch } from './history/auction-search.js';
import { BidExport } from './history/bid-export.js';
import { JobRunner } from './jobs/job-runner.js';
import { JobsService } from './jobs/jobs.service.js';
import { AuctionFinder } from './journal/auction-finder.js';
import { AuditsService } from './learning/audits.service.js';
import { ModelsService } from './learning/models.service.js';
import { PreviewsService } from './learning/previews.service.js';
import { RefitsService } from './learning/refits.service.js';
import { SignalModelChecker } from './learning/signal-model-checker.js';
import { MarketCache } from './markets/market-cache.js';
import { MarketSchedule } from './markets/market-schedule.js';
import { MarketsService } from './markets/markets.service.js';
import { Publishers } from './publishers/publishers.js';
import { ExperimentReports } from './reports/experiment-reports.js';
import { ExperimentSteering } from './reports/experiment-steering.js';
import { CampaignReports } from './reports/campaign-reports.service.js';
import { PartyReportsService } from './reports/party-reports.service.js';
import { ReportsService } from './reports/reports.service.js';
import { RollbackGuard } from './reports/rollback-guard.js';
import { TallyKeeper } from './reports/tally-keeper.js';
import { Packer } from './retention/packer.js';
import { Retention } from './retention/retention.js';
import { ImportsService } from './samples/imports.service.js';
import { SaleBids } from './sales/sale-bids.js';
import { SaleClosing } from './sales/sale-closing.js';
import { SaleOpening } from './sales/sale-opening.js';
import { SalesService } from './sales/sales.service.js';

const SERVICES = [
  AuctionFinder,
  AuctionSearch,
  AuctionStore,
  BidExport,
  Packer,
  Pipeline,
  HeadStart,
  Posting,
  AuditsService,
  AutobidderStore,
  BalancesService,
  Budgets,
  CampaignBidding,
  CampaignCache,
  CampaignReports,
  CampaignsService,
  CampaignUploads,
  ChargesService,
  EventsService,
  ExperimentReports,
  ExperimentSteering,
  ImportsService,
  JobRunner,
  JobsService,
  Autobidding,
  Listings,
  MarketCache,
  MarketSchedule,
  MarketsService,
  ModelsService,
  NoticesService,
  PartyReportsService,
  PreviewsService,
  Publishers,
  PurchasesService,
  QuotesService,
  ReconciliationService,
  RefitsService,
  ReportsService,
  Retention,
  RollbackGuard,
  RoundsService,
  SaleBids,
  SaleClosing,
  SaleOpening,
  SalesService,
  Shoppers,
  SignalModelChecker,
  Solver,
  StatementsService,
  TallyKeeper,
];

/** All that transports may call. */
@Global()
@Module({ providers: SERVICES, exports: SERVICES })
export class ServiceModule {}
