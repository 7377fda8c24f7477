import { Global, Module } from '@nestjs/common';
import { MarketCache } from './market-cache.js';
import { MarketsController } from './markets.controller.js';
import { MarketsService } from './markets.service.js';

@Global()
@Module({
  controllers: [MarketsController],
  providers: [MarketCache, MarketsService],
  exports: [MarketCache, MarketsService],
})
export class MarketsModule {}
