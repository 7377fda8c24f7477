import { Module } from '@nestjs/common';
import { ObservationsService } from './observations.service.js';
import { PrebidController } from './prebid.controller.js';

@Module({ controllers: [PrebidController], providers: [ObservationsService] })
export class PrebidModule {}
