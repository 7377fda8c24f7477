import { Module } from '@nestjs/common';
import { AutobidderStore } from './autobidder-store.js';
import { AutobiddersController } from './autobidders.controller.js';
import { MarketAgent } from './market-agent.js';
import { RoundsService } from './rounds.service.js';
import { Solver } from './solver.js';

@Module({
  controllers: [AutobiddersController],
  providers: [AutobidderStore, MarketAgent, RoundsService, Solver],
})
export class AutobiddersModule {}
