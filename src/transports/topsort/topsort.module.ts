import { Module } from '@nestjs/common';
import { TopsortController } from './topsort.controller.js';

@Module({ controllers: [TopsortController] })
export class TopsortModule {}
