import { Module } from '@nestjs/common';
import { ReportsController } from './reports.controller.js';
import { ReportsService } from './reports.service.js';
import { RollbackGuard } from './rollback-guard.js';
import { TallyKeeper } from './tally-keeper.js';

@Module({ controllers: [ReportsController], providers: [ReportsService, RollbackGuard, TallyKeeper] })
export class ReportsModule {}
