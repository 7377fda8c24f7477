import { type DynamicModule, Module } from '@nestjs/common';
import { AuctionsModule } from './auctions/auctions.module.js';
import { AuditsModule } from './audits/audits.module.js';
import { AuthModule } from './auth/auth.module.js';
import { AutobiddersModule } from './autobidders/autobidders.module.js';
import { Config } from './config/config.js';
import { Database } from './database/database.js';
import { JobsModule } from './jobs/jobs.module.js';
import { MarketsModule } from './markets/markets.module.js';
import { ModelsModule } from './models/models.module.js';
import { OpenRtbModule } from './openrtb/openrtb.module.js';
import { PrebidModule } from './prebid/prebid.module.js';
import { OperationsModule } from './operations/operations.module.js';
import { PreviewsModule } from './previews/previews.module.js';
import { RefitsModule } from './refits/refits.module.js';
import { ReportsModule } from './reports/reports.module.js';
import { Background } from './runtime/background.js';
import { SamplesModule } from './samples/samples.module.js';
import { StreamsModule } from './streams/streams.module.js';

@Module({
  imports: [
    // The path that every format shares. These are global.
    MarketsModule,
    AuctionsModule,
    JobsModule,
    ModelsModule,
    // What is built on it.
    AuditsModule,
    AuthModule,
    AutobiddersModule,
    OpenRtbModule,
    PrebidModule,
    PreviewsModule,
    RefitsModule,
    ReportsModule,
    StreamsModule,
    OperationsModule,
    SamplesModule,
  ],
})
export class AppModule {
  static over(config: Config, database: Database): DynamicModule {
    const providers = [
      { provide: Config, useValue: config },
      { provide: Database, useValue: database },
      Background,
    ];
    return { module: AppModule, global: true, providers, exports: providers };
  }
}
