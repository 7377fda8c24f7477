import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '../config/config.js';
import { Database } from '../database/database.js';
import { Background } from '../runtime/background.js';
import { Inbox, INCOMING_TOPICS } from './inbox.js';
import { publishOutbox } from './outbox.js';

const RECONNECT_INTERVAL_MS = 1_000;
const OUTBOX_INTERVAL_MS = 100;

/** Runs the consumer and the outbox's publisher. Nothing else waits for Kafka. */
@Injectable()
export class StreamsService implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly stop = new AbortController();

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly background: Background,
    private readonly inbox: Inbox,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { config, inbox, stop } = this;
    if (!config.KAFKA_BROKERS || !config.hasRole('streams')) return;
    const kafka = new (await import('./kafka.js')).KafkaLink(config);
    this.background.repeat('consuming from Kafka', RECONNECT_INTERVAL_MS, async () => {
      inbox.resume();
      if (!stop.signal.aborted)
        await kafka.consume(INCOMING_TOPICS, (batch) => inbox.take(batch), stop.signal);
    });
    this.background.repeat('publishing to Kafka', OUTBOX_INTERVAL_MS, () =>
      publishOutbox(this.database, kafka, config.KAFKA_SESSION_TIMEOUT_MS),
    );
  }

  beforeApplicationShutdown(): void {
    this.stop.abort();
  }
}
