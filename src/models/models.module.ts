import { Global, Module } from '@nestjs/common';
import { ModelsController } from './models.controller.js';
import { ModelsService } from './models.service.js';
import { NetworksController } from './networks.controller.js';

@Global()
@Module({
  controllers: [ModelsController, NetworksController],
  providers: [ModelsService],
  exports: [ModelsService],
})
export class ModelsModule {}
