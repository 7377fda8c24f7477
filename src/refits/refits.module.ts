import { Module } from '@nestjs/common';
import { RefitsController } from './refits.controller.js';
import { RefitsService } from './refits.service.js';

@Module({ controllers: [RefitsController], providers: [RefitsService] })
export class RefitsModule {}
