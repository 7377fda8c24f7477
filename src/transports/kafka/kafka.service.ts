import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { Background } from '../../platform/runtime/background.js';
import { Inbox } from './inbox.js';

/** Runs the consumer and the outbox's publishers. Nothing else waits for Kafka. */
@Injectable()
export class KafkaService implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly stop = new AbortController();

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly background: Background,
    private readonly inbox: Inbox,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    if (!this.config.KAFKA_BROKERS || !this.config.hasRole('streams')) return;
    // Only a service that uses kafkajs loads it.
    const { startStreams } = await import('./streams.js');
    startStreams(this.config, this.database, this.background, this.inbox, this.stop.signal);
  }

  beforeApplicationShutdown(): void {
    this.stop.abort();
  }
}
