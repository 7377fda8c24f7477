import { Module } from '@nestjs/common';
import { HealthController } from './health.controller.js';
import { Retention } from './retention.js';
import { StorageMetrics } from './storage-metrics.js';

@Module({ controllers: [HealthController], providers: [Retention, StorageMetrics] })
export class OperationsModule {}
