import { Module } from '@nestjs/common';
import { AuctionsController } from './auctions.controller.js';
import { AuditsController } from './audits.controller.js';
import { AutobiddersController } from './autobidders.controller.js';
import { AwardsController } from './awards.controller.js';
import { BooksController } from './books.controller.js';
import { CampaignAdsController } from './campaign-ads.controller.js';
import { CampaignReportsController } from './campaign-reports.controller.js';
import { CampaignsController } from './campaigns.controller.js';
import { CommitmentsController } from './commitments.controller.js';
import { ContentsController } from './contents.controller.js';
import { EventsController } from './events.controller.js';
import { FilesController } from './files.controller.js';
import { HealthController } from './health.controller.js';
import { HistoryController } from './history.controller.js';
import { ImportsController } from './imports.controller.js';
import { KeysController } from './keys.controller.js';
import { MarketsController } from './markets.controller.js';
import { ModelsController } from './models.controller.js';
import { NetworksController } from './networks.controller.js';
import { PastAuctionsController } from './past-auctions.controller.js';
import { PreviewsController } from './previews.controller.js';
import { PublishersController } from './publishers.controller.js';
import { RefitsController } from './refits.controller.js';
import { ReportsController } from './reports.controller.js';
import { SalesController } from './sales.controller.js';
import { SessionController } from './session.controller.js';

@Module({
  controllers: [
    AuctionsController,
    AuditsController,
    AutobiddersController,
    AwardsController,
    BooksController,
    CampaignAdsController,
    CampaignReportsController,
    CampaignsController,
    CommitmentsController,
    ContentsController,
    EventsController,
    FilesController,
    HealthController,
    HistoryController,
    ImportsController,
    KeysController,
    MarketsController,
    ModelsController,
    NetworksController,
    PastAuctionsController,
    PreviewsController,
    PublishersController,
    RefitsController,
    ReportsController,
    SalesController,
    SessionController,
  ],
})
export class RestModule {}
