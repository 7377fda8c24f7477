import { Controller, Get, Header } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import { collectDefaultMetrics, register } from 'prom-client';
import { Problem } from '../../core/base/problem.js';
import { Database } from '../../platform/database/database.js';
import { Endpoint } from '../../platform/http/endpoint.js';
import { coalesced } from '../../platform/runtime/background.js';
import { StorageMetrics } from '../../platform/database/storage-metrics.js';

const Healthy = Type.Object({ status: Type.Literal('ok') });

collectDefaultMetrics();

@Controller()
export class HealthController {
  /** Shared, since anyone may ask. */
  private readonly reachDatabase = coalesced(() =>
    this.database.query<{ transaction_read_only: string }>('SHOW transaction_read_only'),
  );

  constructor(
    private readonly database: Database,
    private readonly storage: StorageMetrics,
  ) {}

  @Get('health/live')
  @Endpoint({ right: 'public', summary: 'The process is running', answer: Healthy })
  live(): object {
    return { status: 'ok' };
  }

  @Get('health/ready')
  @Endpoint({ right: 'public', summary: 'Auctions can be served and stored', answer: Healthy })
  async ready(): Promise<object> {
    const [{ transaction_read_only: readOnly }] = await this.reachDatabase();
    if (readOnly === 'on') throw new Problem('database-unavailable', 'the database is read-only');
    return { status: 'ok' };
  }

  @Get('metrics')
  @Endpoint({ right: 'read', summary: 'Prometheus metrics' })
  @Header('content-type', register.contentType)
  async metrics(): Promise<string> {
    await this.storage.update();
    return register.metrics();
  }
}
