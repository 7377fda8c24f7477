import { Global, Module } from '@nestjs/common';
import { AuctionStore } from './auction-store.js';
import { AuctionsController } from './auctions.controller.js';
import { AuctionsService } from './auctions.service.js';
import { EventsService } from './events.service.js';
import { HistoryController } from './history.controller.js';
import { QuotesService } from './quotes.service.js';

@Global()
@Module({
  controllers: [AuctionsController, HistoryController],
  providers: [AuctionStore, AuctionsService, EventsService, QuotesService],
  exports: [AuctionStore, AuctionsService, EventsService, QuotesService],
})
export class AuctionsModule {}
