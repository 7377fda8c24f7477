import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/auth.module.js';
import { ObservationsService } from './observations.service.js';
import { PrebidController } from './prebid.controller.js';

@Module({ imports: [AuthModule], controllers: [PrebidController], providers: [ObservationsService] })
export class PrebidModule {}
