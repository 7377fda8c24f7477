import { type DynamicModule, Module } from '@nestjs/common';
import { KeysService } from '../../platform/auth/keys.service.js';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { StorageMetrics } from '../../platform/database/storage-metrics.js';
import { Background } from '../../platform/runtime/background.js';
import { ServiceModule } from '../../service/service.module.js';
import { KafkaModule } from '../../transports/kafka/kafka.module.js';
import { OpenRtbModule } from '../../transports/openrtb/openrtb.module.js';
import { PrebidModule } from '../../transports/prebid/prebid.module.js';
import { RestModule } from '../../transports/rest/rest.module.js';
import { TopsortModule } from '../../transports/topsort/topsort.module.js';

@Module({
  imports: [ServiceModule, RestModule, KafkaModule, OpenRtbModule, PrebidModule, TopsortModule],
})
export class AppModule {
  static over(config: Config, database: Database): DynamicModule {
    const providers = [
      { provide: Config, useValue: config },
      { provide: Database, useValue: database },
      Background,
      KeysService,
      StorageMetrics,
    ];
    return { module: AppModule, global: true, providers, exports: providers };
  }
}
