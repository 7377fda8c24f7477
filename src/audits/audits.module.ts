import { Module } from '@nestjs/common';
import { AuditsController } from './audits.controller.js';
import { AuditsService } from './audits.service.js';
import { CommitmentsController } from './commitments.controller.js';

/** What lets an outsider check a market: its incentives, and its draws. */
@Module({ controllers: [AuditsController, CommitmentsController], providers: [AuditsService] })
export class AuditsModule {}
