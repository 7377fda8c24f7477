import { Module } from '@nestjs/common';
import { OpenRtbModule } from '../openrtb/openrtb.module.js';
import { Editions } from './editions.js';
import { ImportedFloorsController } from './imported-floors.controller.js';
import { ImportedFloorsService } from './imported-floors.service.js';
import { ObservationsService } from './observations.service.js';
import { PrebidController } from './prebid.controller.js';

@Module({
  imports: [OpenRtbModule],
  controllers: [PrebidController, ImportedFloorsController],
  providers: [Editions, ImportedFloorsService, ObservationsService],
})
export class PrebidModule {}
