import { Module } from '@nestjs/common';
import { BiddersController } from './bidders.controller.js';
import { Directory } from './bidders/directory.js';
import { ExchangeController } from './exchange.controller.js';
import { ExchangeService } from './exchange.service.js';
import { Receipts } from './receipts.js';

@Module({
  controllers: [ExchangeController, BiddersController],
  providers: [Directory, Receipts, ExchangeService],
  exports: [Directory],
})
export class OpenRtbModule {}
