import { Controller, Get, Header } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import { collectDefaultMetrics, register } from 'prom-client';
import { Database } from '../database/database.js';
import { Endpoint } from '../http/endpoint.js';
import { coalesced } from '../runtime/background.js';

const Healthy = Type.Object({ status: Type.Literal('ok') });

collectDefaultMetrics();

@Controller()
export class HealthController {
  /** Shared, since anyone may ask. */
  private readonly reachDatabase = coalesced(() => this.database.query('SELECT 1'));

  constructor(private readonly database: Database) {}

  @Get('health/live')
  @Endpoint({ right: 'public', summary: 'The process is running', answer: Healthy })
  live(): object {
    return { status: 'ok' };
  }

  @Get('health/ready')
  @Endpoint({ right: 'public', summary: 'Auctions can be served and stored', answer: Healthy })
  async ready(): Promise<object> {
    await this.reachDatabase();
    return { status: 'ok' };
  }

  @Get('metrics')
  @Endpoint({ right: 'read', summary: 'Prometheus metrics' })
  @Header('content-type', register.contentType)
  metrics(): Promise<string> {
    return register.metrics();
  }
}
